"""Hydra's launcher plugins, such as submitit's for Slurm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from gnnbench.config.compose import Composer
from gnnbench.errors import UserError

SUBMITIT_CLUSTERS = {
    "hydra_plugins.hydra_submitit_launcher.submitit_launcher.SlurmLauncher": "slurm",
    "hydra_plugins.hydra_submitit_launcher.submitit_launcher.LocalLauncher": "local",
}


@dataclass(frozen=True)
class SubmititSettings:
    """The options of Hydra's submitit launcher, under the names that `submitit.AutoExecutor` has for them."""

    cluster: str
    log_folder: str
    executor_options: dict[str, Any]
    task_options: dict[str, Any]


def compose_launcher(overrides: Sequence[str]) -> tuple[Composer, DictConfig]:
    composer = Composer()
    try:
        return composer, composer.loader.load_configuration(None, list(overrides), RunMode.MULTIRUN)
    except HydraException as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"{reason}\nSlurm needs the submitit launcher: pip install hydra-submitit-launcher") from error


def submitit_settings(overrides: Sequence[str], folder: Path) -> SubmititSettings | None:
    """None if the overrides choose a launcher of another kind."""
    _, config = _compose_in(folder, overrides)
    cluster = SUBMITIT_CLUSTERS.get(config.hydra.launcher._target_)
    if cluster is None:
        return None
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

    options: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
    del options["_target_"]
    log_folder = options.pop("submitit_folder")
    executor_options = {}
    if "max_num_timeout" in options:
        executor_options[f"{cluster}_max_num_timeout"] = options.pop("max_num_timeout")
    for_any_cluster = {field.name for field in fields(BaseQueueConf)}
    task_options = {key if key in for_any_cluster else f"{cluster}_{key}": value for key, value in options.items()}
    return SubmititSettings(cluster, log_folder, executor_options, task_options)


def launch_each(function: Callable[[int], None], count: int, overrides: Sequence[str], folder: Path) -> None:
    """Have the launcher call `function(0)` to `function(count - 1)` wherever it does, and wait for them."""
    composer, config = _compose_in(folder, overrides)

    def task(job: Any) -> None:
        function(job.number)

    context = HydraContext(composer.loader, Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
    launcher.launch([[f"+number={number}"] for number in range(count)], initial_job_idx=0)


def _compose_in(folder: Path, overrides: Sequence[str]) -> tuple[Composer, DictConfig]:
    not_interpolated = str(folder.absolute()).replace("${", r"\${")
    quoted = QuotedString(not_interpolated, Quote.single).with_quotes()
    return compose_launcher([*overrides, f"hydra.sweep.dir={quoted}", "hydra.output_subdir=null"])
