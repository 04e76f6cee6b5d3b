"""Send runs to a cluster. All that comes back is in their folders, which the nodes must share."""

import sys
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from gnnbench.config.launcher import launch_each
from gnnbench.jobs.attempt import failure
from gnnbench.jobs.pool import Pool
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.messages import Finished, Listener, Note, Unit


def launch(queue: deque[Unit], tell: Listener, overrides: Sequence[str], folder: Path) -> None:
    units, reason = [queue.popleft() for _ in range(len(queue))], "The launcher gave no result."
    if not units:
        return
    for unit in units:
        (unit.job.run(unit.seed).path / "error.txt").unlink(missing_ok=True)
    tell(Note(f"Waiting for the launcher, whose logs are in {folder}"))
    sent = [replace(unit, job=JobFolder(unit.job.path.absolute())) for unit in units]
    try:
        launch_each(partial(_on_a_node, sent, str(Path.cwd())), len(units), overrides, folder)
    except Exception as error:  # each launcher has its own kinds, for a time limit or a lost node
        reason = f"The launcher stopped waiting: {error}"
    for unit in units:
        run = unit.job.run(unit.seed)
        if run.finished or (run.path / "error.txt").exists():
            tell(Finished(unit, None if run.finished else (run.path / "error.txt").read_text("utf-8")))
        else:
            tell(failure(unit, reason))


def _on_a_node(units: list[Unit], cwd: str, number: int) -> None:
    """In a worker, so that a run that is killed for memory is noted and the launcher carries on."""
    sys.path.append(cwd)
    with closing(Pool(1, 1, units[number].config["device"])) as pool:
        pool.run(deque([units[number]]), lambda message: None)
