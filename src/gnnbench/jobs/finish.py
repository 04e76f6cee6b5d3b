"""Do whatever is left of some jobs. Starting them and resuming them are the same thing."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from gnnbench.data.dataset import Dataset
from gnnbench.jobs.attempt import attempt
from gnnbench.jobs.build import reader
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.messages import Finished, Listener, Unit
from gnnbench.runs.result import seeds, write_result

Runner = Callable[[deque[Unit], Listener], None]


def units_left(jobs: Sequence[JobFolder]) -> list[Unit]:
    units = []
    for job in jobs:
        if not job.finished:
            config = job.config()
            units += [Unit(job, seed, config) for seed in seeds(config) if not job.run(seed).finished]
            _close_if_done(job, config)
    return units


def finish(units: Sequence[Unit], runner: Runner, tell: Listener) -> dict[JobFolder, str]:
    """Write each job's result as its last run ends. Returns why each failed job failed."""
    queue, errors = deque(units), {}

    def listen(message: Any) -> None:
        if isinstance(message, Finished):
            job = message.unit.job
            if message.error is None:
                _close_if_done(job, message.unit.config)
            else:
                errors[job] = message.error
                while queue and queue[0].job == job:  # it can have no result now
                    queue.popleft()
        tell(message)

    runner(queue, listen)
    return errors


def in_this_process(queue: deque[Unit], tell: Listener, data: Dataset | None = None) -> None:
    read = (lambda config: data) if data else reader()
    while queue:
        attempt(queue.popleft(), tell, read)


def _close_if_done(job: JobFolder, config: dict[str, Any]) -> None:
    if all(job.run(seed).finished for seed in reversed(seeds(config))):
        write_result(job, config)
