"""Refuse data that would train to a wrong result, or fail far from the cause."""

import numpy as np

from gnnbench.data.dataset import Dataset, Features, Labels
from gnnbench.data.edges import are_nodes
from gnnbench.errors import UserError

MAX_ENTRIES = 2**31 - 1  # sparse products index with 32 bits


def check(data: Dataset) -> Dataset:
    """Return the data as it is, or raise a `UserError` that names the array at fault."""
    _check_size(data)
    if not are_nodes(data.edge_index, data.num_nodes):
        raise UserError(f"edge_index names nodes outside 0 to {data.num_nodes - 1}.")
    if data.labels is not None:
        _check_labels(data.labels, data.num_nodes)
    _check_rows(data)
    _check_values(data)
    return data


def _check_size(data: Dataset) -> None:
    num_sparse_values = 0 if data.x is None or isinstance(data.x, np.ndarray) else data.x.nnz
    if max(data.num_nodes + data.num_edges, num_sparse_values) > MAX_ENTRIES:
        raise UserError(f"The limit is {MAX_ENTRIES:,} nodes and edges together, and as many sparse feature values.")


def _check_labels(labels: Labels, num_nodes: int) -> None:
    if labels.pairs is not None:
        if not are_nodes(labels.pairs, num_nodes):
            raise UserError(f"edge_label_index names nodes outside 0 to {num_nodes - 1}.")
        if labels.pairs.shape[1] != len(labels.y):
            raise UserError(f"edge_label has {len(labels.y)} rows, but needs {labels.pairs.shape[1]}.")
    if np.isinf(labels.y).any():
        raise UserError("The labels have infinite values. Mark a missing one with NaN.")


def _check_rows(data: Dataset) -> None:
    per_node = [(name, getattr(data, name)) for name in ("x", "node_type", "node_time")]
    per_edge = [(name, getattr(data, name)) for name in ("edge_weight", "edge_attr", "edge_type", "edge_time")]
    for arrays, num_rows in (
        ([*per_node, *data.node_attrs.items()], data.num_nodes),
        ([*per_edge, *data.edge_attrs.items()], data.num_edges),
        ([*data.graph_attrs.items()], data.num_graphs),
    ):
        for name, array in arrays:
            if array is not None and array.shape[0] != num_rows:
                raise UserError(f"{name} has {array.shape[0]} rows, but needs {num_rows}.")


def _check_values(data: Dataset) -> None:
    weight = data.edge_weight
    if weight is not None and not (np.isfinite(weight) & (weight >= 0)).all():
        raise UserError(
            "edge_weight has negative or missing values, which normalisation cannot take. "
            "Use edge features for signed values."
        )
    for name, features, unscaled in (("x", data.x, data.unscaled), ("edge_attr", data.edge_attr, data.edge_unscaled)):
        may_have_gaps = unscaled is not None
        if features is not None and not may_have_gaps and not _is_finite(features):
            raise UserError(f"The features in {name} have NaN or infinite values.")


def _is_finite(features: Features) -> bool:
    """Judge by the sum, which needs no copy of features that are on disk."""
    values = features if isinstance(features, np.ndarray) else features.data
    return bool(np.isfinite(values.sum(dtype=np.float64)))
