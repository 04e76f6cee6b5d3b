"""A table for each type of node and of edge, read into one graph. Each type of node has ids of its own."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from gnnbench.data.dataset import NO_TIME, Dataset, Labels
from gnnbench.data.file_settings import IN_MEMORY
from gnnbench.data.files.choices import with_choices
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.files.event_times import in_steps, read_times, time_column
from gnnbench.data.files.features.columns import check_names
from gnnbench.data.files.features.node_features import encode_wide
from gnnbench.data.files.graphs.edge_data import EdgeRows, edge_data, edge_labels
from gnnbench.data.files.graphs.edges import open_edges
from gnnbench.data.files.graphs.ends import end_columns
from gnnbench.data.files.graphs.nodes import NodeIndex, id_column, unique_ids
from gnnbench.data.files.graphs.sides import is_named_after
from gnnbench.data.files.graphs.sources import NodeRows, node_index
from gnnbench.data.files.labels import labels_in_rows, read_labels
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import first_cells, open_table
from gnnbench.data.files.request import Request
from gnnbench.data.files.table_requests import table_request, target_of
from gnnbench.data.joining import EdgeSet, NodeSet, join
from gnnbench.data.table_settings import EdgeTableSettings, NodeTableSettings, Tables
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


@dataclass
class _Opened:
    name: str
    request: Request
    table: Table
    encoding: Encoding
    time: np.ndarray | None = None
    ends: np.ndarray | None = None  # of a table of edges


def tables_for_types(request: Request) -> Tables | None:
    """What `dataset.types` stands for. None if one table lists the nodes of both types, which then share their ids."""
    settings = request.settings
    names = settings.two_types
    if names is None or settings.edges is None or settings.features is not None:
        return None
    edges = {"to": EdgeTableSettings(file=settings.edges, types=names)}
    if settings.nodes is None:
        return Tables(edges=edges)
    table = open_table("nodes", request)
    headers = table.names if settings.id is None else [str(settings.id)]
    owners = [name for name in names if any(is_named_after(header, name) for header in headers)]
    return Tables(nodes={owners[0]: NodeTableSettings(file=settings.nodes)}, edges=edges) if len(owners) == 1 else None


def read_typed_tables(tables: Tables, request: Request) -> Dataset:
    names = list(dict.fromkeys([*tables.nodes, *(name for own in tables.edges.values() for name in own.types)]))
    indexes = {name: replace(node_index(np.empty(0, object), "the edges", request), unknown="add") for name in names}
    of_nodes = {name: _open_nodes(name, tables, indexes, request) for name in tables.nodes}
    of_edges = [_open_edges(name, own, indexes, request) for name, own in tables.edges.items()]
    opened = [*of_nodes.values(), *of_edges]
    if not request.saved:
        check_names([own.table for own in opened], [], request.settings)

    encoding: Encoding = {"tables": {}}
    for own, time in zip(opened, in_steps([own.time for own in opened], encoding, request), strict=True):
        own.time = time
    candidates = {"node": list(of_nodes.values()), "edge": of_edges}.get(request.needs.labels_on or "", [])
    labels = _labels(candidates, request)
    node_sets = [_node_set(name, indexes[name], of_nodes.get(name), labels) for name in names]
    edge_sets = [_edge_set(own, tables.edges[own.name].types, names, labels) for own in of_edges]

    for own in opened:
        encoding["tables"][_key(own.name, own.ends is not None)] = own.encoding
        encoding |= {key: own.encoding[key] for key in ("target", "id", "ends") if key in own.encoding}  # type: ignore[typeddict-item]
    log.info("Types of node: %s", ", ".join(f"{own.name} ({own.size:,})" for own in node_sets))
    return with_choices(join(node_sets, edge_sets), encoding, request)


def _key(name: str, has_edges: bool) -> str:
    return f"{'edges' if has_edges else 'nodes'}.{name}"


def _open_nodes(name: str, tables: Tables, indexes: dict[str, NodeIndex], whole: Request) -> _Opened:
    """Also give the type its index."""
    request = table_request(whole, "nodes", tables.nodes[name], _key(name, has_edges=False))
    table = open_table("nodes", request)

    def mentioned() -> list[str]:
        edge_tables = [own for own in tables.edges.values() if name in own.types]
        return first_cells("edges", table_request(whole, "edges", edge_tables[0], None)) if edge_tables else []

    called_so = [column for column, header in enumerate(table.names) if is_named_after(header, name)]
    is_plain = len(called_so) == 1 and request.settings.id is None and table.get("id") is None
    column = called_so[0] if is_plain else id_column(table, request.settings, mentioned)
    table.used.add(column)
    log.info("%s: the ids of each %s are in '%s'", table.name, name, table.names[column])
    indexes[name] = node_index(unique_ids(table, column), f"{table.file}, column '{table.names[column]}'", request)
    return _Opened(name, request, table, {"id": table.names[column]}, _times(table, request, tables.nodes[name].time))


def _open_edges(name: str, settings: EdgeTableSettings, indexes: dict[str, NodeIndex], whole: Request) -> _Opened:
    request = table_request(whole, "edges", settings, _key(name, has_edges=True))
    at_ends = [indexes[end] for end in settings.types]
    are_listed = all(index.origin != "the edges" for index in at_ends)
    known = NodeIndex(np.concatenate([index.ids for index in at_ends] if are_listed else [np.empty(0, object)]), "")
    table = open_edges(request, known, may_be_matrix=False)
    time = _times(table, request, settings.time)

    named = [[header for header in table.names if is_named_after(header, end)] for end in settings.types]
    has_named_ends = request.settings.source is not None or request.settings.destination is not None
    if not has_named_ends and all(len(headers) == 1 for headers in named) and named[0] != named[1]:
        ends_by_name = {"source": named[0][0], "destination": named[1][0]}
        request = replace(request, settings=request.settings.model_copy(update=ends_by_name))
    columns = end_columns(table, known, request)
    end_names = [table.names[column] for column in columns]
    source_type, destination_type = settings.types
    message = "%s: edges join %s in '%s' to %s in '%s'"
    log.info(message, table.name, source_type, end_names[0], destination_type, end_names[1])
    ends = np.vstack([index.locate(table, [column]) for index, column in zip(at_ends, columns, strict=True)])
    ends[:, (ends < 0).any(axis=0)] = -1
    return _Opened(name, request, table, {"ends": end_names}, time, ends)


def _times(table: Table, request: Request, own_name: object) -> np.ndarray | None:
    """`dataset.time` applies to the tables that have such a column. A table's own `time` must be there."""
    if own_name is not None:
        table.find(request.settings.time, "tables")
    column = time_column(table, request)
    return None if column is None else read_times(table, column, request)


def _labels(candidates: list[_Opened], whole: Request) -> tuple[_Opened, Labels] | None:
    """From the one table that has the target."""
    if whole.needs.labels_on is None:
        return None
    if whole.saved:
        opened = next(own for own in candidates if "target" in own.request.saved)
        columns = opened.request.saved["target"]["columns"]
    else:
        name, columns = target_of({own.name: own.table for own in candidates}, whole)
        opened = next(own for own in candidates if own.name == name)
    settings = opened.request.settings.model_copy(update={"to_predict": columns})
    opened.request = replace(opened.request, settings=settings, needs=whole.needs)
    if opened.ends is None:
        labels, opened.encoding["target"] = read_labels(opened.table, "node", opened.request)
    else:
        labels, opened.encoding["target"] = edge_labels(opened.table, opened.request)
    return opened, labels


def _node_set(name: str, index: NodeIndex, opened: _Opened | None, labels: tuple[_Opened, Labels] | None) -> NodeSet:
    if opened is None:
        return NodeSet(name, len(index), ids=index.ids)
    table = opened.table
    rows = np.arange(table.num_rows)
    row_of_node = np.concatenate([rows, np.full(len(index) - table.num_rows, -1)])  # -1 if only edges name it
    saved = opened.request.saved.get("node_features", {}).get("nodes")
    features, encoding = encode_wide(NodeRows(table, rows), len(index), saved, opened.request)  # type: ignore[arg-type]
    opened.encoding["node_features"] = {"nodes": encoding}
    time = None if opened.time is None else np.append(opened.time, NO_TIME)[row_of_node]
    own_labels = labels_in_rows(labels[1], row_of_node) if labels and labels[0] is opened else None
    return NodeSet(name, len(index), features, index.ids, time, own_labels)


def _edge_set(opened: _Opened, ends: list[str], names: list[str], labels: tuple[_Opened, Labels] | None) -> EdgeSet:
    assert opened.ends is not None
    if (opened.ends < 0).all():
        where = opened.table.file if opened.request.settings.edges != IN_MEMORY else "edges"
        raise UserError(f"{where}: no row has a known {ends[0]} and a known {ends[1]}.")
    rows = EdgeRows(opened.table, opened.ends, int(opened.ends.max()) + 1, opened.time, is_one_way=ends[0] != ends[1])
    own_labels = labels[1] if labels and labels[0] is opened else None
    edges = edge_data(rows, own_labels, opened.encoding, opened.request)
    return EdgeSet(opened.name, names.index(ends[0]), names.index(ends[1]), edges)
