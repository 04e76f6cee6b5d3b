"""Tell a user's own data from the benchmarks that gnnbench ships, and give networks the settings that suit it.

The last three functions are resolvers, which the files of conf/ call.
"""

from importlib.resources import files

from omegaconf import DictConfig, OmegaConf

READERS = ("files", "arrays", "memory", "pyg")  # the shipped configs that read whatever the user gives them
NO_FILE = "none"  # an option that conf/on_own_data/ does not have, so that Hydra passes over the entry


def is_own_data(name: str | None) -> bool:
    """`name` is the option that was chosen for the group `dataset`."""
    return name in READERS or not is_shipped("dataset", name)


def is_shipped(group: str, option: str | None) -> bool:
    return files("gnnbench.conf").joinpath(group, f"{option}.yaml").is_file()


def preset_file(*, _root_: DictConfig) -> str:
    """Which file of a folder in conf/on_own_data/ applies. In a defaults list, `_root_` has each group's option."""
    preset = _root_.get("preset") or "auto"
    if preset == "auto":
        experiment = _root_.get("experiment")
        follows_a_protocol = experiment != "none" and is_shipped("experiment", experiment)
        applies = is_own_data(_root_.get("dataset")) and not follows_a_protocol
    else:
        applies = preset == "own_data"
    return _root_.get("task", NO_FILE) if applies else NO_FILE


def epoch_cap(cap: int, fixed_length: int, *, _root_: DictConfig) -> int:
    """`trainer.epochs`: a high cap, unless the run has to reach its last epoch."""
    return fixed_length if _needs_last_epoch(_root_) else cap


def patience(epochs: int, *, _root_: DictConfig) -> int | None:
    """`trainer.patience`: none if the user has given the number of epochs, or the run has to reach its last."""
    has_our_cap = "gnnbench.epoch_cap" in str(_as_written(_root_, "trainer"))
    return epochs if has_our_cap and not _needs_last_epoch(_root_) else None


def _needs_last_epoch(config: DictConfig) -> bool:
    scheduler_follows_epochs = "trainer.epochs" in str(_as_written(config, "scheduler"))
    return scheduler_follows_epochs or config.trainer.select == "last"


def _as_written(config: DictConfig, name: str) -> object:
    """A section, with no interpolation resolved."""
    section = config.get(name)
    return OmegaConf.to_container(section) if OmegaConf.is_config(section) else section
