"""The Hydra application. Hydra composes the config and makes the folder, and then calls `train_job`."""

import logging
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import RunMode
from omegaconf import DictConfig

from gnnbench.cli.starting import UnchangedCheck, is_default_folder, start_jobs, start_study
from gnnbench.config.compose import Composer, task_overrides
from gnnbench.config.job import JobConfig
from gnnbench.config.launcher import Launcher
from gnnbench.config.overrides import key_of
from gnnbench.config.resolve import resolve
from gnnbench.config.search import USER, ConfigSearch, active_search
from gnnbench.debugging import hydra_raising
from gnnbench.errors import UserError
from gnnbench.machine import torchrun_place
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.naming import cannot_write
from gnnbench.runs.plan import plan_job, plan_job_in
from gnnbench.tuning.request import StudyRequest
from hydra_plugins.gnnbench._sweeper import Sweeper


class _Refusal(BaseException):
    """Carries a `UserError` past Hydra, which puts a line of its own before any `Exception`."""


def run(arguments: list[str], search: ConfigSearch) -> None:
    Plugins.instance().register(Sweeper)
    application = hydra.main(config_path=None, config_name=search.config_name, version_base="1.3")(train_job)
    with search.active(), _command_line(arguments), hydra_raising():
        try:
            application()
        except _Refusal as refusal:
            raise refusal.args[0] from refusal.args[0].__cause__
        except OSError as error:
            if error.filename is None:
                raise
            raise cannot_write(Path(error.filename).parent, error) from error


def train_job(composed: DictConfig) -> float | None:
    """Train one job in the folder that Hydra has made. Returns its validation score, for a sweeper that wants one."""
    hydra_section = cast(DictConfig, HydraConfig.get())
    try:
        return _train(composed, hydra_section)
    except UserError as error:
        hydra_must_see_it = hydra_section.mode == RunMode.MULTIRUN or hydra_section.callbacks
        if hydra_must_see_it:
            raise
        raise _Refusal(error) from None


def _train(composed: DictConfig, hydra_section: DictConfig) -> float | None:
    folder = _short(Path(hydra_section.runtime.output_dir))
    if hydra_section.verbose:
        logging.basicConfig()
    if hydra_section.mode == RunMode.MULTIRUN:
        job = _job_of_sweep(composed, hydra_section, folder)
        start_jobs(folder, [job], launcher=None, use_pool=False)  # a launcher's process may not start others
        return _validation_score(job)

    try:
        config = _job_config(composed, hydra_section)
    except UserError:
        _remove_if_empty(folder)
        raise
    launcher = Launcher.chosen_in(hydra_section.launcher)
    user_chose_folder = not is_default_folder(hydra_section.run)
    if config.tune:
        _remove_if_empty(folder)
        request = StudyRequest(config.overrides, active_search(), Path(config.cwd))
        start_study(request, config, folder if user_chose_folder else None, launcher)
        return None
    if user_chose_folder:
        job = plan_job_in(folder, config.as_tree(), UnchangedCheck())
    else:
        job = plan_job(config.as_tree(), folder)
    start_jobs(job.path, [job], launcher)
    return _validation_score(job)


def _job_of_sweep(composed: DictConfig, hydra_section: DictConfig, folder: Path) -> JobFolder:
    if hydra_section.sweeper["_target_"] == Sweeper.TARGET:  # which has planned the job already
        return JobFolder(folder)
    config = _job_config(composed, hydra_section)
    if config.tune:
        raise UserError("Choose either tune=optuna or another hydra/sweeper, not both.")
    return plan_job_in(folder, config.with_fixed_threads().as_tree(), UnchangedCheck())


def _job_config(composed: DictConfig, hydra_section: DictConfig) -> JobConfig:
    runtime = hydra_section.runtime
    overrides = task_overrides(hydra_section)
    config = resolve(composed, runtime.choices, overrides, Path(runtime.cwd))
    if not config.own_data or "model" in map(key_of, overrides):
        return config
    model = Composer(_search_of(hydra_section)).default_model(overrides)
    if model.is_auto:  # gnnbench's sweeper would have chosen it for this job
        raise UserError("To sweep over a group with another hydra/sweeper, name the model, such as model=auto.")
    return model.noted_in(config)


def _search_of(hydra_section: DictConfig) -> ConfigSearch:
    """Hydra's record of the search holds in a launcher's process too, and after `hydra.job.chdir`."""
    sources = hydra_section.runtime.config_sources
    folders = [Path(source.path) for source in sources if source.provider == USER]
    return ConfigSearch(tuple(reversed(folders)), config_name=hydra_section.job.config_name)


def _validation_score(job: JobFolder) -> float | None:
    if torchrun_place().rank > 0:  # only rank 0's folder has the result
        return None
    result = job.result()
    scores = [run["val"][result["metric"]] for run in result["runs"]]
    defined = [score for score in scores if score is not None]
    return statistics.fmean(defined) if len(defined) == len(scores) else None


def _short(folder: Path) -> Path:
    """The folder as the user would type it."""
    is_below = Path.cwd() in folder.parents
    return folder.relative_to(Path.cwd()) if is_below else folder


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _command_line(arguments: list[str]) -> Iterator[None]:
    """Hydra reads its arguments from nowhere else."""
    before = sys.argv
    sys.argv = [before[0], *arguments]
    try:
        yield
    finally:
        sys.argv = before
