"""Start a planned job, sweep or study. Torch is imported only here, once the user's input has been checked."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from omegaconf import DictConfig, OmegaConf

from gnnbench.config.job import JobConfig
from gnnbench.config.launcher import Launcher
from gnnbench.errors import UserError
from gnnbench.machine import importing
from gnnbench.runs.folder import JobFolder, find_jobs, is_study
from gnnbench.runs.naming import new_folder
from gnnbench.runs.plan import Check
from gnnbench.tree import Tree
from gnnbench.tuning.request import StudyRequest


def is_default_folder(section: DictConfig) -> bool:
    """Whether `hydra.run` or `hydra.sweep` leaves the folder's name to gnnbench."""
    return "gnnbench.new_folder" in str(cast(Tree, OmegaConf.to_container(section))["dir"])


class UnchangedCheck:
    """The check that planning makes of jobs that are in the folder already. Only then does it import torch."""

    def __init__(self) -> None:
        self.check: Check | None = None

    def __call__(self, job: JobFolder) -> None:
        if self.check is None:
            with importing():
                from gnnbench.jobs.build import DataCache
                from gnnbench.jobs.finish import check_unchanged

            self.check = partial(check_unchanged, read_data=DataCache())
        self.check(job)


def start_jobs(root: Path, jobs: Sequence[JobFolder], launcher: Launcher | None, use_pool: bool = True) -> None:
    """`root` is the folder of a sweep, or of its only job."""
    with importing():
        from gnnbench.cli.execute import Workers, finish_and_print

    finish_and_print(root, jobs, Workers(launcher, use_pool=use_pool))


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
