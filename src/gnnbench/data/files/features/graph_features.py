"""The further columns of a table with a row for each graph, as features of each graph's nodes."""

import logging
from dataclasses import replace

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import limits
from gnnbench.data.files.encoding import ColumnEncoding, Encoding
from gnnbench.data.files.features.column_types import fit_columns
from gnnbench.data.files.features.columns import encode_columns
from gnnbench.data.files.features.feature_matrix import FeatureMatrix, side_by_side
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import first_few

log = logging.getLogger(__name__)

# As in the leak check, which cannot see a row number once all the nodes of a graph repeat it.
MIN_NUMBERED_ROWS = 20
MAX_ROW_NUMBER_SPAN = 10  # times the rows


def add_graph_features(
    data: Dataset, table: Table, graph_of_row: np.ndarray, request: Request, encoding: Encoding
) -> Dataset:
    """Put the columns that have no role after those of `x`, and add to `encoding` how they were read.

    `graph_of_row` is -1 for a row that is no graph. A graph with no row gets gaps.
    """
    columns = request.saved.get("graph_features", []) if request.saved else _fit(table, request)
    of_rows = encode_columns(table, columns, request)
    if of_rows is None:
        return data
    encoding["graph_features"] = columns
    of_nodes = _for_each_node(of_rows.by_node(graph_of_row, data.num_graphs), data, table)
    matrices = [of_nodes]
    if data.x is not None:
        assert data.unscaled is not None and data.x_names is not None
        # The leak check takes columns that share a name for one feature.
        taken = set(data.x_names)
        names = [f"{name} of the graph" if name in taken else name for name in of_nodes.names]
        matrices = [FeatureMatrix(data.x, data.unscaled, data.x_names), replace(of_nodes, names=names)]
    joined = side_by_side(matrices)
    assert joined is not None
    return replace(data, x=joined.x, unscaled=joined.unscaled, x_names=joined.names)


def asked_for_columns(table: Table, settings: FileSettings) -> list[int]:
    """Return the columns that the user listed as features, with or without a type."""
    typed = [name for names in settings.typed_columns.values() for name in names]
    return table.match(settings.chosen_columns + typed)


def _fit(table: Table, request: Request) -> list[ColumnEncoding]:
    asked_for = set(asked_for_columns(table, request.settings))
    not_asked_for = [column for column in table.unused_columns if column not in asked_for]
    row_numbers = [column for column in not_asked_for if _numbers_rows(table, column)]
    if row_numbers:
        names = first_few([table.names[column] for column in row_numbers])
        log.info("%s: left out (row numbers, unless in dataset.numbers): %s", table.name, names)
    table.used.update(row_numbers)

    return fit_columns(table, request, repeats_rows=True)


def _numbers_rows(table: Table, column: int) -> bool:
    """Return whether a column holds whole numbers that lie close together and never repeat."""
    if table.num_rows < MIN_NUMBERED_ROWS:
        return False
    numbers = table.try_numbers(column)[0]
    are_whole = (numbers % 1 == 0).all()
    are_distinct = len(np.unique(numbers)) == table.num_rows
    return bool(are_whole and are_distinct and np.ptp(numbers) < MAX_ROW_NUMBER_SPAN * table.num_rows)


def _for_each_node(of_graphs: FeatureMatrix, data: Dataset, table: Table) -> FeatureMatrix:
    assert data.batch is not None
    x = of_graphs.x
    cells_of_graph = np.full(x.shape[0], x.shape[1]) if isinstance(x, np.ndarray) else np.diff(x.indptr)
    num_cells = int(cells_of_graph[data.batch].sum(dtype=np.int64))
    limits.check(f"{table.file}, repeated for every node,", num_cells, limits.CELLS, "cells")
    return replace(of_graphs, x=x[data.batch])
