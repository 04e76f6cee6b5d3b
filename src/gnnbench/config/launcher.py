"""Hydra's launcher plugins, such as submitit's for Slurm and joblib's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self, cast

from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from gnnbench.config.compose import Composer
from gnnbench.config.overrides import literal
from gnnbench.tree import Tree

SUBMITIT_CLUSTERS = {
    "hydra_plugins.hydra_submitit_launcher.submitit_launcher.SlurmLauncher": "slurm",
    "hydra_plugins.hydra_submitit_launcher.submitit_launcher.LocalLauncher": "local",
}
SWEEP_DIR = "${hydra.sweep.dir}"


@dataclass(frozen=True)
class SubmititSettings:
    """The options of Hydra's submitit launcher, under the names that `submitit.AutoExecutor` has for them."""

    cluster: str
    log_folder: str
    executor_options: Tree
    task_options: Tree


@dataclass(frozen=True)
class Launcher:
    """A launcher other than Hydra's basic one, for which gnnbench's own workers stand in."""

    options: Tree  # the section `hydra.launcher`, resolved except for the sweep's folder

    @classmethod
    def chosen_in(cls, section: DictConfig) -> Self | None:
        if section["_target_"].endswith(".BasicLauncher"):
            return None
        written = cast(Tree, OmegaConf.to_container(section))
        return cls({key: value if SWEEP_DIR in str(value) else _plain(section[key]) for key, value in written.items()})

    @classmethod
    def from_overrides(cls, overrides: Sequence[str]) -> Self | None:
        return cls.chosen_in(Composer().load(overrides).hydra.launcher) if overrides else None

    @property
    def is_submitit(self) -> bool:
        return self.options["_target_"] in SUBMITIT_CLUSTERS

    def submitit_settings(self, folder: Path) -> SubmititSettings:
        from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

        options = dict(self.options)
        cluster = SUBMITIT_CLUSTERS[options.pop("_target_")]
        log_folder = options.pop("submitit_folder").replace(SWEEP_DIR, str(folder.absolute()))
        executor_options = {}
        if "max_num_timeout" in options:
            executor_options[f"{cluster}_max_num_timeout"] = options.pop("max_num_timeout")
        for_any_cluster = {field.name for field in fields(BaseQueueConf)}
        task_options = {key if key in for_any_cluster else f"{cluster}_{key}": value for key, value in options.items()}
        return SubmititSettings(cluster, log_folder, executor_options, task_options)

    def call_each(self, function: Callable[[int], None], count: int, folder: Path) -> None:
        """Have the launcher call `function(0)` to `function(count - 1)` wherever it does, and wait for them."""
        loader = Composer().loader
        overrides = [f"hydra.sweep.dir={literal(str(folder.absolute()))}", "hydra.output_subdir=null"]
        overrides += ["hydra/job_logging=none", "hydra/hydra_logging=none"]
        config = loader.load_configuration(None, overrides, RunMode.MULTIRUN)
        with open_dict(config.hydra):
            config.hydra.launcher = self.options

        def task(job: DictConfig) -> None:
            function(job.number)

        context = HydraContext(loader, Callback())  # type: ignore[arg-type]  # a callback that does nothing
        launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
        launcher.launch([[f"+number={number}"] for number in range(count)], initial_job_idx=0)


def _plain(value: object) -> object:
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
