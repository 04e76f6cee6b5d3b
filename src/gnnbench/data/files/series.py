"""A table with a column for each node and a row for each time step."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from gnnbench.data.files.layout import Layout
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import read_table
from gnnbench.data.files.words import TIMES, is_number, some
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

DAYS = [
    form.replace("/", mark)
    for form in ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%d/%b/%Y", "%Y/%m")
    for mark in "/.- "
]
FORMATS = ["iso", *(day + time for day in DAYS for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p"))]


def open_series(options: Options) -> Table:
    def has_header(layout: Layout) -> bool:
        # Node ids may be numbers, but unlike readings they are whole and all different.
        first = [cell for cell in layout.rows[0] if cell]
        numbers = [cell for cell in first if is_number(cell)]
        readings = len(set(numbers)) < len(numbers) or not all(cell.isdigit() for cell in numbers)
        dated = not is_number(first[0]) and any(_parse([first[0]], form) for form in FORMATS)
        return "series" not in options.no_header and not readings and not dated

    return read_table(options.paths["series"], "dataset.series", has_header, empty_rows=True)


def read_series(table: Table, options: Options) -> tuple[np.ndarray, dict[str, Any]]:
    """Float32 [T, N] at even steps, with NaN for gaps; and the nodes and date format that were read."""
    saved = options.saved.get("series", {})
    ignored = table.match(options.ignore)
    time = table.get(*TIMES) if options.time is None else table.find(options.time, "time")[0]
    if time is None and (not table.names[0] or not table.holds_numbers(0)):
        time = 0
    others = [column for column in range(len(table.names)) if column != time and column not in ignored]
    columns = [column for column in others if table.names[column] and not _is_text(table, column)]
    if rest := [table.names[column] for column in sorted(set(others) - set(columns))]:
        log.info("%s: left out (no name, or no numbers): %s", table.name, some(rest))
    if not columns:
        raise UserError(f"{table.file} (dataset.series) needs a column for each node.")
    ids = [table.names[c] if table.has_header else str(i) for i, c in enumerate(columns)]
    if saved:
        position = dict(zip(ids, columns, strict=True))
        if odd := sorted(set(ids) ^ set(saved["nodes"])):
            raise UserError(f"{table.file} and the series that the model was trained on differ in {some(odd)}.")
        ids, columns = saved["nodes"], [position[id] for id in saved["nodes"]]
    advice = " If the column is no node, name it in dataset.time or dataset.ignore."
    values = np.stack([table.numbers(column, advice) for column in columns], axis=1)
    filled = ~np.isnan(values).all(axis=1)
    if not filled.any():
        raise UserError(f"{table.file} (dataset.series) has no readings.")
    log.info("%s: a series for each of %d nodes: %s", table.name, len(ids), some(ids))
    if time is None or time in ignored:
        log.info("%s: no dates (dataset.time), so the rows are taken as even steps in order", table.name)
        return values[: np.flatnonzero(filled)[-1] + 1], {"nodes": ids, "date_format": None}
    cells = table.text(time)
    rows = np.flatnonzero(filled | (cells != ""))
    ticks, form = _ticks(table, time, rows, options.date_format, saved.get("date_format"))
    steps = _steps(table, time, rows, ticks)
    past = steps <= steps[filled[rows]].max()  # dates that wait for their readings are the ones to forecast
    rows, steps = rows[past], steps[past]
    series = np.full((steps.max() + 1, len(ids)), np.nan, np.float32)
    series[steps] = values[rows]
    first, last, missing = cells[rows[steps.argmin()]], cells[rows[steps.argmax()]], len(series) - filled.sum()
    log.info("%s: %d steps from %s to %s, %d of them missing", table.name, len(series), first, last, missing)
    return series, {"nodes": ids, "date_format": form}


def _is_text(table: Table, column: int) -> bool:
    return not table.holds_numbers(column) and bool(np.isnan(table.try_numbers(column)[0]).all())


def _parse(cells: list[str], form: str) -> list[datetime]:
    """The dates up to the first cell that is not in this form."""
    parse: Callable[[str], datetime]
    parse = datetime.fromisoformat if form == "iso" else lambda cell: datetime.strptime(cell, form)
    dates = []
    for cell in cells:
        try:
            dates.append(parse(cell))
        except ValueError:
            break
    return dates


def _ticks(
    table: Table, column: int, rows: np.ndarray, given: str | None, saved: str | None
) -> tuple[np.ndarray, str | None]:
    """Int64 [R]: times in some even unit; and the format of the dates."""
    cells = table.text(column)[rows].tolist()
    readings = {form: _parse(cells, form) for form in ([given] if given else FORMATS)}
    whole = {form: dates for form, dates in readings.items() if len(dates) == len(cells)}
    if not given and "iso" not in whole and all(map(is_number, cells)):
        return np.array([round(float(cell.replace(",", ".")) * 1e6) for cell in cells]), None
    if not whole:
        at = max(map(len, readings.values()))
        raise UserError(
            f"{table.at(column, rows[at])}: '{cells[at]}' is not a date in a known form. Correct it, or "
            "give the form, as in dataset.date_format='%d/%m/%Y'."
        )
    form = saved if saved and saved in whole else next(iter(whole))
    dates = whole[form]
    if form != saved and (rivals := [other for other in whole if whole[other] != dates]):
        raise UserError(
            f"{table.at(column, rows[0])}: dates like '{cells[0]}' could be day first or month first. "
            f"Give dataset.date_format='{form}' or dataset.date_format='{rivals[0]}'."
        )
    # Months and days differ in length, so they are counted on the calendar.
    if len({date.time() for date in dates}) == 1:
        if len({date.day for date in dates}) == 1 or all((d + timedelta(1)).day == 1 for d in dates):
            return np.array([12 * date.year + date.month for date in dates]), form
        return np.array([date.toordinal() for date in dates]), form
    return np.array([round(d.replace(tzinfo=d.tzinfo or UTC).timestamp() * 1000) for d in dates]), form


def _steps(table: Table, column: int, rows: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """Int64 [R]: each row's place on a grid whose step is the commonest one."""
    order = np.argsort(ticks, kind="stable")
    gaps = np.diff(ticks[order])
    lengths, counts = np.unique(gaps[gaps > 0], return_counts=True)
    step = lengths[counts.argmax()] if len(lengths) else 1
    faults = {
        "occurs twice": gaps == 0,
        "is not a whole number of steps after the time before it": gaps % step != 0,
        "comes after a gap that is far longer than the series": gaps // step > 10 * len(rows),
    }
    for fault, where in faults.items():
        if where.any():
            row = rows[order[where.argmax() + 1]]
            raise UserError(
                f"{table.at(column, row)}: '{table.cell(column, row)}' {fault}. Correct it, or take the "
                f"rows as even steps with dataset.ignore=[{table.names[column] or column}]."
            )
    return (ticks - ticks.min()) // step
