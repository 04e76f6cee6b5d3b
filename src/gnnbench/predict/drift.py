"""Name the columns of new data that have left their training range, as after a change of unit."""

import logging
from collections.abc import Collection, Iterator

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features
from gnnbench.data.files.words import first_few
from gnnbench.tasks.columns import column_name
from gnnbench.tasks.ranges import Ranges, feature_arrays, ranges_of, read_ranges
from gnnbench.tree import Tree

log = logging.getLogger(__name__)

FAR = 100  # times the largest value in training: no mere new maximum, even in a heavy tail
SMALL_FACTOR = 1.5  # miles for kilometres; it counts only if the values are also unusual ones
LARGE_FACTOR = 8  # a little under a decimal place
MIN_VALUES = 5  # to say where most of a column lies
MIN_VALUES_FOR_FACTOR = 50  # to trust the median of a heavy-tailed column
NEARLY_ALL = 0.95
TOO_UNLIKELY = 1e-3
MAX_WARNINGS = 10


def warn_of_drift(data: Dataset, stored: Tree, unused: Collection[str], new_rows: dict[str, Features]) -> None:
    """`stored` is from `stored_ranges`. `new_rows` has, by array, the rows that training did not have.

    Those are also judged apart, because a few rows in another unit hardly move the whole column.
    """
    dates = set(_date_columns(data.encoding))
    warnings: dict[str, str] = {}
    for array in feature_arrays(data):
        of_array = stored.get(array.name)
        if of_array is None or of_array["width"] != array.values.shape[1]:
            continue
        columns = np.array(of_array["columns"])
        names = [column_name(array.column_names, array.name, column) for column in columns]
        is_date = np.array([name in dates for name in names])
        then = read_ranges(of_array)
        for values, only_new in ((array.values, False), (new_rows.get(array.name), True)):
            if values is None or not values.shape[0]:
                continue
            now = ranges_of(values, columns)
            is_empty = _has_emptied(then, now, values.shape[0])
            # Dates move on, and a week has other calendar parts than a year.
            has_moved = _is_far(then, now) | (~is_date & _has_other_unit(then, now, only_new))
            for k in np.flatnonzero(is_empty | has_moved).tolist():
                found = f"{now.gaps[k]:.0%} gaps" if is_empty[k] else _span(now, k)
                where = "in the new rows" if only_new else "now"
                if names[k] not in unused:
                    warnings.setdefault(names[k], f"{_span(then, k)} in training, and {found} {where}")
    for name, change in list(warnings.items())[:MAX_WARNINGS]:
        log.warning("Warning: '%s' has left its training range: %s. Check it before using the results.", name, change)
    if len(warnings) > MAX_WARNINGS:
        log.warning("So have these: %s", first_few(list(warnings)[MAX_WARNINGS:]))


def _has_emptied(then: Ranges, now: Ranges, num_rows: int) -> ndarray:
    was_mostly_filled = then.gaps < 0.5
    chance_of_only_gaps = then.gaps**num_rows
    is_surely_empty = (now.gaps == 1) & (chance_of_only_gaps < TOO_UNLIKELY)
    return (num_rows >= MIN_VALUES) & (is_surely_empty | (was_mostly_filled & (now.gaps >= NEARLY_ALL)))


def _is_far(then: Ranges, now: Ranges) -> ndarray:
    largest_then = np.maximum(abs(then.least), abs(then.most))
    largest_now = np.maximum(abs(now.least), abs(now.most))
    return (largest_then > 0) & (largest_now > FAR * largest_then)


def _has_other_unit(then: Ranges, now: Ranges, only_new: bool) -> ndarray:
    """A unit changes the size of the values and their spread alike. A count of days that goes on does not."""
    with np.errstate(divide="ignore", invalid="ignore"):
        size = now.size / then.size
        spread = (now.high - now.low) / (then.high - then.low)
        factor = np.maximum(np.fmin(size, spread), 1 / np.fmax(size, spread))
        size_factor = np.maximum(size, 1 / size)
    count = np.minimum(then.num_values, now.num_values)

    width = then.most - then.least
    is_clear_of_range = (now.median > then.most + width) | (now.median < then.least - width)
    has_other_sign = now.median * then.median < 0
    is_shifted = is_clear_of_range & (width > 0) & ((size_factor >= SMALL_FACTOR) | has_other_sign)

    # New rows may well differ from old ones, as new accounts have few views. So they must leave the whole range.
    low, high = (then.least, then.most) if only_new else (then.low, then.high)
    is_unusual = (now.median < low) | (now.median > high)
    is_rescaled = is_unusual & (factor >= SMALL_FACTOR)
    if not only_new:
        is_rescaled |= (factor >= LARGE_FACTOR) & (count >= MIN_VALUES_FOR_FACTOR)
    return (count >= MIN_VALUES) & (is_shifted | is_rescaled)


def _span(ranges: Ranges, k: int) -> str:
    return f"{ranges.least[k]:.6g} to {ranges.most[k]:.6g}"


def _date_columns(encoding: object) -> Iterator[str]:
    """The names of the dates, wherever in the encoding they are."""
    if isinstance(encoding, dict) and encoding.get("type") == "date":
        yield encoding["name"]
    elif isinstance(encoding, dict | list):
        for part in encoding.values() if isinstance(encoding, dict) else encoding:
            yield from _date_columns(part)
