"""Text that stays text when a CSV file is opened in a spreadsheet."""

import re

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def guard_formula(cell: str) -> str:
    """Put an apostrophe before a cell that would run as a formula. Numbers such as -1 are left alone."""
    starts_like_formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    if starts_like_formula and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
