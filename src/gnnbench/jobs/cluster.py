"""Send runs to a cluster. All that comes back is in their folders, which the nodes must share."""

import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from gnnbench.config.launcher import SubmititSettings, launch_each, submitit_settings
from gnnbench.jobs.attempt import failure
from gnnbench.jobs.pool import Pool
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.locks import Busy, locked
from gnnbench.runs.messages import Finished, Listener, Note, Unit

Endings = Iterator[tuple[Unit, str]]  # each run whose task is over, and what to say if it has left no outcome


def launch(queue: deque[Unit], tell: Listener, overrides: Sequence[str], folder: Path) -> None:
    units = list(queue)
    queue.clear()
    if not units:
        return
    tell(Note(f"Waiting for the launcher, whose logs are in {folder}"))
    if settings := submitit_settings(overrides, folder):
        endings = _through_submitit(units, settings, tell)
    else:
        endings = _through_hydra(units, overrides, folder)
    for unit, ending in endings:
        tell(_outcome(unit, ending))


def _through_submitit(units: list[Unit], settings: SubmititSettings, tell: Listener) -> Endings:
    from gnnbench.jobs import slurm  # submitit is an extra

    tasks = slurm.still_submitted(units, settings)
    if tasks:
        tell(Note(f"{len(tasks)} run(s) are still queued or running, and are not submitted again."))
    new = [unit for unit in units if unit not in tasks]
    _forget_errors(new)
    try:
        if new:
            tasks |= slurm.submit(partial(_on_a_node, cwd=Path.cwd()), new, settings)
    except (RuntimeError, ValueError, NameError) as error:  # submitit's kinds, for no Slurm or a refused option
        for unit in new:
            yield unit, f"It could not be submitted: {error}"
    yield from slurm.as_they_end(tasks)


def _through_hydra(units: list[Unit], overrides: Sequence[str], folder: Path) -> Endings:
    cwd = Path.cwd()
    _forget_errors(units)
    ending = "The launcher gave no result."
    try:
        launch_each(lambda number: _on_a_node(units[number], cwd), len(units), overrides, folder)
    except Exception as error:  # each launcher has its own kinds
        ending = f"The launcher stopped waiting: {error}"
    for unit in units:
        yield unit, ending


def _outcome(unit: Unit, ending: str) -> Finished:
    if unit.job.run(unit.seed).finished:
        return Finished(unit, None)
    if _error_file(unit).exists():
        return Finished(unit, _error_file(unit).read_text("utf-8"))
    try:
        with locked(unit.job.run(unit.seed).path):
            return failure(unit, ending)
    except Busy as busy:  # a live run has not failed, so its folder is left alone
        return Finished(unit, str(busy))


def _forget_errors(units: list[Unit]) -> None:
    for unit in units:
        _error_file(unit).unlink(missing_ok=True)


def _error_file(unit: Unit) -> Path:
    return unit.job.run(unit.seed).path / "error.txt"


def _on_a_node(unit: Unit, cwd: Path) -> None:
    """In a worker, so that a run that is killed for memory is noted and the launcher carries on."""
    sys.path.append(str(cwd))
    unit = replace(unit, job=JobFolder(cwd / unit.job.path))
    try:
        with closing(Pool(1, 1, unit.config["device"])) as pool:
            pool.run(deque([unit]), lambda message: None)
    except Exception as error:  # submitit raises one shortly before the time limit
        failure(unit, f"Its task was stopped: {error}")
        raise
