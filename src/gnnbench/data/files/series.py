"""A table with a column for each node and a row for each time step."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.encoding import SeriesEncoding
from gnnbench.data.files.layout import Layout
from gnnbench.data.files.request import Request
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import open_table
from gnnbench.data.files.times import is_date, read_ticks, steps_of_ticks
from gnnbench.data.files.words import TIMES, first_few, is_number
from gnnbench.data.settings import FileSettings
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Series:
    table: Table
    values: np.ndarray  # float32 [T, N] at even steps, with NaN for gaps
    encoding: SeriesEncoding

    def added_to(self, data: Dataset) -> Dataset:
        """Nodes that only the edges name come last, and have only gaps."""
        num_added_nodes = data.num_nodes - self.values.shape[1]
        return replace(data, series=np.pad(self.values, ((0, 0), (0, num_added_nodes)), constant_values=np.nan))


def read_series(request: Request) -> Series:
    table = _open_series(request)
    return Series(table, *_read_series(table, request))


def _open_series(request: Request) -> Table:
    settings = request.settings

    def has_header(layout: Layout) -> bool:
        cells = [cell for cell in layout.rows[0] if cell]
        numbers = [cell for cell in cells if is_number(cell)]
        # Node ids may be numbers, but unlike readings they are whole and all different.
        could_be_ids = len(set(numbers)) == len(numbers) and all(cell.isdigit() for cell in numbers)
        starts_with_date = not is_number(cells[0]) and is_date(cells[0])
        return settings.may_have_header("series") and could_be_ids and not starts_with_date

    return open_table("series", request, has_header, keep_empty_rows=True)


def _read_series(table: Table, request: Request) -> tuple[np.ndarray, SeriesEncoding]:
    """Return float32 [T, N] at even steps, with NaN for gaps, and the nodes and date format that were read."""
    saved = request.saved.get("series")
    ignored = table.match(request.settings.ignored_columns)
    time_column = _time_column(table, request.settings)
    ids, columns = _node_columns(table, skipped={time_column, *ignored}, saved=saved)
    advice = " If the column is no node, name it in dataset.time or dataset.ignore."
    values = np.stack([table.numbers(column, advice) for column in columns], axis=1)
    has_readings = ~np.isnan(values).all(axis=1)
    if not has_readings.any():
        raise UserError(f"{table.file} (dataset.series) has no readings.")
    log.info("%s: a series for each of %d nodes: %s", table.name, len(ids), first_few(ids))

    if time_column is None or time_column in ignored:
        log.info("%s: no dates (dataset.time), so the rows are taken as even steps in order", table.name)
        last_row = np.flatnonzero(has_readings)[-1]
        return values[: last_row + 1], SeriesEncoding(nodes=ids, date_format=None)

    times = table.text(time_column)
    rows = np.flatnonzero(has_readings | (times != ""))
    saved_format = saved["date_format"] if saved else None
    ticks, date_format = read_ticks(table, time_column, rows, request.settings.date_format, saved_format)
    steps = steps_of_ticks(table, time_column, rows, ticks)
    is_past = steps <= steps[has_readings[rows]].max()  # dates that wait for their readings are the ones to forecast
    rows = rows[is_past]
    steps = steps[is_past]
    series = np.full((steps.max() + 1, len(ids)), np.nan, np.float32)
    series[steps] = values[rows]

    first_time = times[rows[steps.argmin()]]
    last_time = times[rows[steps.argmax()]]
    num_missing = len(series) - has_readings.sum()
    log.info(
        "%s: %d steps from %s to %s, %d of them missing", table.name, len(series), first_time, last_time, num_missing
    )
    return series, SeriesEncoding(nodes=ids, date_format=date_format)


def _time_column(table: Table, settings: FileSettings) -> int | None:
    """Return the column that is named, or that has a usual name, or the first if it cannot be a node's."""
    if settings.time is not None:
        return table.find(settings.time, "time")[0]
    usual = table.get(*TIMES)
    if usual is not None:
        return usual
    first_may_be_node = table.names[0] != "" and table.holds_numbers(0)
    return None if first_may_be_node else 0


def _node_columns(table: Table, skipped: set[int | None], saved: SeriesEncoding | None) -> tuple[list[str], list[int]]:
    """Return the ids of the nodes and their columns, in the order of the training file if there was one."""
    columns = []
    left_out = []
    for column, name in enumerate(table.names):
        if column in skipped:
            continue
        if name and not _is_text(table, column):
            columns.append(column)
        else:
            left_out.append(name)
    if left_out:
        log.info("%s: left out (no name, or no numbers): %s", table.name, first_few(left_out))
    if not columns:
        raise UserError(f"{table.file} (dataset.series) needs a column for each node.")
    ids = [table.names[column] for column in columns] if table.has_header else list(map(str, range(len(columns))))
    if not saved:
        return ids, columns
    odd_ids = sorted(set(ids) ^ set(saved["nodes"]))
    if odd_ids:
        raise UserError(f"{table.file} and the series that the model was trained on differ in {first_few(odd_ids)}.")
    column_of_node = dict(zip(ids, columns, strict=True))
    return saved["nodes"], [column_of_node[node] for node in saved["nodes"]]


def _is_text(table: Table, column: int) -> bool:
    numbers, _ = table.try_numbers(column)
    return not table.holds_numbers(column) and bool(np.isnan(numbers).all())
