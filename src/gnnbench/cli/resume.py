"""Finish a run, a sweep or a study. Finished runs are kept, and the others go on from their checkpoints."""

from functools import partial
from pathlib import Path

from gnnbench.cli.arguments import TRUST_HELP, new_parser
from gnnbench.config.job import JobConfig
from gnnbench.config.launcher import Launcher
from gnnbench.config.overrides import key_of, parse
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import JobFolder, find_jobs, find_jobs_and_studies
from gnnbench.runs.locks import check_not_taken


def main(arguments: list[str]) -> None:
    parser = new_parser("resume", __doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="workers, or a Hydra launcher")
    parser.add_argument("--trust", action="store_true", help=TRUST_HELP)
    args = parser.parse_intermixed_args(arguments)
    about_launcher = [a for a in args.overrides if key_of(a).startswith(("hydra/launcher", "hydra.launcher"))]
    num_workers = _num_workers([a for a in args.overrides if a not in about_launcher])
    launcher = Launcher.from_overrides(about_launcher)

    jobs, studies = find_jobs_and_studies(args.folder)
    if not jobs and not studies:
        raise UserError(f"There is no run, sweep or study in {args.folder}.")
    if studies != [args.folder]:
        studies = [study for study in studies if not JobFolder(study / "winner").finished]
    unfinished = [job for job in find_jobs(args.folder) if not job.finished]
    check_not_taken([*studies, *(job.path for job in unfinished)], own=args.folder)

    with importing():
        from gnnbench.cli.execute import Workers, finish_and_print, finish_study
        from gnnbench.jobs.trust import check_allowed, no_unpickling_unless

    for job in unfinished:
        check_allowed(JobConfig.of(job), args.trust)
    workers = Workers(launcher, num_workers)
    steps = [partial(finish_study, study, workers, args.trust) for study in studies]
    if jobs:
        steps.append(partial(finish_and_print, args.folder, jobs, workers))
    if not steps:
        print(f"Every study in {args.folder} has finished.")
    failures = []
    with no_unpickling_unless(args.trust):
        for step in steps:
            try:
                step()
            except UserError as error:  # which must not keep the others from finishing
                failures.append(str(error))
    if failures:
        raise UserError("\n".join(failures))


def _num_workers(overrides: list[str]) -> int | str | None:
    count = None
    for override in map(parse, overrides):
        if override.key_or_group != "workers":
            raise UserError(f"Cannot change {override.key_or_group} here: resume takes only workers, or a launcher.")
        count = override.value()
        if count != "auto" and not (type(count) is int and count >= 1):
            raise UserError(f"{override.input_line} is not allowed: it must be auto, or a whole number from 1.")
    return count if isinstance(count, int | str) else None
