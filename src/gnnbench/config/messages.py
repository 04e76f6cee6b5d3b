"""Say in the user's terms what is wrong with a setting."""

import re
from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from gnnbench.errors import did_you_mean
from gnnbench.runs.settings import flatten
from gnnbench.tree import Tree


def explain(error: ValidationError, tree: Tree) -> str:
    """A sentence on the first key that failed."""
    failures = error.errors()
    key, value = _locate(failures[0]["loc"], tree)
    kind = failures[0]["type"]
    if kind == "missing":
        return f"{'.'.join(map(str, failures[0]['loc']))} needs a value."
    if kind == "extra_forbidden":
        return f"There is no setting {key}.{suggest_key(key, flatten(tree).keys() - {key})}"
    if kind == "value_error":
        return f"Cannot use {key}: {failures[0]['msg'].removeprefix('Value error, ')}."

    # A setting that may be of several types fails once for each.
    of_this_key = [failure["msg"] for failure in failures if _locate(failure["loc"], tree)[0] == key]
    allowed = " or ".join(dict.fromkeys(message.removeprefix("Input should be ") for message in of_this_key))
    allowed = "auto, cpu, cuda or cuda:N" if key == "device" else allowed.replace("None", "null")
    hint = did_you_mean(str(value), re.findall(r"'(\w+)'", allowed))
    return f"{key}={'null' if value is None else value} is not allowed: it must be {allowed}.{hint}"


def suggest_key(key: str, known: Iterable[str]) -> str:
    """As `did_you_mean`, except that the right name in the wrong section is likelier than a misspelling."""
    known = sorted(other for other in known if not other.endswith("_") or key.endswith("_"))  # such as _target_
    name = key.rpartition(".")[2]
    elsewhere = [other for other in known if other.endswith(f".{name}")]
    if elsewhere:
        return did_you_mean(key, elsewhere) or f" Did you mean '{elsewhere[0]}'?"
    return did_you_mean(key, known)


def _locate(location: Sequence[int | str], tree: Tree) -> tuple[str, object]:
    """The dotted key and its value. Pydantic's location goes on into lists, and into the members of a union."""
    path = []
    value: object = tree
    for step in location:
        if not isinstance(value, dict) or step not in value:
            break
        path.append(str(step))
        value = value[step]
    return ".".join(path), value
