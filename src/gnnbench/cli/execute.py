"""See a folder's jobs through, with progress on the screen and a table at the end."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from gnnbench.cli.progress import Display
from gnnbench.cli.table import print_result
from gnnbench.errors import UserError
from gnnbench.jobs.finish import Runner, finish, in_this_process, units_left
from gnnbench.jobs.pool import Pool
from gnnbench.report import report
from gnnbench.runs.folder import JobFolder


def execute(root: Path, jobs: Sequence[JobFolder]) -> None:
    units = units_left(jobs)
    with ExitStack() as stack:
        runner: Runner = in_this_process
        if len(units) > 1:
            config = units[0].config
            runner = stack.enter_context(closing(Pool(config["workers"], config["threads"], config["device"]))).run
        errors = finish(units, runner, stack.enter_context(Display(root, len(units))))
    if jobs[0].path == root:
        if errors:
            raise UserError(errors[jobs[0]])
        print_result(jobs[0].result())
    elif len(errors) < len(jobs):
        report([root])
    print(f"\nSaved in {root}\nCurves:  tensorboard --logdir {shlex.quote(str(root))}")
    if errors:
        sys.stdout.flush()
        named = "".join(f"\n  {job.path.name}: {error}" for job, error in errors.items())
        raise UserError(f"{len(errors)} of {len(jobs)} jobs failed:{named}")
