"""See a folder's jobs through, with progress on the screen and a table at the end."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from gnnbench.cli.progress import Display
from gnnbench.cli.table import print_result
from gnnbench.errors import UserError
from gnnbench.jobs.finish import Runner, finish, in_this_process, units_left
from gnnbench.jobs.pool import Pool
from gnnbench.machine import torchrun_place
from gnnbench.runs.folder import JobFolder, find_jobs
from gnnbench.runs.locks import locked


def execute(root: Path, jobs: Sequence[JobFolder], launcher: Sequence[str] = (), workers: Any = None) -> None:
    errors = see_through(root, jobs, launcher, workers)
    if torchrun_place().rank == 0:
        _conclude(root, jobs, errors)


def see_through(
    root: Path, jobs: Sequence[JobFolder], launcher: Sequence[str] = (), workers: Any = None
) -> dict[JobFolder, str]:
    """Why each failed job failed."""
    if torchrun_place().size > 1:
        from gnnbench.jobs.torchrun import finish_together

        with Display(root, sum(job.config()["runs"] for job in jobs)) as display:
            return finish_together(jobs, display)
    with _claimed(root):
        units = units_left(jobs)
        config = units[0].config if units else {}
        with _runner(root, config, len(units), launcher, workers) as runner, Display(root, len(units)) as display:
            return finish(units, runner, display)


def search(root: Path, launcher: Sequence[str] = (), workers: Any = None, trust: bool = True) -> None:
    from gnnbench.tuning.study import Study

    if torchrun_place().size > 1:
        raise UserError("A search spreads its trials over the workers by itself. Run it without torchrun.")
    with _claimed(root):
        study = Study(root, trust)
        left = study.runs_left()
        with _runner(root, study.config, max(left, 2), launcher, workers) as runner, Display(root, left) as display:
            winner, errors = study.run(lambda jobs: finish(units_left(jobs), runner, display))
    print(f"\n{study.summary()}")
    if winner.finished:
        print_result(winner.result())
    print(f"\nReuse it:  python -m gnnbench --config-dir {shlex.quote(str(root))} experiment=best")
    print(f"Compare:   python -m gnnbench report {shlex.quote(str(root))}")
    raise_if_failed(errors, len(list(find_jobs(root))))


@contextmanager
def _claimed(root: Path) -> Iterator[None]:
    try:
        with locked(root):
            yield
    except KeyboardInterrupt:
        print(f"\nStopped. To go on:  python -m gnnbench resume {shlex.quote(str(root))}", file=sys.stderr)
        raise


@contextmanager
def _runner(root: Path, config: dict[str, Any], runs: int, launcher: Sequence[str], workers: Any) -> Iterator[Runner]:
    if launcher:
        from gnnbench.jobs.cluster import launch

        yield partial(launch, overrides=launcher, folder=root / ".launcher")
    elif runs > 1:
        threads = 1 if config["threads"] == "auto" else config["threads"]
        with closing(Pool(workers or config["workers"], threads, config["device"])) as pool:
            yield pool.run
    else:
        yield in_this_process


def _conclude(root: Path, jobs: Sequence[JobFolder], errors: dict[JobFolder, str]) -> None:
    if jobs[0].path == root:
        if errors:
            raise UserError(errors[jobs[0]])
        print_result(jobs[0].result())
    elif any(job.finished for job in jobs):
        from gnnbench.report import report

        print()
        report([root])
    print(f"\nSaved in {root}\nCurves:  tensorboard --logdir {shlex.quote(str(root))}")
    raise_if_failed(errors, len(jobs))


def raise_if_failed(errors: dict[JobFolder, str], total: int) -> None:
    if errors:
        by_reason: dict[str, list[str]] = {}
        for job, reason in errors.items():
            by_reason.setdefault(reason, []).append(job.path.name)
        named = "".join(f"\n{', '.join(sorted(names))}:\n  {reason}" for reason, names in by_reason.items())
        sys.stdout.flush()
        raise UserError(f"{len(errors)} of {total} jobs failed.{named}")
