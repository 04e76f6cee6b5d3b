"""What the words in headers and cells usually mean."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Sequence

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", "?"}
NUMBER_GAPS = GAPS | {"none", "-"}  # in a column of text these two are as likely to be values

IDS = ("id", "node_id", "nodeid", "node")
NAMES = ("name", "label", "title")
ENDS = (
    ("source", "target"),
    ("source", "destination"),
    ("source_id", "target_id"),
    ("from", "to"),
    ("from_id", "to_id"),
    ("src", "dst"),
    ("src_id", "dst_id"),
    ("node1", "node2"),
    ("node_1", "node_2"),
    ("id1", "id2"),
    ("id", "other_id"),  # as `predict` writes pairs
)
TIMES = ("date", "time", "datetime", "timestamp", "step", "day", "week", "month", "year")
HEADINGS = {*IDS, *NAMES, *TIMES, "weight", *(word for pair in ENDS for word in pair)}


def fold(name: str) -> str:
    """Return a column name without the case, spacing and form of accents that vary from save to save."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Return the names that any of the patterns fits, whatever their case. * stands for any text."""
    if not patterns:
        return []
    exact = set(map(fold, patterns))
    wildcards = [pattern for pattern in exact if "*" in pattern]

    def fits(name: str) -> bool:
        return name in exact or any(fnmatch.fnmatch(name, pattern) for pattern in wildcards)

    return [name for name in names if fits(fold(name))]


def is_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", text) is not None


def is_id_name(name: str) -> bool:
    """Return whether a column name is like `id`, `new_id`, `id_2` or `userId`."""
    pattern = r"(.*[_.-])?(id|uuid)[_.-]?\d*|nodeid|node"
    return bool(re.fullmatch(pattern, fold(name)) or re.search(r"[a-z]I[dD]$", name))


def lookalike_code(word: str, values: Iterable[str]) -> str | None:
    """Return a value that is a code of the same shape as `word`: EU for NA, or Cl for Na."""

    def shape(text: str) -> list[tuple[bool, bool]]:
        return [(letter.isupper(), letter.islower()) for letter in text]

    others = (value for value in values if len(value) == len(word) and value.lower() not in (*GAPS, "no", "ok"))
    return next((value for value in others if shape(value) == shape(word)), None)


def first_few(names: Sequence[str], most: int = 6) -> str:
    """Return the start of `names` as text for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name or "(unnamed)" for name in names[:most]) + more
