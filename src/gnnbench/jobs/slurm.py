"""A Slurm task for each run, through submitit. Hydra's launcher would stop waiting at the first task that fails."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import submitit

from gnnbench.atomic import write_text
from gnnbench.config.launcher import SubmititSettings
from gnnbench.runs.messages import Unit

Tasks = dict[Unit, submitit.Job[None]]

TASK_ID = re.compile(r"\d+(_\d+)?")  # a job's number, and the task's within a job array
CHECKS_PER_SECOND = 100  # each check of a task touches the shared disk


class _Requeueable(submitit.helpers.Checkpointable):
    """Slurm may start it again after preemption, or after a time limit if `max_num_timeout` allows."""

    def __init__(self, function: Callable[[Unit], None]) -> None:
        self.function = function

    def __call__(self, unit: Unit) -> None:
        self.function(unit)


def submit(function: Callable[[Unit], None], units: Sequence[Unit], settings: SubmititSettings) -> Tasks:
    executor = submitit.AutoExecutor(settings.log_folder, settings.cluster, **settings.executor_options)
    executor.update_parameters(**settings.task_options)
    tasks = dict(zip(units, executor.map_array(_Requeueable(function), units), strict=True))
    if settings.cluster == "slurm":
        for unit, task in tasks.items():
            write_text(_id_file(unit), task.job_id)
    return tasks


def still_submitted(units: Sequence[Unit], settings: SubmititSettings) -> Tasks:
    """The tasks of an earlier command that are queued or running. They outlive a command that is stopped."""
    if settings.cluster != "slurm":
        return {}
    tasks: Tasks = {}
    for unit in units:
        task_id = _id_file(unit).read_text("ascii", "replace") if _id_file(unit).exists() else ""
        if TASK_ID.fullmatch(task_id):
            tasks[unit] = submitit.SlurmJob(settings.log_folder, task_id)
    return {unit: task for unit, task in tasks.items() if task.state != "UNKNOWN" and not task.done()}


def as_they_end(tasks: Tasks) -> Iterator[tuple[Unit, str]]:
    """Each run whose task is over, with how it ended. Submitit's results go unread, since they are pickles."""
    waiting = dict(tasks)
    while waiting:
        for unit in [unit for unit, task in waiting.items() if task.done()]:
            task = waiting.pop(unit)
            _id_file(unit).unlink(missing_ok=True)
            yield unit, f"Its task {task.job_id} ended as {task.state}, with logs in {task.paths.folder}."
        if waiting:
            time.sleep(max(len(waiting) / CHECKS_PER_SECOND, 1))


def _id_file(unit: Unit) -> Path:
    return unit.job.path / f".seed{unit.seed}.slurm-task"
