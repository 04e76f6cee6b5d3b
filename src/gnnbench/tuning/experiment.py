"""Write a job's overrides as an `experiment` file."""

import yaml

from gnnbench.config.compose import GROUPS
from gnnbench.config.job import JobConfig
from gnnbench.config.overrides import key_of, parse
from gnnbench.config.own_data import is_shipped
from gnnbench.runs.settings import CIRCUMSTANCES, flatten
from gnnbench.tree import Tree


def experiment_file(config: JobConfig, comment: str) -> str:
    names = config.names.model_dump()
    base = [] if names["experiment"] in (None, "best") else [names["experiment"]]
    choices = {group: names[group] for group in GROUPS if names[group] and group not in ("experiment", "tune")}
    if preset := _preset(config):
        choices["preset"] = preset
    defaults = [*base, "_self_", *({f"override /{group}": option} for group, option in choices.items())]
    body = yaml.safe_dump({"defaults": defaults, **_typed_values(config)}, sort_keys=False)
    return f"# @package _global_\n# {comment}\n{body}"


def _preset(config: JobConfig) -> str | None:
    """A shipped experiment implies `preset=published`, but not from inside another experiment."""
    typed = [str(parse(argument).value()) for argument in config.overrides if key_of(argument) == "preset"]
    if typed:
        return typed[-1]
    return "published" if config.own_data and is_shipped("experiment", config.names.experiment) else None


def _typed_values(config: JobConfig) -> Tree:
    resolved = flatten(config.as_tree())  # where paths are absolute
    values: Tree = {}
    for override in map(parse, config.overrides):
        key = override.key_or_group
        if key in (*GROUPS, "preset") or key.partition(".")[0] in CIRCUMSTANCES or override.is_delete():
            continue
        *sections, name = key.split(".")
        section = values
        for step in sections:
            section = section.setdefault(step, {})
        section[name] = resolved.get(key, override.value())
    return values
