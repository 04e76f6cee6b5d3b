"""Refuse data that would train to a wrong result, or fail far from the cause."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError

MAX_ENTRIES = 2**31 - 1  # sparse products index with 32 bits


def check(data: Dataset) -> Dataset:
    x: Any = data.x
    if max(data.num_nodes + data.edge_index.shape[1], x.nnz if sp.issparse(x) else 0) > MAX_ENTRIES:
        raise UserError(f"The limit is {MAX_ENTRIES:,} nodes and edges together, and as many sparse feature values.")
    if data.edge_index.size and not 0 <= data.edge_index.min() <= data.edge_index.max() < data.num_nodes:
        raise UserError(f"edge_index names nodes outside 0 to {data.num_nodes - 1}.")
    pairs = data.labels.pairs if data.labels else None
    if pairs is not None and pairs.size and not 0 <= pairs.min() <= pairs.max() < data.num_nodes:
        raise UserError(f"edge_label_index names nodes outside 0 to {data.num_nodes - 1}.")
    if data.labels and pairs is not None and pairs.shape[1] != len(data.labels.y):
        raise UserError(f"edge_label has {len(data.labels.y)} rows, but needs {pairs.shape[1]}.")
    for name, size in (
        ("x", data.num_nodes),
        ("edge_weight", data.edge_index.shape[1]),
        ("edge_attr", data.edge_index.shape[1]),
    ):
        array = getattr(data, name)
        if array is not None and array.shape[0] != size:
            raise UserError(f"{name} has {array.shape[0]} rows, but needs {size}.")
    if data.edge_weight is not None and not (np.isfinite(data.edge_weight) & (data.edge_weight >= 0)).all():
        raise UserError(
            "edge_weight has negative or missing values, which normalisation cannot take. "
            "Use edge features for signed values."
        )
    for name, array, gaps_allowed in (("x", x, data.unscaled), ("edge_attr", data.edge_attr, data.edge_unscaled)):
        if array is not None and gaps_allowed is None and not _is_finite(array):
            raise UserError(f"The features in {name} have NaN or infinite values.")
    if data.labels is not None and np.isinf(data.labels.y).any():
        raise UserError("The labels have infinite values. Mark a missing one with NaN.")
    return data


def _is_finite(array: Any) -> bool:
    """By its sum, which needs no copy of features that are on disk."""
    return bool(np.isfinite((array.data if sp.issparse(array) else array).sum(dtype=np.float64)))
