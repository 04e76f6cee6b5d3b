"""The graph's edges, with the weights, features and labels that their rows carry."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.files.encoding import ColumnEncoding, Encoding, TargetEncoding
from gnnbench.data.files.features.column_types import ALWAYS_ALLOWED_WIDTH, fit_columns
from gnnbench.data.files.features.columns import encode_columns
from gnnbench.data.files.features.date_columns import read_seconds
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.graphs.edges import read_weights, weight_column
from gnnbench.data.files.graphs.merging import ConflictingRows, RowData, differ_by_direction, merge
from gnnbench.data.files.labels import labels_in_rows, read_labels
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.splits import read_splits
from gnnbench.data.files.words import fold

log = logging.getLogger(__name__)


class EdgeRows(NamedTuple):
    table: Table
    ends: np.ndarray  # integers [2, R]
    num_nodes: int
    time: np.ndarray | None  # int64 [R]; with it, each row is an event, and stays apart from those that repeat it
    is_one_way: bool  # as edges are from one type of node to another


def edge_labels(table: Table, request: Request) -> tuple[Labels, TargetEncoding]:
    """Return a label for each row. Weights that are to be added up are values, however few of them differ."""
    targets = list(map(fold, request.settings.target_columns))
    sums_target = request.settings.repeated_edges == "sum" and targets == ["weight"] and not request.needs.is_format_1
    return read_labels(table, "edge", request, usual_kind="values" if sums_target else None)


def edge_data(rows: EdgeRows, labels: Labels | None, encoding: Encoding, request: Request) -> Dataset:
    """Return the edges, with their data and the labels. Add to `encoding` how the edges were read."""
    table = rows.table
    directed = bool(rows.is_one_way or request.settings.directed or request.saved.get("directed"))
    splits = read_splits(table, request)[0] if request.needs.links and not request.needs.is_format_1 else None
    weight, encoding["weight"] = _edge_weights(table, request)
    columns = request.saved["edge_features"] if request.saved else fit_columns(table, request, dense=True)
    encoding["edge_features"] = columns
    features = encode_columns(table, columns, request, dense=True)
    row_labels = labels if labels is not None and labels.level == "edge" else None

    must_agree = [] if features is None else _features_that_must_agree(features, columns)
    if row_labels is not None:
        must_agree.append(row_labels.y)
        if row_labels.splits is not None:
            must_agree.append(row_labels.splits.T)
    if splits is not None:
        must_agree.append(splits.T)
    row_data = RowData(
        is_present=any(part is not None for part in (weight, features, row_labels, splits, rows.time)),
        weight=weight,
        must_agree=must_agree,
        seconds=_seconds(table, columns) if rows.time is None else rows.time,
        are_events=rows.time is not None,
        to_sum=_target_to_sum(table, row_labels, weight, request),
    )
    try:
        edges = merge(table, rows.ends, row_data, directed, request.settings)
    except ConflictingRows:
        may_choose = request.settings.directed is None and not request.saved
        if not (may_choose and differ_by_direction(rows.ends, row_data)):
            raise
        log.info(
            "%s: the two directions have different values, so the graph is directed (dataset.directed)", table.name
        )
        directed = True
        encoding["directed"] = True
        edges = merge(table, rows.ends, row_data, directed, request.settings)

    edge_index, distinct_edge_of = edges.listed(directed)
    distinct_attr = None if features is None else np.asarray(features.x)[edges.rows]
    if row_labels is not None:
        labels = labels_in_rows(row_labels, edges.rows)
        labels = replace(
            labels,
            y=labels.y if edges.totals is None else edges.totals,
            pairs=edge_index[:, : len(edges.rows)],
            pair_attr=distinct_attr,
            typed_pairs=rows.ends[:, edges.rows],
        )
    return Dataset(
        num_nodes=rows.num_nodes,
        edge_index=edge_index,
        edge_weight=None if edges.weight is None else edges.weight[distinct_edge_of],
        edge_attr=None if distinct_attr is None else distinct_attr[distinct_edge_of],
        edge_unscaled=None if features is None else features.unscaled,
        edge_attr_names=None if features is None else features.names,
        edge_time=None if rows.time is None else rows.time[edges.rows][distinct_edge_of],
        edge_split=None if splits is None else splits.T[edges.rows][distinct_edge_of],
        directed=directed,
        labels=labels,
    )


def _features_that_must_agree(features: FeatureMatrix, columns: list[ColumnEncoding]) -> list[np.ndarray]:
    """Numbers and small categories. Repeats such as messages differ by nature in their dates and texts."""
    plain = {
        column["name"]
        for column in columns
        if column["type"] not in ("date", "text") and len(column.get("categories", ())) <= ALWAYS_ALLOWED_WIDTH
    }
    is_plain = np.array([name in plain for name in features.names])
    x = np.asarray(features.x)
    return [x if is_plain.all() else x[:, is_plain]]


def _seconds(table: Table, columns: list[ColumnEncoding]) -> np.ndarray | None:
    """Return each row's time, from the first column of dates."""
    for encoding in columns:
        column = table.get(encoding["name"])
        if encoding["type"] == "date" and column is not None:
            return read_seconds(table, column, encoding)
    return None


def _target_to_sum(
    table: Table, labels: Labels | None, weight: np.ndarray | None, request: Request
) -> np.ndarray | None:
    """With no other weights, a target of values is what the user wants added up."""
    has_values = labels is not None and labels.kind == "values"
    if request.settings.repeated_edges != "sum" or not has_values or weight is not None or request.needs.is_format_1:
        return None
    log.info("%s: the target is added up over the rows of each edge (dataset.repeated_edges)", table.name)
    return None if labels is None else labels.y


def _edge_weights(table: Table, request: Request) -> tuple[np.ndarray | None, str | None]:
    """Return a weight for each row and the name of their column, or None for both if all edges weigh one."""
    column = weight_column(table, request)
    if column is None:
        return None, None
    # Where edges have labels, the weight may be all that tells an edge's label, so it is a feature too.
    if request.needs.labels_on != "edge":
        table.used.add(column)
    weight = read_weights(table, column)
    if (weight == 1).all():
        return None, None
    log.info("%s: the edge weights are in '%s'", table.name, table.names[column])
    return weight, table.names[column]
