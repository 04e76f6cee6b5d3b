"""The column of `dataset.time`, outside forecasts: when each node or edge came to be."""

import logging

import numpy as np

from gnnbench.data.files.dates.recognition import read_dates
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

FINE_STEPS = 1000  # to each unit, where times have fractions


def time_column(table: Table | None, request: Request) -> int | None:
    """Find the column, and keep it from any other role."""
    if table is None or not request.has_events:
        return None
    matches = table.match([str(request.settings.time)])
    column = next((column for column in matches if column not in table.used), None)
    if column is not None:
        table.used.add(column)
    return column


def read_times(table: Table, column: int, request: Request) -> np.ndarray:
    """Return float64 [R]: numbers as they are, and dates as seconds since 1970."""
    times = table.array(f"coalesce(try_cast(c{column} AS DOUBLE), 'NaN'::DOUBLE)")
    if np.isnan(times).any():
        is_blank = table.text(column) == ""
        if is_blank.any():
            raise UserError(f"{table.at(column, int(is_blank.argmax()))} has no time. Fill it in, or delete the row.")
        dates = read_dates(table, column, request.settings.date_format, is_stated=True)
        times = times if dates is None else dates.utc
    if not np.isfinite(times).all():
        row = int(np.isfinite(times).argmin())
        raise UserError(
            f"{table.at(column, row)}: '{table.cell(column, row)}' is no number, and no date in a known form. "
            "Correct it, or give the form, as in \"dataset.date_format='%d/%m/%Y'\"."
        )
    log.info("%s: the times are in '%s'", table.name, table.names[column])
    return times


def in_steps(times: list[np.ndarray | None], encoding: Encoding, request: Request) -> list[np.ndarray | None]:
    """The times of all the tables as int64, in one unit. `encoding` gets the number of steps to the user's own."""
    known = [own for own in times if own is not None]
    if not known:
        if request.has_events:
            raise UserError(f"No table of nodes or edges has a free column '{request.settings.time}' (dataset.time).")
        return times
    are_whole = all((own % 1 == 0).all() for own in known)
    steps = 1 if are_whole else FINE_STEPS
    encoding["time_steps"] = steps
    return [None if own is None else np.rint(own * steps).astype(np.int64) for own in times]
