"""The one form that all data takes between its source and a task."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
import xxhash

Features: TypeAlias = np.ndarray | sp.csr_array
Level = Literal["node", "edge", "graph"]
Kind = Literal["classes", "labels", "values"]

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Labels:
    """What is to be predicted for each of M items: the nodes, the graphs, or the edges in `pairs`.

    `classes` are int64 [M], with -1 where missing. Yes-or-no `labels` and `values` to regress are
    float32 [M, K], with NaN where missing.
    """

    level: Level
    kind: Kind
    y: np.ndarray
    names: list[str]  # of the classes, or of the K columns
    splits: np.ndarray | None = None  # int8 [S, M]: S given splits, as positions in SPLITS, or -1
    pairs: np.ndarray | None = None  # int64 [2, M]
    pair_attr: np.ndarray | None = None  # float32 [M, D]: those edges' own features
    typed_pairs: np.ndarray | None = None  # `pairs`, each the way round that the user had it
    mask_names: tuple[str, ...] = ()  # of the masks that gave `splits`, if masks did

    @property
    def known(self) -> np.ndarray:
        """The items that have a label."""
        return np.flatnonzero(self.y >= 0 if self.kind == "classes" else ~np.isnan(self.y).all(axis=1))


@dataclass(frozen=True)
class Dataset:
    """One graph, or a set of graphs laid side by side and told apart by `batch`.

    Messages go from `edge_index[0]` to `edge_index[1]`; an undirected graph lists both ways.
    Columns marked `unscaled` are in their own units and may hold NaN for gaps: a task fills and
    standardises them once it knows which rows it may look at.
    """

    num_nodes: int
    edge_index: np.ndarray  # int64 [2, E]
    x: Features | None = None  # float32 [N, F]
    edge_weight: np.ndarray | None = None  # float32 [E]
    edge_attr: np.ndarray | None = None  # float32 [E, D]
    directed: bool = False
    labels: Labels | None = None
    batch: np.ndarray | None = None  # int64 [N]: each node's graph, in any order
    series: np.ndarray | None = None  # float32 [T, N], with NaN for gaps
    unscaled: np.ndarray | None = None  # bool [F]
    edge_unscaled: np.ndarray | None = None  # bool [D], for `edge_attr` and `labels.pair_attr`
    num_virtual: int = 0  # this many of the last nodes were added by a transform and have no labels
    node_ids: np.ndarray | None = None  # the user's own, as typed
    graph_ids: np.ndarray | None = None
    x_names: list[str] | None = None  # the user's column behind each column of `x`
    edge_attr_names: list[str] | None = None
    requested_features: tuple[str, ...] = ()  # those of the names that the user asked for one by one
    encoding: dict[str, Any] = field(default_factory=dict)  # JSON: how a user's columns became arrays

    def with_edges(self, kept: np.ndarray) -> "Dataset":
        """A copy with only the edges that `kept` [E] marks."""
        weight, attr = (None if array is None else array[kept] for array in (self.edge_weight, self.edge_attr))
        return replace(self, edge_index=self.edge_index[:, kept], edge_weight=weight, edge_attr=attr)

    @property
    def num_graphs(self) -> int:
        return 1 if self.batch is None else int(self.batch.max()) + 1


# Names and ids are left out of a fingerprint. A new field is too, unless it is added here.
FINGERPRINTED = {
    Labels: ("level", "kind", "y", "splits", "pairs", "pair_attr"),
    Dataset: (
        *("num_nodes", "edge_index", "x", "edge_weight", "edge_attr", "directed", "labels", "batch", "series"),
        *("unscaled", "edge_unscaled", "num_virtual"),
    ),
}


def fingerprint(*parts: object) -> str:
    """A short hash of data sets, arrays and plain values."""
    digest = xxhash.xxh3_64()
    for part in parts:
        if isinstance(part, Dataset | Labels):
            part = fingerprint(*(getattr(part, name) for name in FINGERPRINTED[type(part)]))
        elif isinstance(part, sp.csr_array):
            part = fingerprint(part.shape, part.indptr.astype(np.int64), part.indices.astype(np.int64), part.data)
        elif isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
            part = (part.shape, part.dtype.name)
        digest.update(repr(part).encode())
    return digest.hexdigest()
