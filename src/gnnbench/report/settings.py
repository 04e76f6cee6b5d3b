"""Which settings tell configs apart, and how to write them."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

GROUPS = ("dataset", "model", "experiment", "optimizer", "scheduler", "loader")

Settings = dict[str, Any]


def identity(settings: Settings) -> str:
    """Equal for equal settings, whether the user typed 0 or 0.0."""
    whole = {key: int(v) if isinstance(v, float) and v.is_integer() else v for key, v in settings.items()}
    return json.dumps(whole, sort_keys=True)


def differing(configs: Sequence[Settings]) -> tuple[list[str], list[str]]:
    """The keys that differ: those to show, and those that follow from the group choices among them."""
    keys = dict.fromkeys(key for config in configs for key in config)
    varying = [key for key in keys if any(config.get(key) != configs[0].get(key) for config in configs)]
    groups = [key for key in GROUPS if key in varying]
    choices = [repr([config.get(group) for group in groups]) for config in configs]

    def follows(key: str) -> bool:
        seen: dict[str, Any] = {}
        return all(seen.setdefault(c, s.get(key)) == s.get(key) for c, s in zip(choices, configs, strict=True))

    rest = [key for key in varying if key not in groups]
    implied = [key for key in rest if follows(key)]
    return groups + [key for key in rest if key not in implied], implied


def short_names(keys: Sequence[str]) -> list[str]:
    """`lr` for `optimizer.lr`, unless another key ends the same way."""
    ends = [key.rpartition(".")[2] for key in keys]
    counts = Counter(ends)
    return [printable(end if counts[end] == 1 else key) for key, end in zip(keys, ends, strict=True)]


def spell(value: Any, digits: int | None = None) -> str:
    """A value as it is typed on the command line, with floats cut to `digits` significant digits."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list):
        return f"[{','.join(spell(item, digits) for item in value)}]"
    if isinstance(value, float) and digits:
        return f"{value:.{digits}g}"
    return printable(json.dumps(value, ensure_ascii=False))


def spell_columns(keys: Sequence[str], configs: Sequence[Settings]) -> dict[str, list[str]]:
    """By key, each config's value, empty where it has none. Floats are cut short if rows stay distinct."""
    for digits in (4, None):
        columns = {key: [spell(c[key], digits) if key in c else "" for c in configs] for key in keys}
        if len(set(zip(*columns.values(), strict=True))) == len(configs):
            break
    return columns


def printable(text: str) -> str:
    """One line, with control characters written out so that none reaches a terminal or breaks a table."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
