"""The last steps before a model sees a graph: transforms, default features for data with none, and scaling."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.graph.graph import Graph
from gnnbench.tasks.setup import Setup

log = logging.getLogger(__name__)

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
        data = replace(data, encoding=data.encoding | {"default_ids": True})
        log.info("The nodes have no features, so each gets its degree and its id, both one-hot.")
    else:
        log.info("The nodes have no features, so each gets its degree, one-hot.")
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


def prepared_graph(data: Dataset, setup: Setup, seen: Callable[[Dataset], ndarray] | None = None) -> Graph:
    """Transform the data and scale it. Scaling is fitted on the nodes that `seen` marks, or else on all."""
    data = with_default_features(setup.transform(data))
    nodes = np.ones(data.num_nodes, bool) if seen is None else seen(data)
    x: Any = data.x
    attr: Any = data.edge_attr
    if data.unscaled is not None and data.unscaled.any():
        rows = np.flatnonzero(nodes[: data.num_nodes - data.num_virtual])
        x = standardized(x, data.unscaled, setup.fit("x", lambda: moments(x[:, data.unscaled][rows])))
    if attr is not None and data.edge_unscaled is not None and data.edge_unscaled.any():
        scale = setup.fit("edge_attr", lambda: moments(attr[nodes[data.edge_index[1]]][:, data.edge_unscaled]))
        attr = standardized(attr, data.edge_unscaled, scale)
    return Graph(replace(data, x=x, edge_attr=attr), setup.device)
