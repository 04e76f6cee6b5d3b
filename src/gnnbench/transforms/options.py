"""Checks of the values that users give to a transform's options."""

import math

from gnnbench.errors import UserError


def check_number(option: str, value: float, low: float, high: float = math.inf, whole: bool = False) -> None:
    """Refuse a value outside `low` to `high`, both included. `option` is NAME.OPTION."""
    kinds = (int,) if whole else (int, float)
    if not (isinstance(value, kinds) and low <= value <= high and math.isfinite(value)):
        kind = "a whole number" if whole else "a number"
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise UserError(f"transform.{option} must be {kind} {span}, not {value!r}.")
