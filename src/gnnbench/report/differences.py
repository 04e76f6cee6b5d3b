"""Which settings tell the configs of one table apart."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gnnbench.report.spelling import spell

FlatConfig = dict[str, object]  # {"model": "gat", "optimizer.lr": 0.01, ...}

GROUPS = ("dataset", "model", "experiment", "optimizer", "scheduler", "loader", "loss")  # one choice sets many keys
RELEASE = "release"  # the key that holds the version of gnnbench
SHORT_DIGITS = 4


class DifferingKeys(NamedTuple):
    shown: list[str]  # each needs a column
    implied: list[str]  # these differ only along with a group choice or the release


def identity(config: FlatConfig) -> str:
    """Return text that is equal for equal configs, whether the user typed 0 or 0.0."""
    canonical = dict(config)
    for key, value in config.items():
        if isinstance(value, float) and value.is_integer():
            canonical[key] = int(value)
    return json.dumps(canonical, sort_keys=True)


def differing_keys(configs: Sequence[FlatConfig]) -> DifferingKeys:
    """Find the keys whose values differ between `configs`, and decide which of them need a column."""
    all_keys = dict.fromkeys(key for config in configs for key in config)
    varying = [key for key in all_keys if _varies(key, configs)]
    groups = [key for key in GROUPS if key in varying and _varies(key, _of_releases_with(key, configs))]
    shown = list(groups)
    implied = []
    for key in varying:
        if key in groups:
            continue
        if _follows_from(groups, key, _of_releases_with(key, configs)):
            implied.append(key)
        else:
            shown.append(key)
    return DifferingKeys(shown, implied)


def _varies(key: str, configs: Sequence[FlatConfig]) -> bool:
    return any(config.get(key) != configs[0].get(key) for config in configs)


def _of_releases_with(key: str, configs: Sequence[FlatConfig]) -> list[FlatConfig]:
    """Leave out the configs of any release that never has `key`: the release itself tells those from the others."""
    releases = {config.get(RELEASE) for config in configs if key in config}
    return [config for config in configs if config.get(RELEASE) in releases]


def _follows_from(groups: list[str], key: str, configs: Sequence[FlatConfig]) -> bool:
    """Say whether configs that make the same choices in `groups` always have the same value of `key`."""
    value_by_choices: dict[str, object] = {}
    for config in configs:
        choices = repr([config.get(group) for group in groups])
        first_value = value_by_choices.setdefault(choices, config.get(key))
        if config.get(key) != first_value:
            return False
    return True


def setting_columns(keys: Sequence[str], configs: Sequence[FlatConfig]) -> dict[str, list[str]]:
    """Write each config's value of each key. Floats are cut short, unless two rows would then look the same."""
    short = {key: _column(key, configs, SHORT_DIGITS) for key in keys}
    distinct_rows = set(zip(*short.values(), strict=True))
    if len(distinct_rows) == len(configs):
        return short
    return {key: _column(key, configs, digits=None) for key in keys}


def _column(key: str, configs: Sequence[FlatConfig], digits: int | None) -> list[str]:
    return [spell(config[key], digits) if key in config else "" for config in configs]
