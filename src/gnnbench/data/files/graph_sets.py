"""Many graphs in one pair of tables, told apart by a column of graph ids."""

import logging
from typing import Any

import numpy as np

from gnnbench.data.dataset import Labels
from gnnbench.data.files.labels import read_labels, take
from gnnbench.data.files.merging import differ
from gnnbench.data.files.nodes import NodeIndex, refuse_blanks, unique_ids
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import open_table
from gnnbench.data.files.words import IDS, some
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

JOINT = "\N{WORD JOINER} of graph "  # reads well in a message, and nobody's ids hold it


def qualify(table: Table, columns: list[int], options: Options) -> None:
    """Adds each row's graph to its node ids, for files that number the nodes of every graph afresh."""
    graph = table.find(options.graph_id, "graph_id")[0]
    for column in (graph, *columns):
        refuse_blanks(table, column, table.text(column))
    for column in columns:
        table.rows(f"UPDATE t SET c{column} = trim(c{column}) || ? || trim(c{graph})", JOINT)


def unqualify(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes' own ids, and those of their graphs."""
    parts = np.array([id.split(JOINT) for id in ids], dtype=object)
    return parts[:, 0], parts[:, 1]


def group(graph_of_node: np.ndarray, edges: Table, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`batch` [N], and the graphs' ids [G] in the order of their first nodes."""
    position = {id: i for i, id in enumerate(dict.fromkeys(graph_of_node))}
    batch = np.array([position[id] for id in graph_of_node])
    if (across := (batch[ends[0]] != batch[ends[1]]) & (ends >= 0).all(axis=0)).any():
        row = int(across.argmax())
        a, b = graph_of_node[ends[:, row]]
        raise UserError(f"{edges.file}, data row {row + 1}: the edge joins graphs '{a}' and '{b}' (dataset.graph_id).")
    return batch, np.array(list(position), dtype=object)


def graph_labels(
    nodes: Table | None, batch: np.ndarray, graph_ids: np.ndarray, options: Options
) -> tuple[Labels, dict[str, Any], Table]:
    """From the table of graphs if there is one, or else from the rows of each graph's nodes."""
    if "graphs" in options.paths:
        table = open_table("graphs", options)
        column = table.get(str(options.graph_id), *IDS) or 0
        table.used.add(column)
        unique_ids(table, column, "graph_id")
        index = NodeIndex(graph_ids, "the graphs that have nodes", advice=" For new graphs, give dataset.graphs=null.")
        rows = np.full(len(graph_ids), -1)
        rows[index.locate(table, [column])[0]] = np.arange(table.num_rows)
        labels, state = read_labels(table, "graph", options)
        if rest := [name for column, name in enumerate(table.names) if column not in table.used]:
            log.info("%s: left out (whole graphs have no features): %s", table.name, some(rest))
        return take(labels, rows), state, table
    table = nodes or Table.of("the graphs", {"": graph_ids[batch]})
    labels, state = read_labels(table, "graph", options)
    batch = batch[: table.num_rows]
    first = np.unique(batch, return_index=True)[1]
    for values in [labels.y] if labels.splits is None else [labels.y, labels.splits.T]:
        if (odd := differ(values, values[first[batch]])).any():
            row = int(odd.argmax())
            raise UserError(
                f"{table.file}: data rows {first[batch[row]] + 1} and {row + 1} give graph "
                f"'{graph_ids[batch[row]]}' different targets or splits. Make them agree, or give a table "
                "with a row for each graph as dataset.graphs."
            )
    return take(labels, np.pad(first, (0, len(graph_ids) - len(first)), constant_values=-1)), state, table
