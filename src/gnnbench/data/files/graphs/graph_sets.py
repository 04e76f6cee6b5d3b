"""Many graphs in one pair of tables, told apart by a column of graph ids."""

import logging

import numpy as np

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.encoding import Encoding, TargetEncoding
from gnnbench.data.files.features.graph_features import add_graph_features
from gnnbench.data.files.graphs.merging import rows_differ
from gnnbench.data.files.graphs.nodes import NodeIndex, refuse_blanks, unique_ids
from gnnbench.data.files.labels import labels_in_rows, read_labels
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import open_table
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import IDS, first_few
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

JOINT = "\N{WORD JOINER} of graph "  # reads well in a message, and nobody's ids hold it


def qualify(table: Table, columns: list[int], settings: FileSettings) -> None:
    """Add each row's graph to its node ids, for files that number the nodes of every graph afresh."""
    graph_column = table.find(settings.graph_id, "graph_id")[0]
    for column in (graph_column, *columns):
        refuse_blanks(table, column, table.text(column))
    for column in columns:
        table.cells.rewrite(column, f"trim(c{column}) || ? || trim(c{graph_column})", JOINT)


def unqualify(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Undo `qualify`: return the nodes' own ids, and those of their graphs."""
    parts = np.array([qualified.split(JOINT) for qualified in ids], dtype=object)
    return parts[:, 0], parts[:, 1]


def group(graph_of_node: np.ndarray, edges: Table, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `batch` [N], and the graphs' ids [G] in the order of their first nodes."""
    position = {graph_id: number for number, graph_id in enumerate(dict.fromkeys(graph_of_node))}
    batch = np.array([position[graph_id] for graph_id in graph_of_node])
    is_kept = (ends >= 0).all(axis=0)
    joins_graphs = is_kept & (batch[ends[0]] != batch[ends[1]])
    if joins_graphs.any():
        row = int(joins_graphs.argmax())
        a, b = graph_of_node[ends[:, row]]
        raise UserError(f"{edges.file}, data row {row + 1}: the edge joins graphs '{a}' and '{b}' (dataset.graph_id).")
    return batch, np.array(list(position), dtype=object)


def with_graph_features(data: Dataset, table: Table, request: Request, encoding: Encoding) -> Dataset:
    """Give each node the further columns of its graph's row in `table`, and add to `encoding` how they were read."""
    if request.needs.is_format_1:
        left_out = [table.names[column] for column in table.unused_columns]
        if left_out:
            log.info("%s: left out (as when this job was made): %s", table.name, first_few(left_out))
        return data
    assert data.graph_ids is not None
    return add_graph_features(data, table, _graph_of_row(table, data.graph_ids, request), request, encoding)


def graph_labels(
    nodes: Table | None, batch: np.ndarray, graph_ids: np.ndarray, request: Request
) -> tuple[Labels, TargetEncoding, Table]:
    """Return a label for each graph, their encoding, and the table that held them: that of graphs, or of nodes."""
    if request.settings.graphs is not None:
        table = open_table("graphs", request)
        labels, target = _from_graph_rows(table, graph_ids, request)
    elif request.saved.get("graph_features"):
        names = first_few([column["name"] for column in request.saved["graph_features"]])
        raise UserError(f"The model was trained with features from dataset.graphs ({names}). Give that file too.")
    else:
        table = nodes or Table.of("the graphs", {"": graph_ids[batch]})
        labels, target = _from_node_rows(table, batch[: table.num_rows], graph_ids, request)
    return labels, target, table


def _graph_of_row(table: Table, graph_ids: np.ndarray, request: Request) -> np.ndarray:
    """Return the graph that each row of the table of graphs is about."""
    id_column = table.get(str(request.settings.graph_id), *IDS) or 0
    table.used.add(id_column)
    unique_ids(table, id_column, "graph_id")
    table_of_new_graphs = "FILE with their rows" if request.saved.get("graph_features") else "null"
    advice = f" For new graphs, give dataset.graphs={table_of_new_graphs}."
    return NodeIndex(graph_ids, "the graphs that have nodes", advice=advice).locate(table, [id_column])[0]


def _from_graph_rows(table: Table, graph_ids: np.ndarray, request: Request) -> tuple[Labels, TargetEncoding]:
    graph_of_row = _graph_of_row(table, graph_ids, request)
    row_of_graph = np.full(len(graph_ids), -1)
    row_of_graph[graph_of_row] = np.arange(table.num_rows)
    labels, target = read_labels(table, "graph", request)
    return labels_in_rows(labels, row_of_graph), target


def _from_node_rows(
    table: Table, graph_of_row: np.ndarray, graph_ids: np.ndarray, request: Request
) -> tuple[Labels, TargetEncoding]:
    labels, target = read_labels(table, "graph", request)
    _, first_rows = np.unique(graph_of_row, return_index=True)
    first_of_same_graph = first_rows[graph_of_row]
    must_agree = [labels.y] if labels.splits is None else [labels.y, labels.splits.T]
    for values in must_agree:
        is_conflict = rows_differ(values, values[first_of_same_graph])
        if is_conflict.any():
            row = int(is_conflict.argmax())
            raise UserError(
                f"{table.file}: data rows {first_of_same_graph[row] + 1} and {row + 1} give graph "
                f"'{graph_ids[graph_of_row[row]]}' different targets or splits. Make them agree, or give a table "
                "with a row for each graph as dataset.graphs."
            )
    row_of_graph = np.full(len(graph_ids), -1)  # graphs that only edges name have no row
    row_of_graph[: len(first_rows)] = first_rows
    return labels_in_rows(labels, row_of_graph), target
