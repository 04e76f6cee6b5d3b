"""Where a table holds the times of a series: in a column, in several, or in its header."""

import logging
from typing import NamedTuple

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.dates.date_formats import COUNTS, sounds_like_dates
from gnnbench.data.files.dates.date_parsing import first_filled_cells
from gnnbench.data.files.dates.recognition import is_date_text, possible_readings
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import TIMES, is_number

log = logging.getLogger(__name__)

COLUMNS_SEARCHED = 12  # for dates under a header that does not announce them
# Columns that together give the time, and how to join their cells.
TIMES_IN_PARTS = {
    ("year", "month", "day", "hour"): "{}-{}-{} {}",
    ("year", "month", "day"): "{}-{}-{}",
    ("year", "month"): "{}-{}",
    ("year", "quarter"): "{}-Q{}",
    ("year", "week"): "{}-W{}",
    ("date", "time"): "{} {}",
    ("date", "hour"): "{} {}",
}


class TimeColumn(NamedTuple):
    table: Table  # the user's, or one made from several of its columns or from its header
    column: int
    sources: tuple[int, ...]  # the user's columns that it stands for


def find_times(table: Table, settings: FileSettings) -> TimeColumn | None:
    """Return the column that is named, or has a usual name, or holds dates, or the first if it cannot be a node's."""
    if settings.time is None:
        joined = _joined_parts(table, settings)
        if joined is not None:
            return joined
    column = _time_column(table, settings)
    return None if column is None else TimeColumn(table, column, (column,))


def dates_in_header(table: Table, settings: FileSettings, ignored: set[int]) -> list[int] | None:
    """Return the columns that are headed by a date, if the table has a row for each node."""
    if not table.has_header or settings.time is not None or table.get(*TIMES) is not None:
        return None
    columns = [column for column, name in enumerate(table.names) if is_date_text(name)]
    if len(columns) < 2:
        # Years and yyyymm are numbers, as the ids of nodes may be. The first column must then hold no times.
        columns = [column for column, name in enumerate(table.names) if is_number(name)]
        if len(columns) < 2 or 0 in columns or not _holds_names(table, 0):
            return None
    columns = [column for column in columns if column not in ignored]
    if len(columns) < len(table.names) / 2:
        return None
    header = Table.of(table.file, {"header": [table.names[column] for column in columns]})
    return columns if possible_readings(header, 0, settings.date_format, is_stated=True) else None


def _holds_names(table: Table, column: int) -> bool:
    return not any(is_number(cell) or is_date_text(cell) for cell in first_filled_cells(table, column))


def _time_column(table: Table, settings: FileSettings) -> int | None:
    if settings.time is not None:
        return table.find(settings.time, "time")[0]
    usual = table.get(*TIMES, "period", "quarter")
    if usual is not None:
        return usual
    ignored = table.match(settings.ignored_columns)
    for column, name in enumerate(table.names):
        is_searched = column < COLUMNS_SEARCHED or column == len(table.names) - 1 or sounds_like_dates(name)
        if is_searched and column not in ignored and _holds_dates(table, column, settings):
            return column
    first_may_be_node = table.names[0] != "" and table.holds_numbers(0)
    return None if first_may_be_node else 0


def _holds_dates(table: Table, column: int, settings: FileSettings) -> bool:
    """Numbers under any other header are readings, unless they come first and rise as 202401, 202402, ... do."""
    if table.has_header and possible_readings(table, column, settings.date_format, is_stated=False):
        return True
    cells = first_filled_cells(table, column)
    if not all(map(is_number, cells)):
        return not table.has_header and all(map(is_date_text, cells))
    if column > 0 or len(set(cells)) < 2 or min(map(len, cells)) < len("yyyymm"):
        return False
    readings = possible_readings(table, column, settings.date_format, is_stated=True)
    if not readings or readings[0].date_format in COUNTS:
        return False
    seconds = readings[0].local
    return bool((np.diff(seconds[~np.isnan(seconds)]) >= 0).all())


def _joined_parts(table: Table, settings: FileSettings) -> TimeColumn | None:
    ignored = table.match(settings.ignored_columns)
    for names, pattern in TIMES_IN_PARTS.items():
        columns = [column for column in table.match(names) if column not in ignored]
        if len(columns) < len(names):
            continue
        rows = zip(*(table.text(column).tolist() for column in columns), strict=True)
        cells = [pattern.format(*parts).replace("QQ", "Q") if any(parts) else "" for parts in rows]
        header = " and ".join(table.names[column] for column in columns)
        joined = Table.of(table.file, {header: cells})
        if possible_readings(joined, 0, settings.date_format, is_stated=True):
            log.info("%s: the times are in %s together", table.name, header)
            return TimeColumn(joined, 0, tuple(columns))
    return None
