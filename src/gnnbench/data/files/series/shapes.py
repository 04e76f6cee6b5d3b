"""Which cells of a table are the times, nodes and readings of a series: wide, long, or with a row for each node."""

import logging
import re
from dataclasses import dataclass

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.series.time_columns import TimeColumn, dates_in_header, find_times
from gnnbench.data.files.words import first_few, is_id_name
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

REPEATS_IN_LONG_TABLE = 1.5  # rows for each time, on average and at least
DISTINCT_PAIRS = 0.9  # the share of rows that differ in time or node; the rest are mistakes, to be named later


@dataclass(frozen=True)
class Readings:
    """The rows are those of `times.table`."""

    ids: list[str]
    values: np.ndarray  # float32 [R, N], or [R, 1] in a long table
    times: TimeColumn | None
    node_of_row: np.ndarray | None = None  # int64 [R], in a long table


def find_readings(table: Table, settings: FileSettings) -> Readings:
    ignored = set(table.match(settings.ignored_columns))
    header_dates = dates_in_header(table, settings, ignored)
    if header_dates is not None:
        return _with_row_for_each_node(table, header_dates, ignored, settings)
    times = find_times(table, settings)
    if times is None or ignored.issuperset(times.sources):
        return wide_readings(table, None, ignored.union(times.sources if times else ()))
    others = [column for column in range(len(table.names)) if column not in ignored and column not in times.sources]
    node_column = _node_column(table, times, others, settings)
    if node_column is None and table.match(settings.target_columns):
        raise UserError(
            f"{table.file} seems to have a column for each node, and all are forecast. Leave out dataset.target, "
            "or if it has a row for each node and time, name the nodes' column in dataset.id."
        )
    if node_column is None:
        return wide_readings(table, times, ignored.union(times.sources))
    others = [column for column in others if column != node_column]
    return _long_readings(table, times, node_column, others, settings)


def wide_readings(table: Table, times: TimeColumn | None, skipped: set[int]) -> Readings:
    """Read a table with a column for each node."""
    unskipped = [column for column in range(len(table.names)) if column not in skipped]
    columns = [column for column in unskipped if table.names[column]]
    try:
        values = _node_values(table, columns)
    except UserError:  # looking at each column is slow, so it waits until there is text
        columns = [column for column in columns if not _is_text(table, column)]
        values = _node_values(table, columns)
    _log_left_out(table, sorted(set(unskipped) - set(columns)), "no name, or no numbers")
    ids = [table.names[column] for column in columns] if table.has_header else list(map(str, range(len(columns))))
    return Readings(ids, values, times)


def _node_values(table: Table, columns: list[int]) -> np.ndarray:
    if not columns:
        raise UserError(f"{table.file} (dataset.series) needs a column for each node.")
    return table.number_matrix(columns, " If the column is no node, name it in dataset.time or dataset.ignore.")


def _is_text(table: Table, column: int) -> bool:
    numbers, _ = table.try_numbers(column)
    return not table.holds_numbers(column) and bool(np.isnan(numbers).all())


def _log_left_out(table: Table, columns: list[int], reason: str) -> None:
    if columns:
        log.info("%s: left out (%s): %s", table.name, reason, first_few([table.names[column] for column in columns]))


def _named_id(table: Table, settings: FileSettings) -> int | None:
    """`dataset.id` may be meant for the table of nodes instead."""
    if settings.id is None:
        return None
    has_node_tables = settings.given.keys() & {"nodes", "features", "graph"}
    found = table.match([str(settings.id)]) if has_node_tables else table.find(settings.id, "id")
    return found[0] if found else None


def _node_column(table: Table, times: TimeColumn, others: list[int], settings: FileSettings) -> int | None:
    """Return the column that tells apart the rows of one time, or None if the table is not long."""
    named = _named_id(table, settings)
    if named is not None:
        return named
    time_codes, distinct_times = times.table.categories(times.column)
    has_time = time_codes >= 0
    num_rows = int(has_time.sum())
    if len(others) < 2 or num_rows < REPEATS_IN_LONG_TABLE * len(distinct_times):
        return None

    targets = table.match(settings.target_columns)
    num_values = {}
    for column in others:
        codes, values = table.categories(column)
        num_pairs = len(np.unique((time_codes * (len(values) + 1) + codes)[has_time]))
        names_each_row = num_pairs >= DISTINCT_PAIRS * num_rows and len(values) < num_rows
        if names_each_row and column not in targets:
            num_values[column] = len(values)
    if not num_values:
        return None
    # Readings may tell the rows apart too, but with more values than there are nodes.
    candidates = [column for column, count in num_values.items() if count == min(num_values.values())]
    candidates = [column for column in candidates if is_id_name(table.names[column])] or candidates
    if len(candidates) > 1:
        raise _which_column(table, candidates, "nodes", "id")
    return candidates[0]


def _long_readings(
    table: Table, times: TimeColumn, node_column: int, others: list[int], settings: FileSettings
) -> Readings:
    value_column = _value_column(table, others, settings)
    roles = [table.names[column] for column in (node_column, value_column)]
    log.info("%s: a row for each node and time; the nodes are in '%s' and the readings in '%s'", table.name, *roles)
    _log_left_out(table, [column for column in others if column != value_column], "not the readings")

    values = table.numbers(value_column)
    cells = table.text(node_column).tolist()
    ids = sorted(set(cells) - {""}, key=_natural_order)  # so that the order of the rows makes no difference
    node_of_id = {node_id: node for node, node_id in enumerate(ids)} | {"": -1}
    node_of_row = np.fromiter(map(node_of_id.__getitem__, cells), np.int64, len(cells))
    lacks_node = (node_of_row < 0) & ~np.isnan(values)
    if lacks_node.any():
        raise UserError(f"{table.at(node_column, int(lacks_node.argmax()))}: the reading has no node (dataset.id).")
    return Readings(ids, values[:, None], times, node_of_row)


def _value_column(table: Table, others: list[int], settings: FileSettings) -> int:
    if settings.target_columns:
        named = [column for name in settings.target_columns for column in table.find(name, "target")]
        if len(named) > 1:
            raise UserError("task=forecast predicts one column, and dataset.target names several.")
        return named[0]
    candidates = [column for column in others if table.names[column] and table.holds_numbers(column)]
    if not candidates:
        raise UserError(f"{table.file} has no column of numbers to forecast (dataset.target).")
    if len(candidates) > 1:
        raise _which_column(table, candidates, "readings", "target")
    return candidates[0]


def _with_row_for_each_node(table: Table, columns: list[int], ignored: set[int], settings: FileSettings) -> Readings:
    others = sorted(set(range(len(table.names))) - set(columns) - ignored)
    id_column = _named_id(table, settings)
    if id_column is None:
        candidates = [column for column in others if is_id_name(table.names[column])]
        candidates = candidates or [column for column in others if not table.holds_numbers(column)] or others
        if len(candidates) != 1:
            raise _which_column(table, candidates, "nodes", "id")
        id_column = candidates[0]
    log.info("%s: a column for each time; the nodes are in '%s'", table.name, table.names[id_column])
    _log_left_out(table, [column for column in others if column != id_column], "no date")

    values = table.number_matrix(columns)
    ids = table.text(id_column)
    rows = np.flatnonzero((ids != "") | ~np.isnan(values).all(axis=1)).tolist()
    seen = {""}
    for row in rows:
        if ids[row] in seen:
            raise UserError(f"{table.at(id_column, row)}: the node '{ids[row]}' is empty or occurs twice (dataset.id).")
        seen.add(ids[row])
    header = Table.of(table.file, {"header": [table.names[column] for column in columns]})
    return Readings(ids[rows].tolist(), values[rows].T, TimeColumn(header, 0, ()))


def _which_column(table: Table, candidates: list[int], role: str, key: str) -> UserError:
    names = [table.names[column] for column in candidates]
    doubt = f"could be in any of {first_few(names)}" if names else "have no column"
    return UserError(f"{table.file}: the {role} of the series {doubt}. Name it with dataset.{key}=COLUMN.")


def _natural_order(node_id: str) -> tuple[list[str], str]:
    """R2 comes before R10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", node_id)], node_id
