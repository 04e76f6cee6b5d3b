"""A Slurm task for each run, through submitit. Hydra's launcher would stop waiting at the first task that fails."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import submitit

from gnnbench.atomic import write_text
from gnnbench.config.launcher import SubmititSettings
from gnnbench.jobs.attempt import QueuedRun
from gnnbench.runs.messages import RunId

Tasks = dict[RunId, submitit.Job[None]]

TASK_ID = re.compile(r"\d+(_\d+)?")  # a job's number, and the task's within a job array
CHECKS_PER_SECOND = 100  # each check of a task touches the shared disk


class _Requeueable(submitit.helpers.Checkpointable):
    """Slurm may start it again after preemption, or after a time limit if `max_num_timeout` allows."""

    def __init__(self, function: Callable[[QueuedRun], None]) -> None:
        self.function = function

    def __call__(self, run: QueuedRun) -> None:
        self.function(run)


def submit(function: Callable[[QueuedRun], None], runs: Sequence[QueuedRun], settings: SubmititSettings) -> Tasks:
    executor = submitit.AutoExecutor(settings.log_folder, settings.cluster, **settings.executor_options)
    executor.update_parameters(**settings.task_options)
    tasks = dict(zip([run.id for run in runs], executor.map_array(_Requeueable(function), runs), strict=True))
    if settings.cluster == "slurm":
        for run, task in tasks.items():
            write_text(_id_file(run), task.job_id)
    return tasks


def still_submitted(runs: Sequence[RunId], settings: SubmititSettings) -> Tasks:
    """The tasks of an earlier command that are queued or running. They outlive a command that is stopped."""
    if settings.cluster != "slurm":
        return {}
    tasks: Tasks = {}
    for run in runs:
        task_id = _id_file(run).read_text("ascii", "replace") if _id_file(run).exists() else ""
        if TASK_ID.fullmatch(task_id):
            tasks[run] = submitit.SlurmJob(settings.log_folder, task_id)
    return {run: task for run, task in tasks.items() if task.state != "UNKNOWN" and not task.done()}


def as_they_end(tasks: Tasks) -> Iterator[tuple[RunId, str]]:
    """Each run whose task is over, with how it ended. Submitit's results go unread, since they are pickles."""
    waiting = dict(tasks)
    while waiting:
        for run in [run for run, task in waiting.items() if task.done()]:
            task = waiting.pop(run)
            _id_file(run).unlink(missing_ok=True)
            yield run, f"Its task {task.job_id} ended as {task.state}, with logs in {task.paths.folder}."
        if waiting:
            time.sleep(max(len(waiting) / CHECKS_PER_SECOND, 1))


def _id_file(run: RunId) -> Path:
    return run.job.path / f".seed{run.seed}.slurm-task"
