"""The files opened, and every row in them tied to its nodes."""

import logging
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.features.long_tables import is_json, looks_long, read_json
from gnnbench.data.files.graphs import graph_sets
from gnnbench.data.files.graphs.edges import open_edges
from gnnbench.data.files.graphs.ends import end_columns
from gnnbench.data.files.graphs.graph_files import GraphFile, read_graph
from gnnbench.data.files.graphs.matrices import is_matrix_market
from gnnbench.data.files.graphs.nodes import (
    NodeIndex,
    first_repeat,
    id_column,
    refuse_blanks,
    refuse_totals,
    unique_ids,
)
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import first_cells, open_table
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import IDS
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

SAMPLED_IDS = 400  # of a graph file's nodes, by which to recognise the column of ids in another table
UNKNOWN_NODE_ADVICE = (
    " If these are the wrong columns, set dataset.id, dataset.source or dataset.destination. Otherwise"
    " dataset.unknown_nodes=add makes such nodes, with no data, and =drop drops the rows."
)


class IdColumn(NamedTuple):
    """A table's column of node ids."""

    table: Table
    column: int

    @property
    def name(self) -> str:
        return self.table.names[self.column]


class NodeRows(NamedTuple):
    """A table whose rows are about nodes."""

    table: Table
    nodes: np.ndarray  # integers [R]: each row's node, or -1
    is_long: bool = False  # with a row for each node and feature, not for each node
    array_features: FeatureMatrix | None = None  # those that came as an array beside the table


@dataclass(frozen=True)
class Sources:
    ids: np.ndarray  # object [N]
    edges: Table
    ends: np.ndarray  # integers [2, R]
    end_names: list[str]  # of their columns
    about_nodes: dict[str, NodeRows]  # by the key of the file
    graph_of_node: np.ndarray | None  # object [N]: the ids of the graphs
    graph_file: GraphFile | None
    id_name: str | None  # of the column of ids in the main table of nodes

    @property
    def num_nodes(self) -> int:
        return len(self.ids)

    @property
    def node_table(self) -> Table | None:
        """The table that lists the nodes, and may hold the target."""
        rows = self.about_nodes.get("nodes") or self.about_nodes.get("graph")
        return None if rows is None else rows.table

    @property
    def wide_tables(self) -> list[Table]:
        return [rows.table for rows in self.about_nodes.values() if not rows.is_long]


def open_sources(request: Request, series_nodes: list[str] | None) -> Sources:
    """Open the files. The nodes are the columns of the series, or the rows of the node table, or what edges name."""
    settings = request.settings
    has_graph_file = settings.graph is not None and not is_matrix_market(settings.paths.get("graph"))
    graph_file = read_graph(request) if has_graph_file else None
    id_columns = _open_node_tables(request, graph_file, series_nodes)
    main = next(iter(id_columns.values()), None)
    is_set_of_graphs = settings.graph_id is not None
    ids_are_per_graph = is_set_of_graphs and (main is None or first_repeat(*main) is not None)

    def use_as_ids(table: Table, columns: list[int]) -> None:
        table.used.update(columns)
        if ids_are_per_graph:
            graph_sets.qualify(table, columns, settings)

    for table, column in id_columns.values():
        use_as_ids(table, [column])
    ids_of_tables = [unique_ids(table, column) for table, column in id_columns.values()]

    listing = None  # the table whose rows are the nodes, in order
    if series_nodes is not None:
        origin = f"the nodes of {settings.given['series']}"
        index = node_index(np.array(series_nodes, dtype=object), origin, request)
    elif main is not None:
        listing = main.table
        origin = f"{listing.file}, column '{main.name}'"
        index = node_index(ids_of_tables[0], origin, request)
        log.info("%s: the node ids are in '%s'", listing.name, main.name)
    else:
        index = replace(node_index(np.empty(0, object), "the edges", request), unknown="add")

    if graph_file is not None:
        edges = graph_file.edges
        columns = [0, 1]
    else:
        # Ids that carry their graph would not be recognised in the first row of the edges.
        recognisable = NodeIndex(index.ids[:0], "") if ids_are_per_graph else index
        edges = open_edges(request, recognisable)
        _reserve_graph_id(edges, settings)
        columns = end_columns(edges, recognisable, request)
    end_names = [edges.names[column] for column in columns]
    log.info("%s: edges join '%s' and '%s'", edges.name, *end_names)
    use_as_ids(edges, columns)
    ends = index.locate(edges, columns)
    if listing is not None:
        refuse_totals(listing, ids_of_tables[0], ends)

    about_nodes = {}
    for key, (table, column) in id_columns.items():
        nodes = np.arange(table.num_rows) if table is listing else index.locate(table, [column])[0]
        array_features = graph_file.features if graph_file is not None and key == "graph" else None
        about_nodes[key] = NodeRows(table, nodes, array_features=array_features)
    if settings.features is not None:
        table, column = _open_features(request, main)
        use_as_ids(table, [column])
        is_long = _is_long(table, column, request)
        if not is_long:
            unique_ids(table, column)
        about_nodes["features"] = NodeRows(table, index.locate(table, [column])[0], is_long)

    node_ids = index.ids
    graph_of_node = None
    if ids_are_per_graph:
        node_ids, graph_of_node = graph_sets.unqualify(index.ids)
    elif is_set_of_graphs and main is not None:
        graph_of_node = _graph_of_node(main.table, len(index), settings)
    if main is not None and main.table is listing and not ids_are_per_graph and not request.needs.is_format_1:
        # With any spaces around them, so that predictions can be joined to the user's table.
        node_ids = np.concatenate([listing.cells.typed(main.column), node_ids[listing.num_rows :]])
    id_name = None if main is None else main.name
    return Sources(node_ids, edges, ends, end_names, about_nodes, graph_of_node, graph_file, id_name)


def node_index(ids: np.ndarray, origin: str, request: Request) -> NodeIndex:
    settings = request.settings
    if request.needs.is_format_1:
        return NodeIndex(ids, origin, settings.unknown_nodes, UNKNOWN_NODE_ADVICE, takes_floats=False)
    if settings.id_case == "ignore" and len({node_id.lower() for node_id in ids}) < len(ids):
        raise UserError(f"With dataset.id_case=ignore, {origin} has an id twice. Keep one spelling, or use =keep.")
    return NodeIndex(ids, origin, settings.unknown_nodes, UNKNOWN_NODE_ADVICE, settings.id_case or "ask")


def _open_node_tables(
    request: Request, graph_file: GraphFile | None, series_nodes: list[str] | None
) -> dict[str, IdColumn]:
    """Return the tables with a row for each node, by the key of their file. The first is the main one."""
    settings = request.settings
    id_columns = {}
    if settings.nodes is not None:
        table = open_table("nodes", request)
        _reserve_graph_id(table, settings)

        def mentioned() -> list[str]:
            if graph_file is not None:
                return graph_file.nodes.text(0)[:SAMPLED_IDS].tolist()
            if series_nodes is not None:
                return series_nodes
            is_edge_table = settings.edges is not None and not is_matrix_market(settings.paths.get("edges"))
            return first_cells("edges", request) if is_edge_table else []

        id_columns["nodes"] = IdColumn(table, id_column(table, settings, mentioned))
    if graph_file is not None:
        _reserve_graph_id(graph_file.nodes, settings)
        id_columns["graph"] = IdColumn(graph_file.nodes, 0)
    return id_columns


def _reserve_graph_id(table: Table, settings: FileSettings) -> None:
    if settings.graph_id is not None:
        table.used.update(table.match([str(settings.graph_id)]))


def _graph_of_node(nodes: Table, num_nodes: int, settings: FileSettings) -> np.ndarray:
    if num_nodes > nodes.num_rows:
        raise UserError(f"dataset.unknown_nodes=add would make nodes in no graph. List them in {nodes.file}.")
    column = nodes.find(settings.graph_id, "graph_id")[0]
    graph_ids = nodes.text(column)
    refuse_blanks(nodes, column, graph_ids)
    return graph_ids


def _open_features(request: Request, main: IdColumn | None) -> IdColumn:
    settings = request.settings
    path = settings.paths.get("features")
    if path is not None and is_json(path):
        return IdColumn(read_json(path), 0)
    table = open_table("features", request)
    _reserve_graph_id(table, settings)
    id_name = main.name if main is not None else str(settings.id or "id")
    column = table.get(id_name, *IDS) if table.has_header else None
    if column is None:
        column = min(table.unused_columns, default=len(table.names))
    return IdColumn(table, column)


def _is_long(features: Table, id_column: int, request: Request) -> bool:
    path = request.settings.paths.get("features")
    if path is not None and is_json(path):
        return True
    saved = request.saved.get("node_features", {}).get("features")
    return looks_long(features, id_column) if saved is None else "vocabulary" in saved
