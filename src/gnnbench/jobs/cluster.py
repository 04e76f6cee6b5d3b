"""Send runs to a cluster. All that comes back is in their folders, which the nodes must share."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from gnnbench.config.launcher import Launcher, SubmititSettings
from gnnbench.jobs.attempt import QueuedRun, record_failure
from gnnbench.jobs.finish import in_this_process
from gnnbench.jobs.pool import Pool
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.locks import Busy, locked
from gnnbench.runs.messages import Finished, Listener, Note, RunId

Endings = Iterator[tuple[RunId, str]]  # each run whose task is over, and what to say if it has left no outcome


def launch(queue: deque[QueuedRun], notify: Listener, launcher: Launcher, folder: Path) -> None:
    runs = list(queue)
    queue.clear()
    if not runs:
        return
    notify(Note(f"Waiting for the launcher, whose logs are in {folder}"))
    if launcher.is_submitit:
        endings = _through_submitit(runs, launcher.submitit_settings(folder), notify)
    else:
        endings = _through_hydra(runs, launcher, folder)
    for run, ending in endings:
        notify(_outcome(run, ending))


def _through_submitit(runs: list[QueuedRun], settings: SubmititSettings, notify: Listener) -> Endings:
    from gnnbench.jobs import slurm  # submitit is an extra

    tasks = slurm.still_submitted([run.id for run in runs], settings)
    if tasks:
        notify(Note(f"{len(tasks)} run(s) are still queued or running, and are not submitted again."))
    new = [run for run in runs if run.id not in tasks]
    _forget_errors(new)
    try:
        if new:
            tasks |= slurm.submit(partial(_on_a_node, cwd=Path.cwd()), new, settings)
    except (RuntimeError, ValueError, NameError) as error:  # submitit's kinds, for no Slurm or a refused option
        for run in new:
            yield run.id, f"It could not be submitted: {error}"
    yield from slurm.as_they_end(tasks)


def _through_hydra(runs: list[QueuedRun], launcher: Launcher, folder: Path) -> Endings:
    cwd = Path.cwd()
    _forget_errors(runs)

    def train(number: int) -> None:
        """In the launcher's own process, which may not be allowed to start another."""
        in_this_process(deque([_seen_from_elsewhere(runs[number], cwd)]), lambda message: None)

    ending = "The launcher gave no result."
    try:
        launcher.call_each(train, len(runs), folder)
    except Exception as error:  # each launcher has its own kinds
        ending = f"The launcher stopped waiting: {error}"
    for run in runs:
        yield run.id, ending


def _outcome(run: RunId, ending: str) -> Finished:
    if run.folder.finished:
        return Finished(run, None)
    if _error_file(run).exists():
        return Finished(run, _error_file(run).read_text("utf-8"))
    try:
        with locked(run.folder.path):
            return record_failure(run, ending)
    except Busy as busy:  # a live run has not failed, so its folder is left alone
        return Finished(run, str(busy))


def _forget_errors(runs: list[QueuedRun]) -> None:
    for run in runs:
        _error_file(run.id).unlink(missing_ok=True)


def _error_file(run: RunId) -> Path:
    return run.folder.path / "error.txt"


def _seen_from_elsewhere(run: QueuedRun, cwd: Path) -> QueuedRun:
    """The run with an absolute path, in a process that can import the user's files."""
    sys.path.append(str(cwd))
    return QueuedRun(RunId(JobFolder(cwd / run.id.job.path), run.id.seed), run.config)


def _on_a_node(run: QueuedRun, cwd: Path) -> None:
    """In a worker, so that a run that is killed for memory is noted and the launcher carries on."""
    run = _seen_from_elsewhere(run, cwd)
    try:
        with closing(Pool(1, 1, run.config.device)) as pool:
            pool.run(deque([run]), lambda message: None)
    except Exception as error:  # submitit raises one shortly before the time limit
        record_failure(run.id, f"Its task was stopped: {error}")
        raise
