"""Finish a folder's jobs or its study, with progress on the screen and a table at the end."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gnnbench.cli.progress import Display
from gnnbench.cli.table import print_job, print_result, print_sweep, raise_if_failed
from gnnbench.config.job import JobConfig
from gnnbench.config.launcher import Launcher
from gnnbench.debugging import under_debugger
from gnnbench.errors import UserError
from gnnbench.jobs.finish import Failures, Runner, finish, in_this_process, runs_left
from gnnbench.jobs.pool import Pool
from gnnbench.machine import torchrun_place
from gnnbench.runs.folder import JobFolder, find_jobs
from gnnbench.runs.locks import locked


@dataclass(frozen=True)
class Workers:
    """Where the runs go. By default several go to a pool of processes, of the size that their config asks for."""

    launcher: Launcher | None = None
    count: int | str | None = None
    use_pool: bool = True


def finish_and_print(root: Path, jobs: Sequence[JobFolder], workers: Workers) -> None:
    failures = finish_jobs(root, jobs, workers)
    if torchrun_place().rank > 0:
        return
    if jobs[0].path == root:
        print_job(jobs[0], failures)
    else:
        print_sweep(root, jobs, failures)


def finish_jobs(root: Path, jobs: Sequence[JobFolder], workers: Workers) -> Failures:
    if torchrun_place().size > 1:
        from gnnbench.jobs.torchrun import finish_together

        with Display(root, sum(JobConfig.of(job).runs for job in jobs)) as display:
            return finish_together(jobs, display)
    with _working_on(root):
        runs = runs_left(jobs)
        if not runs:
            return {}
        with _runner(root, runs[0].config, workers, len(runs) > 1) as runner, Display(root, len(runs)) as display:
            return finish(runs, runner, display)


def finish_study(root: Path, workers: Workers, trust: bool) -> None:
    from gnnbench.tuning.study import Study

    if torchrun_place().size > 1:
        raise UserError("A search spreads its trials over the workers by itself. Run it without torchrun.")
    with _working_on(root):
        study = Study(root, trust)
        with _runner(root, study.config, workers, True) as runner, Display(root, study.num_runs_left()) as display:
            winner, failures = study.run(lambda jobs: finish(runs_left(jobs), runner, display))
    print(f"\n{study.summary()}")
    if winner.finished:
        print_result(winner.result())
    print(f"\nReuse it:  python -m gnnbench --config-dir {shlex.quote(str(root))} experiment=best")
    print(f"Compare:   python -m gnnbench report {shlex.quote(str(root))}")
    raise_if_failed(failures, len(list(find_jobs(root))))


@contextmanager
def _working_on(root: Path) -> Iterator[None]:
    try:
        with locked(root):
            yield
    except KeyboardInterrupt:
        print(f"\nStopped. To go on:  python -m gnnbench resume {shlex.quote(str(root))}", file=sys.stderr)
        raise


@contextmanager
def _runner(root: Path, config: JobConfig, workers: Workers, has_several_runs: bool) -> Iterator[Runner]:
    if workers.launcher:
        from gnnbench.jobs.cluster import launch

        yield partial(launch, launcher=workers.launcher, folder=root / ".launcher")
    elif has_several_runs and workers.use_pool and not under_debugger():
        threads = 1 if config.threads == "auto" else config.threads
        with closing(Pool(workers.count or config.workers, threads, config.device)) as pool:
            yield pool.run
    else:
        yield in_this_process
