"""Hydra's launcher plugins, such as submitit's for Slurm."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from gnnbench.config.compose import Composer
from gnnbench.errors import UserError


def compose_launcher(overrides: Sequence[str]) -> tuple[Composer, DictConfig]:
    composer = Composer()
    try:
        return composer, composer.loader.load_configuration(None, list(overrides), RunMode.MULTIRUN)
    except HydraException as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"{reason}\nSlurm needs the submitit launcher: pip install hydra-submitit-launcher") from error


def launch_each(function: Callable[[int], None], count: int, overrides: Sequence[str], folder: Path) -> None:
    """Have the launcher call `function(0)` to `function(count - 1)` wherever it does, and wait for them."""
    composer, config = compose_launcher(
        [*overrides, f"hydra.sweep.dir='{folder.absolute()}'", "hydra.output_subdir=null"]
    )

    def task(job: Any) -> None:
        function(job.number)

    context = HydraContext(composer.loader, Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
    launcher.launch([[f"+number={number}"] for number in range(count)], initial_job_idx=0)
