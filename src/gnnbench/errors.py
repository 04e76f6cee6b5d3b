"""Failures that are reported in words, with no traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and the fix."""


class MissingSetting(UserError):
    """The config is sound so far, but a setting that has no default still needs a value."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest of `known`; empty if none is near."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
