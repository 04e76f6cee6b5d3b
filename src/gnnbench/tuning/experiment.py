"""Write a job's overrides as an `experiment` file."""

from typing import Any

import yaml

from gnnbench.config.compose import GROUPS
from gnnbench.config.overrides import parse
from gnnbench.runs.settings import CIRCUMSTANCES


def experiment_file(config: dict[str, Any], comment: str) -> str:
    names = config["names"]
    values: dict[str, Any] = {}
    for override in map(parse, config["overrides"]):
        *sections, last = path = override.key_or_group.split(".")
        if override.key_or_group in GROUPS or path[0] in CIRCUMSTANCES or override.is_delete():
            continue
        source, target = config, values
        for section in sections:
            source, target = source.get(section, {}), target.setdefault(section, {})
        target[last] = source.get(last, override.value())  # from the config, where paths are absolute
    base = [names["experiment"]] if names["experiment"] not in (None, "best") else []
    groups = [{f"override /{group}": names[group]} for group in GROUPS if group not in ("experiment", "tune")]
    body = yaml.safe_dump({"defaults": [*base, "_self_", *groups], **values}, sort_keys=False)
    return f"# @package _global_\n# {comment}\n{body}"
