"""Do whatever is left of some jobs. Starting them and resuming them are the same thing."""

from collections import deque
from collections.abc import Callable, Sequence

from gnnbench.config.job import JobConfig
from gnnbench.jobs.attempt import DataReader, QueuedRun, attempt, checked_data
from gnnbench.jobs.build import DataCache
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.messages import Finished, Listener, Message, RunId, VerdictNote
from gnnbench.runs.result import write_result

Runner = Callable[[deque[QueuedRun], Listener], None]  # it empties the queue, here or elsewhere
Failures = dict[JobFolder, str]  # why each failed job failed


def runs_left(jobs: Sequence[JobFolder]) -> list[QueuedRun]:
    runs = []
    for job in dict.fromkeys(jobs):
        if job.finished:
            continue
        config = JobConfig.of(job)
        runs += [QueuedRun(RunId(job, seed), config) for seed in config.seeds if not job.run(seed).finished]
        _write_result_if_done(job, config)
    return runs


def finish(runs: Sequence[QueuedRun], runner: Runner, notify: Listener) -> Failures:
    """Write each job's result as its last run ends."""
    queue = deque(runs)
    configs = {run.id.job: run.config for run in runs}
    failures: Failures = {}

    def listen(message: Message) -> None:
        if isinstance(message, Finished):
            job = message.run.job
            if message.error is None:
                _write_result_if_done(job, configs[job])
                if job.finished and (verdict := job.result().get("verdict")):
                    notify(VerdictNote(verdict["text"]))
            else:
                failures[job] = message.error
                while queue and queue[0].id.job == job:  # it can have no result now
                    queue.popleft()
        notify(message)

    runner(queue, listen)
    return failures


def in_this_process(queue: deque[QueuedRun], notify: Listener, read_data: DataReader | None = None) -> None:
    read_data = read_data or DataCache()
    while queue:
        attempt(queue.popleft(), notify, read_data)


def check_unchanged(job: JobFolder, read_data: DataReader) -> None:
    """A job's earlier runs stand in for new ones only if its data and the user's code are as they were."""
    checked_data(job, JobConfig.of(job), read_data)


def _write_result_if_done(job: JobFolder, config: JobConfig) -> None:
    if all(job.run(seed).finished for seed in reversed(config.seeds)):  # the last is likeliest to be missing
        write_result(job, config.as_tree())
