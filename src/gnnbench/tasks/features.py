"""The last steps before a method sees the data: default features where it has none, and scaling."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypedDict, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features
from gnnbench.transforms.ids import own_ids
from gnnbench.tree import Tree

log = logging.getLogger(__name__)

MAX_DEGREE = 63  # larger degrees share its column

Value = TypeVar("Value")


class Moments(TypedDict):
    mean: list[float]
    std: list[float]


@dataclass(frozen=True)
class Fitted:
    """What preprocessing has learnt from the data, as JSON. Training fills it, and `predict` reads it back."""

    values: Tree = field(default_factory=dict)

    @property
    def is_of_finished_run(self) -> bool:
        """Then a step that is not among the values is one that training did not take."""
        return "data" in self.values

    def get_or_fit(self, name: str, fit: Callable[[], Value]) -> Value:
        if name not in self.values:
            self.values[name] = fit()
        return self.values[name]


def with_default_features(data: Dataset) -> Dataset:
    """Give data with no features one-hot degrees, and on a single graph one-hot ids as well."""
    if data.types is not None:
        return _with_features_of_types(data)
    if data.x is not None:
        return data
    one_hot_degrees = _one_hot_degrees(data)
    # Where nodes are to be labelled from edge features, ids would only be learnt by heart.
    labels_follow_edges = data.edge_attr is not None and data.labels is not None and data.labels.level == "node"
    if data.batch is not None or labels_follow_edges:
        log.info("The nodes have no features, so each gets its degree, one-hot.")
        return replace(data, x=one_hot_degrees)
    log.info("The nodes have no features, so each gets its degree and its id, both one-hot.")
    x = sp.hstack([one_hot_degrees, own_ids(data)], format="csr")
    return replace(data, x=x, encoding=data.encoding | {"default_ids": True})


def _with_features_of_types(data: Dataset) -> Dataset:
    """Every node gets its type, one-hot, and those of a type with no features get their ids."""
    assert data.types is not None and data.node_type is not None
    types = data.types
    added = [sp.eye_array(len(types.nodes) + 1, len(types.nodes), dtype=np.float32, format="csr")[data.node_type]]
    if types.featureless:
        names = ", ".join(types.nodes[number] for number in types.featureless)
        log.info("With no features, each node of these types gets its id, one-hot: %s", names)
        ids = [own_ids(data, [number]) for number in types.featureless]
        # A layer's first weights shrink with its inputs. This gives a small type those of a layer of its own.
        total = sum(own.shape[1] for own in ids) + (0 if data.x is None else data.x.shape[1])
        added += [own * np.float32(np.sqrt(total / max(own.shape[1], 1))) for own in ids]
    if data.x is None:
        added.append(_one_hot_degrees(data))
    width = sum(part.shape[1] for part in added)
    if isinstance(data.x, ndarray) and not types.featureless:
        x = np.hstack([data.x, added[0].toarray()])
    else:
        x = sp.hstack(added if data.x is None else [sp.csr_array(data.x), *added], format="csr")
    unscaled = None if data.unscaled is None else np.pad(data.unscaled, (0, width))
    return replace(data, x=x, unscaled=unscaled, encoding=data.encoding | {"default_ids": bool(types.featureless)})


def _one_hot_degrees(data: Dataset) -> sp.csr_array:
    degrees = np.bincount(data.edge_index[1], minlength=data.num_nodes).clip(max=MAX_DEGREE)
    return sp.eye_array(MAX_DEGREE + 1, dtype=np.float32, format="csr")[degrees]


def id_runs(data: Dataset, seen: ndarray) -> list[list[int]]:
    """The nodes that may get an id, as `own_ids` reads them: the start, stop and type of each run of such nodes."""
    types = np.where(seen, 0 if data.node_type is None else data.node_type, -1)
    starts = np.flatnonzero(np.diff(types, prepend=-2))
    runs = np.column_stack([starts, np.append(starts[1:], len(types)), types[starts]])
    return runs[runs[:, 2] >= 0].tolist()


def unseen_columns(values: Features | None, rows: ndarray) -> list[int]:
    """Those that are zero in all the rows that are marked."""
    if values is None:
        return []
    return np.flatnonzero(np.asarray((values[np.flatnonzero(rows)] != 0).sum(axis=0)) == 0).tolist()


def scaled(data: Dataset, seen: ndarray, fitted: Fitted) -> Dataset:
    """Standardise the columns that are in their own units, by the nodes that `seen` [N] marks and their edges."""
    x, columns = data.x, data.unscaled
    if x is not None and columns is not None and columns.any():
        rows = np.flatnonzero(seen[: data.num_nodes - data.num_virtual])
        scale = fitted.get_or_fit("x", lambda: moments(x[:, columns][rows]))
        data = replace(data, x=standardized(x, columns, scale))

    edge_attr, edge_columns = data.edge_attr, data.edge_unscaled
    if edge_attr is not None and edge_columns is not None and edge_columns.any():
        edges = seen[data.edge_index[1]]
        scale = fitted.get_or_fit("edge_attr", lambda: moments(edge_attr[edges][:, edge_columns]))
        data = replace(data, edge_attr=standardized(edge_attr, edge_columns, scale))
    return data


def moments(values: Features) -> Moments:
    """Each column's mean and standard deviation, ignoring NaN. A constant column keeps its scale."""
    values = dense(values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be nothing but gaps
        mean = np.nanmean(values, axis=0, dtype=np.float64)
        std = np.nanstd(values, axis=0, dtype=np.float64)
    return Moments(mean=np.where(np.isnan(mean), 0, mean).tolist(), std=np.where(std > 0, std, 1).tolist())


def standardized(x: Features, columns: ndarray, scale: Moments) -> Features:
    """A copy of `x` with the marked columns in standard units, and their gaps at the mean."""
    values = dense(x[:, columns])
    values -= np.array(scale["mean"], np.float32)
    values /= np.array(scale["std"], np.float32)
    values[np.isnan(values)] = 0
    if columns.all():
        return np.ascontiguousarray(values)
    if isinstance(x, ndarray):
        x = x.copy()
        x[:, columns] = values
        return x
    others_then_scaled = sp.hstack([x[:, ~columns], sp.csr_array(values)], format="csr")
    original_order = np.argsort(np.argsort(columns, kind="stable"))
    return others_then_scaled[:, original_order]


def dense(x: Features) -> ndarray:
    return x if isinstance(x, ndarray) else x.toarray()
