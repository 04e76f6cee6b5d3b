"""Finish a run, a sweep or a study. Finished runs are kept, and the others go on from their checkpoints."""

from functools import partial
from pathlib import Path

from gnnbench.cli.arguments import TRUST, parser
from gnnbench.config.overrides import changed, split_launcher
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import JobFolder, find_jobs, find_jobs_and_studies
from gnnbench.runs.locks import check_not_taken


def main(arguments: list[str]) -> None:
    reader = parser("resume", __doc__)
    reader.add_argument("folder", type=Path, metavar="DIR")
    reader.add_argument("overrides", nargs="*", metavar="key=value", help="workers, or a Hydra launcher")
    reader.add_argument("--trust", action="store_true", help=TRUST)
    args = reader.parse_intermixed_args(arguments)
    overrides, launcher = split_launcher(args.overrides)
    jobs, studies = find_jobs_and_studies(args.folder)
    if not jobs and not studies:
        raise UserError(f"There is no run, sweep or study in {args.folder}.")
    workers = changed({"workers": None}, overrides, ("workers",))["workers"]
    if studies != [args.folder]:
        studies = [study for study in studies if not JobFolder(study / "winner").finished]
    unfinished = [job for job in find_jobs(args.folder) if not job.finished]
    check_not_taken([*studies, *(job.path for job in unfinished)], own=args.folder)

    with importing():
        from gnnbench.cli.execute import execute, search
        from gnnbench.jobs.trust import admit, guarded

    for job in unfinished:
        admit(job.config(), args.trust)
    steps = [partial(search, study, launcher, workers, args.trust) for study in studies]
    if jobs:
        steps.append(partial(execute, args.folder, jobs, launcher, workers))
    if not steps:
        print(f"Every study in {args.folder} has finished.")
    failures = []
    with guarded(args.trust):
        for step in steps:
            try:
                step()
            except UserError as error:  # which must not keep the others from finishing
                failures.append(str(error))
    if failures:
        raise UserError("\n".join(failures))
