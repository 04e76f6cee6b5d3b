"""A table of readings, as a series for each node at even steps."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from gnnbench.data.calendars import Calendar, describe
from gnnbench.data.dataset import Dataset
from gnnbench.data.files import limits
from gnnbench.data.files.dates.recognition import is_date_text
from gnnbench.data.files.encoding import SeriesEncoding
from gnnbench.data.files.reading.layout import Layout
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import open_table
from gnnbench.data.files.request import Request
from gnnbench.data.files.series import times_format1
from gnnbench.data.files.series.shapes import Readings, find_readings, wide_readings
from gnnbench.data.files.series.time_columns import TimeColumn
from gnnbench.data.files.series.times import Steps, read_steps, repeated_time
from gnnbench.data.files.words import NUMBER_GAPS, first_few, is_number
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Series:
    table: Table
    values: np.ndarray  # float32 [T, N] at even steps, with NaN for gaps
    calendar: Calendar | None
    encoding: SeriesEncoding

    def added_to(self, data: Dataset) -> Dataset:
        """Nodes that only the edges name come last, and have only gaps."""
        num_added_nodes = data.num_nodes - self.values.shape[1]
        series = np.pad(self.values, ((0, 0), (0, num_added_nodes)), constant_values=np.nan)
        return replace(data, series=series, calendar=self.calendar)


def read_series(request: Request) -> Series:
    table = open_table("series", request, lambda layout: _has_header(layout, request), keep_empty_rows=True)
    readings = (
        _format_1_readings(table, request) if request.needs.is_format_1 else find_readings(table, request.settings)
    )
    has_readings = ~np.isnan(readings.values).all(axis=1)
    if not has_readings.any():
        raise UserError(f"{table.file} (dataset.series) has no readings.")
    log.info("%s: a series for each of %d nodes: %s", table.name, len(readings.ids), first_few(readings.ids))

    if readings.times is None:
        log.info("%s: no dates (dataset.time), so the rows are taken as even steps in order", table.name)
        num_steps = np.flatnonzero(has_readings)[-1] + 1
        values = readings.values[:num_steps]
        steps = Steps(np.arange(num_steps))
    else:
        values, steps = _at_even_steps(readings, readings.times, has_readings, request)

    ids, values = _in_training_order(table, readings, values, request.saved.get("series"))
    encoding = SeriesEncoding(nodes=ids, date_format=steps.date_format)
    if steps.calendar is not None:
        encoding["frequency"] = steps.calendar.frequency
    return Series(table, values, steps.calendar, encoding)


def _has_header(layout: Layout, request: Request) -> bool:
    if not request.settings.may_have_header("series"):
        return False
    cells = [cell for cell in layout.rows[0] if cell]
    numbers = [cell for cell in cells if is_number(cell)]
    # Node ids may be numbers, but unlike readings they are whole and all different.
    could_be_ids = len(set(numbers)) == len(numbers) and all(cell.isdigit() for cell in numbers)
    if request.needs.is_format_1:
        return could_be_ids and (is_number(cells[0]) or not times_format1.is_date(cells[0]))
    for column, cell in enumerate(layout.rows[0]):
        if is_number(cell) or cell.lower() in NUMBER_GAPS:
            continue
        below = [row[column] for row in layout.rows[1:] if column < len(row)]
        is_above_dates = not below or is_date_text(below[0])
        is_node_of_long_table = cell in below and not any(map(is_number, below))
        if (is_date_text(cell) and is_above_dates) or is_node_of_long_table:
            return False
    return could_be_ids


def _format_1_readings(table: Table, request: Request) -> Readings:
    ignored = set(table.match(request.settings.ignored_columns))
    column = times_format1.time_column(table, request.settings)
    if column is None or column in ignored:
        return wide_readings(table, None, ignored)
    return wide_readings(table, TimeColumn(table, column, (column,)), ignored | {column})


def _at_even_steps(
    readings: Readings, times: TimeColumn, has_readings: np.ndarray, request: Request
) -> tuple[np.ndarray, Steps]:
    """Return float32 [T, N]. It ends with the last reading: dates that wait for theirs are the ones to forecast."""
    table, column, _ = times
    cells = table.text(column)
    is_long = readings.node_of_row is not None
    node_of_row = np.zeros(len(cells), np.int64) if readings.node_of_row is None else readings.node_of_row
    rows = np.flatnonzero((has_readings | (cells != "")) & (node_of_row >= 0))
    nodes = node_of_row[rows]
    if request.needs.is_format_1:
        steps = times_format1.read_steps(table, column, rows, request)
    else:
        steps = read_steps(table, column, rows, nodes, request)

    repeat = _first_repeat(steps.of_rows * len(readings.ids) + nodes)
    if repeat is not None and is_long:
        raise UserError(
            f"{table.at(column, rows[repeat])}: '{cells[rows[repeat]]}' occurs twice for the node "
            f"'{readings.ids[nodes[repeat]]}'. Keep one row, or name the right columns in dataset.time and dataset.id."
        )
    if repeat is not None:
        raise repeated_time(table, column, rows[repeat])

    num_steps = int(steps.of_rows[has_readings[rows]].max()) + 1
    limits.check(table.file, num_steps * len(readings.ids), limits.CELLS, "steps times nodes")
    is_past = steps.of_rows < num_steps
    rows = rows[is_past]
    calendar = None if steps.calendar is None else steps.calendar.first(num_steps)
    steps = replace(steps, of_rows=steps.of_rows[is_past], calendar=calendar)
    series = np.full((num_steps, len(readings.ids)), np.nan, np.float32)
    if is_long:
        series[steps.of_rows, nodes[is_past]] = readings.values[rows, 0]
    else:
        series[steps.of_rows] = readings.values[rows]
    _log_steps(table, series, steps, cells[rows])
    return series, steps


def _first_repeat(keys: np.ndarray) -> int | None:
    """Return the position of the first key that has come before."""
    _, first_positions = np.unique(keys, return_index=True)
    repeats = np.delete(np.arange(len(keys)), first_positions)
    return int(repeats[0]) if len(repeats) else None


def _log_steps(table: Table, series: np.ndarray, steps: Steps, cells: np.ndarray) -> None:
    length = ""
    times = cells[[steps.of_rows.argmin(), steps.of_rows.argmax()]]
    if steps.calendar is not None:
        length = f" of {describe(steps.calendar.frequency)}"
        times = steps.calendar.as_text()
    num_missing = int(np.isnan(series).all(axis=1).sum())
    level = logging.WARNING if num_missing > len(series) / 2 else logging.INFO
    summary = f"{len(series)} steps{length} from {times[0]} to {times[-1]}, {num_missing} of them missing"
    log.log(level, "%s: %s", table.name, summary)


def _in_training_order(
    table: Table, readings: Readings, values: np.ndarray, saved: SeriesEncoding | None
) -> tuple[list[str], np.ndarray]:
    """Return the ids of the nodes and their series, in the order of the training file if there was one."""
    if not saved:
        return readings.ids, values
    column_of_node = {node: column for column, node in enumerate(readings.ids)}
    absent = [node for node in saved["nodes"] if node not in column_of_node]
    odd_ids = sorted(column_of_node.keys() - saved["nodes"])
    if readings.node_of_row is None:  # in a long table, a node with no rows has only gaps
        odd_ids += absent
    if odd_ids:
        raise UserError(f"{table.file} and the series that the model was trained on differ in {first_few(odd_ids)}.")
    if absent:
        log.warning("%s has no readings for %s.", table.name, first_few(absent))
    with_gaps_last = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    return saved["nodes"], with_gaps_last[:, [column_of_node.get(node, -1) for node in saved["nodes"]]]
