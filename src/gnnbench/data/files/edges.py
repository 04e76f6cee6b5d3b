"""Edge lists and adjacency matrices, and the columns that hold an edge's ends and weight."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.layout import Layout
from gnnbench.data.files.nodes import NodeIndex
from gnnbench.data.files.request import Request
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import read_table
from gnnbench.data.files.words import ENDS, HEADINGS, fold, is_number
from gnnbench.data.settings import FileSettings
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

PLAIN_LIST_WIDTH = 3  # source, destination and weight


def open_edges(settings: FileSettings, index: NodeIndex) -> Table:
    """Return the edge list. An adjacency matrix is turned into one."""
    path = settings.paths["edges"]

    def has_header(layout: Layout) -> bool:
        if not settings.may_have_header("edges"):
            return False
        first_row = layout.rows[0]
        has_room_for_all_nodes = 2 < len(index) <= len(first_row)
        if has_room_for_all_nodes and set(first_row[-len(index) :]) == set(index.ids):
            return True  # of a matrix
        verdict = _has_header(layout, index, settings.named_columns)
        if verdict is None and len(first_row) > 1:
            raise UserError(
                f"{path}: is the first row ({', '.join(first_row[:3])}) a header or an edge? For a header, give "
                "dataset.source=NAME and dataset.destination=NAME; for an edge, dataset.no_header=[edges]."
            )
        return bool(verdict)

    table = read_table(path, "dataset.edges", has_header)
    if settings.source is not None:
        return table
    return _from_matrix(table, index) or table


def _has_header(layout: Layout, index: NodeIndex, named: Sequence[str] = ()) -> bool | None:
    """Like `Layout.has_header`, but a first row that names known nodes is an edge."""
    verdict = layout.has_header(named)
    if verdict is False or not len(index):
        return verdict
    cells = layout.rows[0][:2]
    is_node = [bool((index.ids == cell).any()) for cell in cells]
    # A node may be called "source", so usual headings give way only when both are nodes.
    if all(fold(cell) in HEADINGS for cell in cells):
        return not all(is_node)
    return not any(is_node)


def _from_matrix(table: Table, index: NodeIndex) -> Table | None:
    """Return the edge list of a table that is an adjacency matrix, or None for any other table."""
    ids = _ids_of_headed_matrix(table, index) if table.has_header else _ids_of_bare_matrix(table, index)
    if ids is None:
        return None
    row_ids, column_ids = ids
    size = table.num_rows
    width = len(table.names)
    matrix = np.stack([table.numbers(column) for column in range(width - size, width)], axis=1)
    rows, columns = np.nonzero(np.nan_to_num(matrix))
    if not len(rows):
        raise UserError(f"{table.file} is an adjacency matrix of zeros: it has no edges.")
    log.info("%s: read as a %d x %d adjacency matrix", table.name, size, size)
    edges = {"source": row_ids[rows], "target": column_ids[columns], "weight": matrix[rows, columns]}
    return Table.of(f"{table.file} (its cells that are not zero)", edges)


def _ids_of_headed_matrix(table: Table, index: NodeIndex) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the ids of the rows and columns, if the header lists the nodes of the first column or of `index`."""
    size = table.num_rows
    column_ids = np.array(table.names[-size:], dtype=object)
    if len(table.names) == size + 1:
        row_ids = table.text(0)
        return (row_ids, column_ids) if set(column_ids) == set(row_ids) else None
    if len(table.names) == size and set(column_ids) == set(index.ids):
        return column_ids, column_ids
    return None


def _ids_of_bare_matrix(table: Table, index: NodeIndex) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the ids of the rows and columns of a square of numbers. An empty `index` gets the ids 0, 1, ..."""
    size = table.num_rows
    is_square = len(table.names) == size
    if not is_square or not all(is_number(table.cell(column, 0)) for column in range(min(size, 2))):
        return None
    # So few columns are an edge list, unless they name nodes that do not exist.
    if size <= PLAIN_LIST_WIDTH and (size != len(index) or set(table.text(0)) <= set(index.ids)):
        return None
    if not len(index):
        index.ids = np.arange(size).astype(str).astype(object)
    if len(index) != size:
        raise UserError(
            f"{table.file} is a {size} x {size} matrix, but {index.origin} has {len(index)} nodes. "
            "If it is an edge list, give dataset.source=0 dataset.destination=1."
        )
    return index.ids, index.ids


def end_columns(table: Table, request: Request | None = None) -> list[int]:
    """Find the columns of sources and destinations: as named, as in training, by usual names, or the first two."""
    named: list[int | None] = [None, None]
    trained_on: list[str] = []
    taken = set(table.used)
    if request is not None:
        settings = request.settings
        if settings.source is not None:
            named[0] = table.find(settings.source, "source")[0]
        if settings.destination is not None:
            named[1] = table.find(settings.destination, "destination")[0]
        trained_on = request.saved.get("ends", [])
        if request.needs.labels_on == "edge":
            taken.update(table.match(settings.target_columns))

    with_names = [column for column, name in enumerate(table.names) if name]
    candidates = dict.fromkeys(_first_pair(table, [trained_on, *ENDS]) + with_names)
    free = (column for column in candidates if column not in taken and column not in named)
    source, destination = (next(free, None) if column is None else column for column in named)
    if source is None or destination is None or source == destination:
        raise UserError(f"{table.file} needs two columns of node ids, one for each end of an edge.")
    table.used.update((source, destination))
    return [source, destination]


def _first_pair(table: Table, pairs_of_names: Sequence[Sequence[str]]) -> list[int]:
    """Return the columns of the first pair that the table has in full, or no columns."""
    for names in pairs_of_names:
        columns = table.match(names)
        if len(columns) == 2:
            return columns
    return []


def weight_column(table: Table, request: Request) -> int | None:
    """Find the weights: as named, or `weight`, or the third of three columns with no header. None has another role."""
    settings = request.settings
    if request.saved:
        name = request.saved["weight"]
        return None if name is None else table.find(name, "weight")[0]
    if settings.weight is not None:
        column = table.find(settings.weight, "weight")[0]
        if column in table.used:
            raise UserError(f"{table.file}: dataset.weight={settings.weight} is already the target or an id.")
        return column
    is_plain_list = not table.has_header and len(table.names) == PLAIN_LIST_WIDTH
    usual = PLAIN_LIST_WIDTH - 1 if is_plain_list else table.get("weight")
    if usual is None or usual in table.used or usual in table.match(settings.listed_columns):
        return None
    return usual if table.holds_numbers(usual) else None


def read_weights(table: Table, column: int) -> np.ndarray:
    """Return float32 [R], and refuse negative or missing weights."""
    weights = table.numbers(column)
    is_valid = weights >= 0
    if not is_valid.all():
        row = int(is_valid.argmin())
        fault = f"the edge weight {weights[row]:g} is negative" if weights[row] < 0 else "the weight is missing"
        raise UserError(
            f"{table.at(column, row)}: {fault}. Correct it, or leave the weights out with "
            f"dataset.ignore=[{table.names[column]}], or make them an edge feature by listing them in dataset.columns."
        )
    return weights


def read_pairs(path: str | Path, dataset: Dataset) -> np.ndarray:
    """Return int64 [2, P]: the nodes of `dataset` that a table of id pairs names, row for row."""
    ids = np.arange(dataset.num_nodes) if dataset.node_ids is None else dataset.node_ids
    index = NodeIndex(np.array([str(node_id) for node_id in ids], dtype=object), "the data set")
    table = read_table(Path(path), "the file of pairs", lambda layout: bool(_has_header(layout, index)))
    source, destination = end_columns(table)
    log.info("%s: pairs of '%s' and '%s'", table.name, table.names[source], table.names[destination])
    return index.locate(table, [source, destination]).astype(np.int64)
