"""How settings and users' text are written in a report."""

import json
from collections import Counter
from collections.abc import Sequence


def short_names(keys: Sequence[str]) -> list[str]:
    """Return the last part of each key, such as `lr` for `optimizer.lr`, unless another key ends the same way."""
    endings = [key.rpartition(".")[2] for key in keys]
    uses = Counter(endings)
    names = []
    for key, ending in zip(keys, endings, strict=True):
        names.append(printable(ending if uses[ending] == 1 else key))
    return names


def spell(value: object, digits: int | None = None) -> str:
    """Write a value as it is typed on the command line, with floats cut to `digits` significant digits."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list):
        items = ",".join(spell(item, digits) for item in value)
        return f"[{items}]"
    if isinstance(value, float) and digits:
        return f"{value:.{digits}g}"
    return printable(json.dumps(value, ensure_ascii=False))


def printable(text: str) -> str:
    """Write out line breaks and other control characters, so that none reaches a terminal or breaks a table."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char).strip("'") for char in text)
