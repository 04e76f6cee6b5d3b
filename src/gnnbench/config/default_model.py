"""The model of a job that names none.

On the user's own data it is `model=auto`. If settings of a network are given, it is the task's usual network, which
conf/ chooses as it does on built-in data.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gnnbench.config.job import NETWORK_SECTIONS, JobConfig
from gnnbench.config.own_data import is_own_data
from gnnbench.models.settings import EnsembleSettings
from gnnbench.tasks.settings import TASKS

AUTO = "model=auto"
AUTO_KEYS = tuple(f"model.{name}" for name in EnsembleSettings.model_fields)
NETWORK_OPTIONS_OF_TASKS = (
    *("channels", "consistency", "dropout", "head", "pool", "stages"),
    *("pairwise", "hidden_share", "self_pairs"),
)


class DefaultModel(NamedTuple):
    is_auto: bool = False
    is_asked_for: bool = False  # one of auto's own settings is given
    network_keys: Sequence[str] = ()  # the given settings for whose sake the model is a network and not auto

    def overrides(self) -> list[str]:
        return [AUTO] if self.is_auto else []

    def noted_in(self, config: JobConfig) -> JobConfig:
        """The job remembers why it is a network, so that its log can say so."""
        if not self.network_keys:
            return config
        return config.changed(derived=config.derived | {"model": ", ".join(self.network_keys)})


def default_model(choices: Mapping[str, str | None], given: Collection[str]) -> DefaultModel:
    """`choices` has the option of each group, and `given` the groups and the keys that the user has set."""
    is_chosen = "model" in given or "model._target_" in given or choices.get("model") is None
    if is_chosen or not is_own_data(choices.get("dataset")) or choices.get("task") not in TASKS:
        return DefaultModel()
    if any(key in AUTO_KEYS for key in given):
        return DefaultModel(is_auto=True, is_asked_for=True)
    network_keys = [key for key in dict.fromkeys(given) if _calls_for_a_network(key)]
    return DefaultModel(is_auto=not network_keys, network_keys=network_keys)


def only_networks_read(key: str) -> bool:
    """For a group or a dotted key outside `model`."""
    section, *rest = key.split(".")
    if section == "task" and rest:
        return rest[0] in NETWORK_OPTIONS_OF_TASKS
    return section in (*NETWORK_SECTIONS, "preset")


def _calls_for_a_network(key: str) -> bool:
    may_hide_settings = key == "hydra.searchpath"  # only Hydra reads the files that it leads to
    return only_networks_read(key) or key.partition(".")[0] in ("model", "tune") or may_hide_settings
