"""Hand the defaults of the typed settings to Hydra, and define the resolvers that conf/ uses.

Each component's defaults become a config such as `settings/model/stack`, which a YAML file lists in its `defaults`.
"""

import re
from collections.abc import Mapping
from functools import cache

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING, DictConfig, OmegaConf

from gnnbench.config import own_data
from gnnbench.config.job import JobOptions, TuneSettings, default_data_dir
from gnnbench.config.search import ConfigSearch
from gnnbench.data.settings import DataSettings
from gnnbench.models.settings import ModelSettings
from gnnbench.runs.naming import free_name, job_name
from gnnbench.settings import COMPONENTS, Component, Settings
from gnnbench.tasks.settings import SplitSettings, TaskSettings
from gnnbench.training.settings import OptimizerSettings
from gnnbench.transforms.settings import AUGMENTATIONS, TRANSFORMS
from gnnbench.tree import Tree

SECTIONS: dict[str, type[Component]] = {
    "dataset": DataSettings,
    "model": ModelSettings,
    "task": TaskSettings,
    "split": SplitSettings,
}
OPTIONS_OF_LISTS: dict[str, Mapping[str, type[Component]]] = {"transform": TRANSFORMS, "augmentation": AUGMENTATIONS}
USE_OUR_RUNTIME = "+runtime=gnnbench"  # for a saved config, which has no defaults list
SHIPPED_OPTIMIZERS = ("adam", "adamw", "sgd")


@cache
def register() -> None:
    store = ConfigStore.instance()
    job = defaults_of(JobOptions) | {"split": defaults_of(SplitSettings), "optimizer": defaults_of(OptimizerSettings)}
    for section in ("loss", "extra_loss", "log_values"):
        job[section]["_target_"] = None  # so that it can be set with or without a plus
    job["data_dir"] = "${gnnbench.data_dir:}"
    for section, components in OPTIONS_OF_LISTS.items():
        job[section] = {name: defaults_of(component) for name, component in components.items()}
    store.store("job", job, group="settings", package="_global_", provider="gnnbench")
    store.store("tune", defaults_of(TuneSettings), group="settings", package="tune", provider="gnnbench")
    for section, base in SECTIONS.items():
        for component in COMPONENTS.values():
            if issubclass(component, base):
                own_defaults = {k: v for k, v in defaults_of(component).items() if k not in base.model_fields}
                store.store(_name(component), own_defaults, f"settings/{section}", section, provider="gnnbench")

    OmegaConf.register_new_resolver("gnnbench.data_dir", default_data_dir, replace=True)
    OmegaConf.register_new_resolver("gnnbench.new_folder", _new_folder, replace=True, use_cache=True)
    OmegaConf.register_new_resolver("gnnbench.title", _title, replace=True)
    OmegaConf.register_new_resolver("gnnbench.job_name", _job_name, replace=True)
    OmegaConf.register_new_resolver("gnnbench.preset_file", own_data.preset_file, replace=True)
    OmegaConf.register_new_resolver("gnnbench.epoch_cap", own_data.epoch_cap, replace=True)
    OmegaConf.register_new_resolver("gnnbench.patience", own_data.patience, replace=True)


def register_own_optimizers(search: ConfigSearch) -> None:
    """Give each of the user's optimizer files a config that includes it. config.yaml lists that after the model."""
    own = {path.stem for folder in search.folders for path in folder.glob("optimizer/*.yaml")}
    for name in own | set(SHIPPED_OPTIMIZERS):
        node = {"defaults": [f"/optimizer/{name}"]} if name in own else {}
        ConfigStore.instance().store(name, node, "settings/own_optimizer", "_global_", provider="gnnbench")


def defaults_of(settings: type[Settings]) -> Tree:
    """A field with no default is `???`, which Hydra makes the user fill in."""
    tree: Tree = {"_target_": settings.target} if issubclass(settings, Component) and settings.target else {}
    for name, field in settings.model_fields.items():
        default = MISSING if field.is_required() else field.get_default(call_default_factory=True)
        tree[field.alias or name] = default.model_dump() if isinstance(default, Settings) else default
    return tree


def _name(component: type[Component]) -> str:
    """`per_class` for `PerClassSettings`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", component.__name__.removesuffix("Settings")).lower()


def _new_folder(output_dir: object, title: str) -> str:
    return str(free_name(str(output_dir), title))


def _title(*, _root_: DictConfig) -> str:
    """Such as `cora_gat`. A saved config has the names, and any other has Hydra's choices."""
    names = _root_.get("names") or _root_.hydra.runtime.choices
    return f"{names.get('dataset')}_{names.get('model')}"


def _job_name(*, _root_: DictConfig) -> str:
    """For another sweeper than gnnbench's, which names its jobs itself."""
    overrides = OmegaConf.to_container(_root_.hydra.overrides.task)
    return job_name(int(_root_.hydra.job.num), total=1, swept=[str(override) for override in overrides or []])
