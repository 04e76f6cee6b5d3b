"""The one reader of dates, for series and for features: whether a column holds dates, and in which format."""

import re

import duckdb
import numpy as np

from gnnbench.data.files.dates import date_formats
from gnnbench.data.files.dates.date_formats import COUNTS, DAY
from gnnbench.data.files.dates.date_parsing import Dates, count_dates, first_filled_cells, parse, spread_cells
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import is_number
from gnnbench.errors import UserError

MONTH_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
MAY_BE_DATE = re.compile(rf"\d[-/. ]\d|\d[-/. ]?[qwmt年]\d|({MONTH_NAMES})[a-z]*[-/., ]*\d", re.IGNORECASE)
LONGEST_DATE = 64  # characters
NUMBER_YEARS = (1600, 2200)  # outside these, a number such as 123401 is no month


def read_dates(table: Table, column: int, given_format: str | None, is_stated: bool) -> Dates | None:
    """Return a column's dates, or None if it holds none. Where it can be read in two ways, ask."""
    readings = possible_readings(table, column, given_format, is_stated)
    if len(readings) > 1:
        raise ambiguity(table, column, readings)
    return readings[0] if readings else None


def possible_readings(table: Table, column: int, given_format: str | None, is_stated: bool) -> list[Dates]:
    """Return each different way to read all of a column as dates. A few cells suffice to find that there is none.

    `given_format` is used if it fits, and otherwise says only whether the day comes first.
    `is_stated` says that the column holds times, whatever its header.
    """
    cells = first_filled_cells(table, column)
    if not cells:
        return []
    header = table.names[column] if table.has_header else ""
    expects_dates = is_stated or date_formats.sounds_like_dates(header)
    numbers = [cell for cell in cells if is_number(cell)]
    holds_numbers = len(numbers) > len(cells) / 2

    may_be_in_given_format = expects_dates or not holds_numbers
    if given_format and may_be_in_given_format and _fits_sample(table, cells, given_format, is_stated):
        return _complete(table, column, [parse(table, column, given_format)])
    if holds_numbers:
        formats = date_formats.number_formats(numbers[0], header, is_stated)
        return _number_readings(table, column, _best_formats(table, cells, formats))

    datelike = [cell for cell in cells if is_date_text(cell)]
    if len(datelike) <= len(cells) / 2:
        return []
    formats = date_formats.text_formats("".join(datelike), header, expects_dates)
    formats = _best_formats(table, cells, formats)
    if len(formats) > 1:  # sorted dates start with days that could be months
        formats = _best_formats(table, spread_cells(table, column), formats) or formats
    readings = [parse(table, column, date_format) for date_format in formats]
    if not expects_dates:  # codes of which only the first few look like dates
        readings = [dates for dates in readings if len(dates.unread_rows) < np.isfinite(dates.local).sum()]
    readings = _complete(table, column, readings)
    readings = [dates for dates in readings if dates.date_format not in date_formats.BARE_WEEKS] or readings
    return _in_given_order(readings, given_format)


def is_date_text(cell: str) -> bool:
    """Return whether a cell is no number and may be a date. It is a quick look, which most other text fails."""
    return len(cell) <= LONGEST_DATE and MAY_BE_DATE.search(cell) is not None and not is_number(cell)


def ambiguity(table: Table, column: int, readings: list[Dates]) -> UserError:
    row = int(np.argmax(np.isfinite(readings[0].local) & (readings[0].local != readings[1].local)))
    options = " or ".join(f"\"dataset.date_format='{dates.date_format}'\"" for dates in readings)
    are_days = all(dates.date_format.startswith(("%d", "%m")) for dates in readings)
    doubt = "could be day first or month first" if are_days else "can be read in several ways"
    return UserError(f"{table.at(column, row)}: dates like '{table.cell(column, row)}' {doubt}. Give {options}.")


def not_a_date(table: Table, column: int, row: int, date_format: str | None = None) -> UserError:
    form = f"the form {date_format}" if date_format else "a known form"
    return UserError(
        f"{table.at(column, row)}: '{table.cell(column, row)}' is not a date in {form}. Correct it, or give "
        f"the form, as in \"dataset.date_format='%d/%m/%Y'\", or use dataset.ignore=[{table.names[column] or column}]."
    )


def _complete(table: Table, column: int, readings: list[Dates]) -> list[Dates]:
    """Return those that read every cell, less repeats. If none does, name a cell that the best one fails on."""
    if not readings:
        return []
    best = min(readings, key=lambda dates: len(dates.unread_rows))
    if len(best.unread_rows):
        raise not_a_date(table, column, best.unread_rows[0], best.date_format)
    different: list[Dates] = []
    for dates in readings:
        is_repeat = any(np.array_equal(dates.local, other.local, equal_nan=True) for other in different)
        if not len(dates.unread_rows) and not is_repeat:
            different.append(dates)
    return different


def _number_readings(table: Table, column: int, formats: list[str]) -> list[Dates]:
    """Numbers are dates only if all of them are likely ones. The first format that fits wins."""
    readings = [parse(table, column, date_format) for date_format in formats]
    readings = [dates for dates in readings if not len(dates.unread_rows) and _are_likely(dates)]
    may_be_quarters = any(dates.date_format == "%Y.%q" for dates in readings)
    return _complete(table, column, readings if may_be_quarters else readings[:1])


def _are_likely(dates: Dates) -> bool:
    if dates.date_format in COUNTS:
        count = COUNTS[dates.date_format]
        first, last = (count.epoch + count.unit * number for number in count.usual_range)
    else:
        first, last = ((year - 1970) * 365.25 * DAY for year in NUMBER_YEARS)
    return bool(first <= np.nanmin(dates.local) and np.nanmax(dates.local) <= last)


def _in_given_order(readings: list[Dates], given_format: str | None) -> list[Dates]:
    is_day_first = date_formats.is_day_first(given_format or "")
    if is_day_first is None:
        return readings
    return [dates for dates in readings if date_formats.is_day_first(dates.date_format) == is_day_first] or readings


def _fits_sample(table: Table, cells: list[str], date_format: str, is_stated: bool) -> bool:
    if date_format in COUNTS and not is_stated:  # any number can be read as a count
        return any(date_formats.is_in_usual_range(cell, COUNTS[date_format]) for cell in cells)
    try:
        return bool(_best_formats(table, cells, [date_format]))
    except duckdb.Error as error:
        raise UserError(f"dataset.date_format='{date_format}' is no format. {str(error).splitlines()[0]}") from None


def _best_formats(table: Table, cells: list[str], formats: list[str]) -> list[str]:
    """Return the formats that read the most of `cells`, if that is more than half of them."""
    if not formats:
        return []
    counts = count_dates(table, cells, formats)
    needed = max(*counts, len(cells) // 2 + 1)
    return [date_format for date_format, count in zip(formats, counts, strict=True) if count == needed]
