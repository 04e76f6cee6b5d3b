"""The files opened, and every row in them tied to its nodes."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gnnbench.data.files import graph_sets
from gnnbench.data.files.edges import end_columns, open_edges
from gnnbench.data.files.features import is_json, is_long, read_json
from gnnbench.data.files.graph_files import GraphFile, read_graph
from gnnbench.data.files.nodes import NodeIndex, first_repeat, id_column, refuse_blanks, refuse_totals, unique_ids
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import first_cells, open_table
from gnnbench.data.files.words import IDS
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

ADVICE = (
    " If these are the wrong columns, set dataset.id, dataset.source or dataset.destination. Otherwise"
    " dataset.unknown_nodes=add makes such nodes, with no data, and =drop drops the rows."
)


class NodeRows(NamedTuple):
    table: Table
    nodes: np.ndarray  # integers [R]: each row's node, or -1
    long: bool = False  # a row for each node and feature, not for each node
    file: GraphFile | None = None  # with any features and splits that came as arrays


@dataclass(frozen=True)
class Sources:
    ids: np.ndarray  # object [N]
    edges: Table
    ends: np.ndarray  # integers [2, R]
    end_names: list[str]  # of their columns
    about_nodes: dict[str, NodeRows]  # by option; the first of `nodes` and `graph` holds the target
    graph_of_node: np.ndarray | None  # object [N]

    @property
    def nodes(self) -> NodeRows | None:
        return self.about_nodes.get("nodes") or self.about_nodes.get("graph")


def open_sources(options: Options, series: dict[str, Any] | None) -> Sources:
    """The nodes are the columns of the series, or the rows of the node table, or all that edges name."""
    graph = read_graph(options) if "graph" in options.paths else None
    tables: dict[str, tuple[Table, int]] = {}  # each with its column of node ids
    if "nodes" in options.paths:
        table = _claim_graph_id(open_table("nodes", options), options)
        if graph:
            mentioned = graph.nodes.text(0)[:400].tolist()
        else:
            mentioned = series["nodes"] if series else first_cells(options.paths["edges"], "dataset.edges")
        tables["nodes"] = table, id_column(table, options, mentioned)
    if graph:
        tables["graph"] = _claim_graph_id(graph.nodes, options), 0
    main = next(iter(tables.values()), None)
    per_graph = options.task == "graph" and (main is None or first_repeat(*main) is not None)

    def prepare(table: Table, columns: list[int]) -> None:
        table.used.update(columns)
        if per_graph:
            graph_sets.qualify(table, columns, options)

    for table, column in tables.values():
        prepare(table, [column])
    ids = [unique_ids(table, column) for table, column in tables.values()]
    if series:
        origin = f"the columns of {options.paths['series']}"
        index = NodeIndex(np.array(series["nodes"], dtype=object), origin, options.unknown_nodes, ADVICE)
    elif main:
        origin = f"{main[0].file}, column '{main[0].names[main[1]]}'"
        index = NodeIndex(ids[0], origin, options.unknown_nodes, ADVICE)
        log.info("%s: the node ids are in '%s'", main[0].name, main[0].names[main[1]])
    else:
        index = NodeIndex(np.empty(0, object), str(options.paths["edges"]), "add")

    # Ids that carry their graph would not be recognised in the first row of the edges.
    edges = graph.edges if graph else open_edges(options, NodeIndex(index.ids[:0], "") if per_graph else index)
    columns = [0, 1] if graph else end_columns(_claim_graph_id(edges, options), options)
    names = [edges.names[column] for column in columns]
    log.info("%s: edges join '%s' and '%s'", edges.name, *names)
    prepare(edges, columns)
    ends = index.locate(edges, columns)
    if main and not series:
        refuse_totals(main[0], ids[0], ends)

    about_nodes = {}
    for key, (table, column) in tables.items():
        in_order = main is not None and table is main[0] and not series
        nodes = np.arange(table.num_rows) if in_order else index.locate(table, [column])[0]
        about_nodes[key] = NodeRows(table, nodes, file=graph if key == "graph" else None)
    if "features" in options.paths:
        table, column, long = _open_features(options, main)
        prepare(table, [column])
        if long is None:
            long = is_long(table, column)
        if not long:
            unique_ids(table, column)
        about_nodes["features"] = NodeRows(table, index.locate(table, [column])[0], long)

    if per_graph:
        node_ids, graph_of_node = graph_sets.unqualify(index.ids)
        return Sources(node_ids, edges, ends, names, about_nodes, graph_of_node)
    graphs = _graph_column(main[0], len(index), options) if main and options.task == "graph" else None
    return Sources(index.ids, edges, ends, names, about_nodes, graphs)


def _claim_graph_id(table: Table, options: Options) -> Table:
    if options.graph_id is not None:
        table.used.update(table.match([str(options.graph_id)]))
    return table


def _graph_column(nodes: Table, num_nodes: int, options: Options) -> np.ndarray:
    if num_nodes > nodes.num_rows:
        raise UserError(f"dataset.unknown_nodes=add would make nodes in no graph. List them in {nodes.file}.")
    column = nodes.find(options.graph_id, "graph_id")[0]
    refuse_blanks(nodes, column, graphs := nodes.text(column))
    return graphs


def _open_features(options: Options, main: tuple[Table, int] | None) -> tuple[Table, int, bool | None]:
    """The table, its column of node ids, and whether it is long, if that is known already."""
    if is_json(path := options.paths["features"]):
        return read_json(path), 0, True
    table = _claim_graph_id(open_table("features", options), options)
    id_name = main[0].names[main[1]] if main else str(options.id or "id")
    column = table.get(id_name, *IDS) if table.has_header else None
    if column is None:
        column = next(column for column in range(len(table.names) + 1) if column not in table.used)
    saved = options.saved.get("node_features", {}).get("features")
    return table, column, None if saved is None else "vocabulary" in saved
