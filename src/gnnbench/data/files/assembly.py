"""The opened files put together as a `Dataset`."""

import logging
from dataclasses import replace

import numpy as np

from gnnbench.data.dataset import NO_TIME, Dataset, Labels
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.choices import with_choices
from gnnbench.data.files.encoding import Encoding, TargetEncoding
from gnnbench.data.files.event_times import in_steps, read_times, time_column
from gnnbench.data.files.features.columns import check_names
from gnnbench.data.files.features.long_tables import listed_features
from gnnbench.data.files.features.node_features import node_features
from gnnbench.data.files.graphs import graph_sets
from gnnbench.data.files.graphs.edge_data import EdgeRows, edge_data, edge_labels
from gnnbench.data.files.graphs.sides import find_sides, target_side
from gnnbench.data.files.graphs.sources import Sources, open_sources
from gnnbench.data.files.labels import labels_in_rows, read_labels
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.series.readings import read_series
from gnnbench.data.files.words import first_few, matching
from gnnbench.data.joining import with_sides

log = logging.getLogger(__name__)


def assemble(request: Request) -> Dataset:
    """Read the series, the nodes, the labels, the features and the edges, in that order."""
    encoding: Encoding = {}
    tables = []  # every one that is opened, in which to look for the columns that the settings list

    series = None
    if request.needs.series:
        series = read_series(request)
        tables.append(series.table)
        encoding["series"] = series.encoding

    sources = open_sources(request, encoding["series"]["nodes"] if series is not None else None)
    if sources.id_name is not None:
        encoding["id"] = sources.id_name
    tables.append(sources.edges)
    tables += [rows.table for rows in sources.about_nodes.values()]

    encoding["ends"] = sources.end_names
    node_time, edge_time = _times(sources, encoding, request)
    sides = find_sides(sources, request)

    # Labels come before features, so that their columns are never taken for features.
    labels = None
    batch = None
    graph_ids = None
    graph_table = None
    if sources.graph_of_node is not None:
        batch, graph_ids = graph_sets.group(sources.graph_of_node, sources.edges, sources.ends)
    if request.needs.labels_on == "node":
        labels, encoding["target"] = _node_labels(sources, request)
        _hide_target(sources.wide_tables, encoding["target"])
    elif request.needs.labels_on == "edge":
        labels, encoding["target"] = edge_labels(sources.edges, request)
    elif batch is not None and graph_ids is not None:
        labels, encoding["target"], graph_table = graph_sets.graph_labels(sources.node_table, batch, graph_ids, request)
        tables.append(graph_table)
        _hide_target([*sources.wide_tables, sources.edges], encoding["target"])
    if not request.saved:
        check_names(tables, _names_beyond_columns(sources, request.settings), request.settings)

    features, encoding["node_features"] = node_features(sources, request)
    rows = EdgeRows(sources.edges, sources.ends, sources.num_nodes, edge_time, is_one_way=sides is not None)
    data = edge_data(rows, labels, encoding, request)
    if features is not None:
        data = replace(data, x=features.x, unscaled=features.unscaled, x_names=features.names)
    data = replace(data, batch=batch, node_ids=sources.ids, graph_ids=graph_ids, node_time=node_time)
    if sides is not None:
        data = with_sides(data, target_side(sources, data.x), sides)
        encoding["sides"] = sides
    if series is not None:
        data = series.added_to(data)
    if graph_table is not None and request.settings.graphs is not None:
        data = graph_sets.with_graph_features(data, graph_table, request, encoding)
    return with_choices(data, encoding, request)


def _times(sources: Sources, encoding: Encoding, request: Request) -> list[np.ndarray | None]:
    """Those of the nodes and those of the edges' rows. Columns with no header are looked for in the items' table."""
    times = []
    for table, level in ((sources.node_table, "node"), (sources.edges, "edge")):
        has_items = (level == "node") == (request.needs.labels_on == "node")
        column = time_column(table, request) if table is not None and (table.has_header or has_items) else None
        times.append(None if table is None or column is None else read_times(table, column, request))
    node_time, edge_time = in_steps(times, encoding, request)
    if node_time is not None:
        node_time = np.pad(node_time, (0, sources.num_nodes - len(node_time)), constant_values=NO_TIME)
    return [node_time, edge_time]


def _node_labels(sources: Sources, request: Request) -> tuple[Labels, TargetEncoding]:
    table = sources.node_table or Table.of("the nodes", {"": sources.ids})
    labels, target = read_labels(table, "node", request)
    row_of_node = np.full(sources.num_nodes, -1)  # nodes that only edges name have no row
    row_of_node[: table.num_rows] = np.arange(table.num_rows)
    labels = labels_in_rows(labels, row_of_node)
    return _with_archived_splits(labels, sources, request.settings), target


def _with_archived_splits(labels: Labels, sources: Sources, settings: FileSettings) -> Labels:
    """Take the masks of an `.npz` for the split, unless the table of nodes has its own."""
    archive = sources.graph_file
    if archive is None or archive.splits is None or labels.splits is not None:
        return labels
    file_name = settings.paths["graph"].name
    if "split" in settings.ignored_columns or matching(archive.mask_names, settings.ignored_columns):
        log.info("%s: left out (not asked for): %s", file_name, first_few(archive.mask_names))
        return labels
    log.info("%s: the split is in %s", file_name, first_few(archive.mask_names))
    node_of_row = sources.about_nodes["graph"].nodes
    is_kept = node_of_row >= 0
    splits = np.full((len(archive.splits), len(labels.y)), -1, np.int8)
    splits[:, node_of_row[is_kept]] = archive.splits[:, is_kept]
    return replace(labels, splits=splits, mask_names=archive.mask_names)


def _hide_target(tables: list[Table], target: TargetEncoding) -> None:
    """Keep a copy of the target in another table from becoming a feature."""
    for table in tables:
        if table.has_header:
            table.used.update(table.match(target["columns"]))


def _names_beyond_columns(sources: Sources, settings: FileSettings) -> list[str]:
    """Return what the settings may list though it is no column: features of long tables, and an archive's masks."""
    names = []
    if settings.ignored_columns or settings.chosen_columns:
        for rows in sources.about_nodes.values():
            if rows.is_long:
                names += listed_features(rows.table)
    archive = sources.graph_file
    if archive is not None and archive.mask_names:
        names += ["split", *archive.mask_names]
    return names
