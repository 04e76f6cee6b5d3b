"""Open a table of edges, and read their weights."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.features.date_columns import fit_dates
from gnnbench.data.files.graphs.ends import end_columns
from gnnbench.data.files.graphs.matrices import PLAIN_LIST_WIDTH, from_matrix, is_matrix_market, read_matrix_market
from gnnbench.data.files.graphs.nodes import NodeIndex
from gnnbench.data.files.reading.frames import frame_table, is_frame
from gnnbench.data.files.reading.layout import Layout
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import open_table, read_table
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import HEADINGS, IDS, fold
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def open_edges(request: Request, index: NodeIndex, may_be_matrix: bool = True) -> Table:
    """Return the edge list. An adjacency matrix is turned into one."""
    settings = request.settings
    for key in ("edges", "graph"):
        if is_matrix_market(settings.paths.get(key)):
            return read_matrix_market(settings.paths[key], key, index)

    def has_header(layout: Layout) -> bool:
        first_row = layout.rows[0]
        has_room_for_all_nodes = 2 < len(index) <= len(first_row)
        if has_room_for_all_nodes and set(first_row[-len(index) :]) == set(index.ids):
            return True  # of a matrix
        if layout.starts_with_counting and not request.needs.is_format_1:
            verdict = _counting_row_is_header(layout, index)
        else:
            verdict = _has_header(layout, index, settings.named_columns)
        if verdict is None and len(first_row) > 1:
            raise UserError(
                f"{settings.paths['edges']}: is the first row ({', '.join(first_row[:3])}) a header or an edge? "
                "For a header, give dataset.header=[edges]; for an edge, dataset.no_header=[edges]."
            )
        return bool(verdict)

    table = open_table("edges", request, has_header)
    if settings.source is not None or not may_be_matrix:
        return table
    return from_matrix(table, index) or table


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


def _counting_row_is_header(layout: Layout, index: NodeIndex) -> bool | None:
    """Judge a first row 0,1. It is what pandas writes above columns with no names, and a common first edge."""
    rows_below = layout.rows[1:]
    is_square = len(layout.rows) == len(layout.rows[0])
    if layout.separator == " " or layout.titles or is_square or ["1", "0"] in (row[:2] for row in rows_below):
        return False
    if len(layout.rows[0]) > PLAIN_LIST_WIDTH or ["0", "1"] in (row[:2] for row in rows_below):
        return True
    ids_are_text = any(not cell.isdigit() for row in rows_below for cell in row[:1])
    lacks_those_nodes = len(index) > 0 and not np.isin(["0", "1"], index.ids).all()
    return True if ids_are_text or lacks_those_nodes else None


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
    may_hold_times = is_plain_list and not request.needs.is_format_1
    if may_hold_times and fit_dates(table, usual, request, is_stated=False):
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


def read_pairs(source: object, dataset: Dataset) -> np.ndarray:
    """Return int64 [2, P]: the nodes of `dataset` that a file, a frame or an array names in pairs of ids."""
    index, _ = _index_of(dataset, None)
    if isinstance(source, str | Path):
        table = read_table(Path(source), "pairs", lambda layout: bool(_has_header(layout, index)))
    elif is_frame(source):
        table = frame_table(source, "pairs")
    else:
        positions = np.asarray(source)
        if positions.ndim != 2 or len(positions) != 2 or not positions.size:
            raise UserError("pairs must be [2, P], with at least one pair.")
        table = Table.of("pairs", {"source": positions[0].copy(), "target": positions[1].copy()})
    columns = end_columns(table, index)
    log.info("%s: pairs of '%s' and '%s'", table.name, *(table.names[column] for column in columns))
    if dataset.types is None or not dataset.types.has_own_ids:
        return index.locate(table, columns).astype(np.int64)
    relation = dataset.types.relations[dataset.types.main]
    at_ends = [_index_of(dataset, end) for end in (relation.source, relation.target)]
    return np.stack([nodes[own.locate(table, [k])[0]] for (own, nodes), k in zip(at_ends, columns, strict=True)])


def read_nodes(source: Path | Sequence[object], dataset: Dataset) -> np.ndarray:
    """Return the distinct nodes that some ids name, or the first column of a file. They are sources of links."""
    types = dataset.types
    index, nodes = _index_of(dataset, None if types is None else types.relations[types.main].source)
    if isinstance(source, Path):
        table = read_table(source, "nodes", lambda layout: layout.rows[0][0] not in index.ids and len(layout.rows) > 1)
    else:
        table = Table.of("nodes", {"id": [str(node_id) for node_id in np.asarray(source, object).tolist()]})
    return nodes[np.unique(index.locate(table, [table.get(*IDS) or 0]))]


def _index_of(dataset: Dataset, node_type: int | None) -> tuple[NodeIndex, np.ndarray]:
    """The ids of one type of node or of all, and those nodes' positions."""
    nodes = np.arange(dataset.num_nodes)
    origin = "the data set"
    if node_type is not None and dataset.types is not None:
        nodes = nodes[dataset.node_type == node_type]
        origin = f"the nodes of the type {dataset.types.nodes[node_type]}"
    ids = dataset.shown_ids[nodes]
    return NodeIndex(np.array([str(node_id) for node_id in ids], dtype=object), origin), nodes
