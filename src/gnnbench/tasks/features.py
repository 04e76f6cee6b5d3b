"""The last steps before a model sees features: a default for data with none, and scaling."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset

MAX_DEGREE = 63  # larger ones share its column

Moments = dict[str, list[float]]


def with_default_features(data: Dataset) -> Dataset:
    """One-hot degrees for data with no features; on a single graph, one-hot ids as well.

    Where nodes are to be labelled from edge features, ids would only be learnt by heart.
    """
    if data.x is not None:
        return data
    degree = np.bincount(data.edge_index[1], minlength=data.num_nodes).clip(max=MAX_DEGREE)
    x = sp.eye_array(MAX_DEGREE + 1, dtype=np.float32, format="csr")[degree]
    from_edges = data.edge_attr is not None and data.labels is not None and data.labels.level == "node"
    if data.batch is None and not from_edges:
        x = sp.hstack([x, sp.eye_array(data.num_nodes, dtype=np.float32, format="csr")], format="csr")
    return replace(data, x=x)


def moments(values: Any) -> Moments:
    """Each column's mean and standard deviation, over what is not NaN. A constant column keeps its scale."""
    values = values.toarray() if sp.issparse(values) else values
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column of nothing but gaps
        mean, std = np.nanmean(values, axis=0, dtype=np.float64), np.nanstd(values, axis=0, dtype=np.float64)
    return {"mean": np.nan_to_num(mean).tolist(), "std": np.where(std > 0, std, 1).tolist()}


def standardized(x: Any, columns: ndarray, scale: Moments) -> Any:
    """A copy of x, dense or sparse, with the marked columns in standard units and their gaps at the mean."""
    values = x[:, columns].toarray() if sp.issparse(x) else x[:, columns]
    values -= np.array(scale["mean"], np.float32)
    values /= np.array(scale["std"], np.float32)
    values[np.isnan(values)] = 0
    if columns.all():
        return np.ascontiguousarray(values)
    if not sp.issparse(x):
        x = x.copy()
        x[:, columns] = values
        return x
    joined = sp.hstack([x[:, ~columns], sp.csr_array(values)], format="csr")
    return joined[:, np.argsort(np.argsort(columns, kind="stable"))]
