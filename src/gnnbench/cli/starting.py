"""Start a planned job, sweep or study. Torch is imported only here, once the user's input has been checked."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from omegaconf import DictConfig, OmegaConf

from gnnbench.config.job import JobConfig
from gnnbench.config.launcher import Launcher
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import JobFolder, find_jobs, is_study
from gnnbench.runs.naming import new_folder
from gnnbench.settings import Tree
from gnnbench.tuning.request import StudyRequest


def is_default_folder(section: DictConfig) -> bool:
    """Whether `hydra.run` or `hydra.sweep` leaves the folder's name to gnnbench."""
    return "gnnbench.new_folder" in str(cast(Tree, OmegaConf.to_container(section))["dir"])


def start_job(job: JobFolder, launcher: Launcher | None, in_this_process: bool) -> None:
    with importing():
        from gnnbench.cli.execute import Workers, finish_and_print
        from gnnbench.jobs.finish import check_still_valid

    check_still_valid([job])
    finish_and_print(job.path, [job], Workers(launcher, in_this_process=in_this_process))


def start_sweep(root: Path, jobs: Sequence[JobFolder], launcher: Launcher | None) -> None:
    with importing():
        from gnnbench.cli.execute import Workers, finish_and_print

    check_kept_jobs(jobs)
    finish_and_print(root, jobs, Workers(launcher))


def check_kept_jobs(jobs: Sequence[JobFolder]) -> None:
    """Say which jobs of a sweep are in its folder already, and refuse them if their data or code has changed."""
    kept = [job for job in jobs if job.finished]
    if not kept:
        return
    with importing():
        from gnnbench.jobs.finish import check_still_valid

    check_still_valid(kept)
    print(f"{len(kept)} of the {len(jobs)} jobs have finished already, and are kept.")


def start_study(request: StudyRequest, config: JobConfig, folder: Path | None, launcher: Launcher | None) -> None:
    """With no `folder`, the study gets a new one. The same study in a given folder goes on."""
    if folder is None:
        folder = new_folder(config.output_dir, "study", request.save)
    elif not (is_study(folder) and StudyRequest.load(folder).arguments == request.arguments):
        if is_study(folder) or any(find_jobs(folder)):
            raise UserError(f"{folder} holds other runs. Choose another folder for this study.")
        folder.mkdir(parents=True, exist_ok=True)
        request.save(folder)

    with importing():
        from gnnbench.cli.execute import Workers, finish_study

    finish_study(folder, Workers(launcher), trust=True)
