"""A column of dates as features: a time, and its calendar parts."""

import numpy as np

from gnnbench.data.cycles import Cycle, as_datetimes, on_circle, place_in_cycle
from gnnbench.data.files.dates.date_formats import DAY
from gnnbench.data.files.dates.date_parsing import Dates, first_filled_cells, parse
from gnnbench.data.files.dates.recognition import read_dates
from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.errors import UserError

YEAR = 365.2425 * DAY  # the unit of the time: in days, one row a day would look like row numbers


def fit_dates(table: Table, column: int, request: Request, is_stated: bool) -> ColumnEncoding | None:
    """Return how to encode a column of dates, or None for any other. With `is_stated` it must hold dates."""
    dates = read_dates(table, column, request.settings.date_format, is_stated)
    if dates is None:
        if is_stated:
            raise _holds_no_dates(table, column, "is in dataset.dates")
        return None
    return ColumnEncoding(
        name=table.names[column],
        type="date",
        date_format=dates.date_format,
        origin=float(np.nanmin(dates.utc)),
        cycles=_varying_cycles(as_datetimes(dates.local[~np.isnan(dates.local)])),
    )


def read_seconds(table: Table, column: int, encoding: ColumnEncoding) -> np.ndarray:
    """Return float64 [R]: seconds since 1970, with NaN for gaps."""
    return _read_as_in_training(table, column, encoding).utc


def encode_dates(table: Table, column: int | None, encoding: ColumnEncoding) -> FeatureMatrix:
    """Return the features of a column of dates, or gaps of that width for None.

    The time is in years since the origin. A calendar part is a point on a circle, and a gap is the circle's centre.
    """
    name = encoding["name"]
    names = [name] + [f"{name}: {cycle}" for cycle in encoding["cycles"] for _ in ("sine", "cosine")]
    x = np.zeros((table.num_rows, len(names)), np.float32)
    x[:, 0] = np.nan
    if column is not None:
        dates = _read_as_in_training(table, column, encoding)
        x[:, 0] = (dates.utc - encoding["origin"]) / YEAR
        is_known = ~np.isnan(dates.local)
        times = as_datetimes(dates.local[is_known])
        for number, cycle in enumerate(encoding["cycles"]):
            x[is_known, 1 + 2 * number : 3 + 2 * number] = on_circle(place_in_cycle(times, cycle))
    is_time = np.arange(len(names)) == 0
    return FeatureMatrix(x, is_time, names)


def _varying_cycles(times: np.ndarray) -> list[Cycle]:
    cycles: list[Cycle] = ["month", "weekday", "hour"]
    are_whole_months = (times == times.astype("datetime64[M]")).all()
    if are_whole_months:
        cycles.remove("weekday")
    return [cycle for cycle in cycles if np.ptp(place_in_cycle(times, cycle)) > 0]


def _read_as_in_training(table: Table, column: int, encoding: ColumnEncoding) -> Dates:
    """A new file may have its dates in another form, as when a sheet takes the place of a CSV file."""
    dates = parse(table, column, encoding["date_format"])
    if not len(dates.unread_rows):
        return dates
    in_other_form = read_dates(table, column, encoding["date_format"], is_stated=True)
    if in_other_form is None:
        raise _holds_no_dates(table, column, "held dates in training")
    return in_other_form


def _holds_no_dates(table: Table, column: int, reason: str) -> UserError:
    cells = first_filled_cells(table, column)
    fault = f"cells like '{cells[0]}' are not dates in a known form" if cells else "it is empty"
    return UserError(
        f"{table.file}, column '{table.names[column]}', {reason}, but {fault}. "
        "Correct it, or give the form, as in \"dataset.date_format='%d/%m/%Y'\"."
    )
