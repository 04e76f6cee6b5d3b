"""The times of a series as jobs of format 1 read them, with gaps for weekends and 202401 as a plain number.

Those jobs resume and predict only on the very same steps, so nothing here may be improved.
"""

from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.series.frequencies import UnevenTime, commonest_step, even_steps
from gnnbench.data.files.series.times import Steps, time_error
from gnnbench.data.files.words import is_number
from gnnbench.errors import UserError

DAY_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%d/%b/%Y", "%Y/%m")
DAY_SEPARATORS = "/.- "
CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p")
DATE_FORMATS = ["iso"] + [
    day.replace("/", separator) + clock for day, separator, clock in product(DAY_FORMATS, DAY_SEPARATORS, CLOCK_FORMATS)
]
TICKS_PER_UNIT = 1e6  # of times that are plain numbers, which may have decimals
TICKS_PER_SECOND = 1000
TIME_NAMES = ("date", "time", "datetime", "timestamp", "step", "day", "week", "month", "year")


def is_date(cell: str) -> bool:
    return any(_parse([cell], date_format) for date_format in DATE_FORMATS)


def time_column(table: Table, settings: FileSettings) -> int | None:
    """Return the column that is named, or that has a usual name, or the first if it cannot be a node's."""
    if settings.time is not None:
        return table.find(settings.time, "time")[0]
    usual = table.get(*TIME_NAMES)
    if usual is not None:
        return usual
    first_may_be_node = table.names[0] != "" and table.holds_numbers(0)
    return None if first_may_be_node else 0


def read_steps(table: Table, column: int, rows: np.ndarray, request: Request) -> Steps:
    saved = request.saved.get("series")
    saved_format = saved["date_format"] if saved else None
    ticks, date_format = _read_ticks(table, column, rows, request.settings.date_format, saved_format)
    distinct, first_rows, inverse = np.unique(ticks, return_index=True, return_inverse=True)
    try:
        return Steps(even_steps(distinct, commonest_step(distinct))[inverse], date_format=date_format)
    except UnevenTime as error:
        raise time_error(table, column, rows[first_rows[error.position]], error.fault) from None


def _read_ticks(
    table: Table, column: int, rows: np.ndarray, given_format: str | None, saved_format: str | None
) -> tuple[np.ndarray, str | None]:
    """Return the times in `rows` as whole numbers of some even unit, and the format of the dates."""
    cells = table.text(column)[rows].tolist()
    candidates = [given_format] if given_format else DATE_FORMATS
    attempts = {candidate: _parse(cells, candidate) for candidate in candidates}
    fitting = {candidate: dates for candidate, dates in attempts.items() if len(dates) == len(cells)}
    if not given_format and "iso" not in fitting and all(map(is_number, cells)):
        return np.array([round(float(cell.replace(",", ".")) * TICKS_PER_UNIT) for cell in cells]), None
    if not fitting:
        first_bad = max(map(len, attempts.values()))
        raise UserError(
            f"{table.at(column, rows[first_bad])}: '{cells[first_bad]}' is not a date in a known form. Correct it, or "
            "give the form, as in dataset.date_format='%d/%m/%Y'."
        )
    if saved_format and saved_format in fitting:
        return _ticks_of_dates(fitting[saved_format]), saved_format
    date_format, dates = next(iter(fitting.items()))
    rivals = [candidate for candidate in fitting if fitting[candidate] != dates]
    if rivals:
        raise UserError(
            f"{table.at(column, rows[0])}: dates like '{cells[0]}' could be day first or month first. "
            f"Give dataset.date_format='{date_format}' or dataset.date_format='{rivals[0]}'."
        )
    return _ticks_of_dates(dates), date_format


def _parse(cells: list[str], date_format: str) -> list[datetime]:
    """Return the dates up to the first cell that is not in this format."""
    dates = []
    for cell in cells:
        try:
            date = datetime.fromisoformat(cell) if date_format == "iso" else datetime.strptime(cell, date_format)
        except ValueError:
            break
        dates.append(date)
    return dates


def _ticks_of_dates(dates: list[datetime]) -> np.ndarray:
    """Count months, days or milliseconds. Months and days differ in length, so they are counted on the calendar."""
    share_time_of_day = len({date.time() for date in dates}) == 1
    if not share_time_of_day:
        seconds = [date.replace(tzinfo=date.tzinfo or UTC).timestamp() for date in dates]
        return np.array([round(second * TICKS_PER_SECOND) for second in seconds])
    share_day_of_month = len({date.day for date in dates}) == 1
    if share_day_of_month or all(map(_is_end_of_month, dates)):
        return np.array([12 * date.year + date.month for date in dates])
    return np.array([date.toordinal() for date in dates])


def _is_end_of_month(date: datetime) -> bool:
    return (date + timedelta(days=1)).day == 1
