"""Finish a run, a sweep or a study. Finished runs are kept, and the others go on from their checkpoints."""

from pathlib import Path

from gnnbench.cli.arguments import TRUST, parser
from gnnbench.config.overrides import changed, split_launcher
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import find_jobs


def main(arguments: list[str]) -> None:
    reader = parser("resume", __doc__)
    reader.add_argument("folder", type=Path, metavar="DIR")
    reader.add_argument("overrides", nargs="*", metavar="key=value", help="workers, or a Hydra launcher")
    reader.add_argument("--trust", action="store_true", help=TRUST)
    args = reader.parse_intermixed_args(arguments)
    overrides, launcher = split_launcher(args.overrides)
    jobs, is_study = list(find_jobs(args.folder)), (args.folder / "study.json").exists()
    if not jobs and not is_study:
        raise UserError(f"There is no run, sweep or study in {args.folder}.")
    workers = changed({"workers": None}, overrides, ("workers",))["workers"]

    with importing():
        from gnnbench.cli.execute import execute, search
        from gnnbench.jobs.trust import admit, guarded

    for job in jobs:
        if not job.finished:
            admit(job.config(), args.trust)
    with guarded(args.trust):
        if is_study:
            search(args.folder, launcher, workers, args.trust)
        else:
            execute(args.folder, jobs, launcher, workers)
