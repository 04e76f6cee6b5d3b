"""The one form that all data takes between its source and a task."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
import xxhash

from gnnbench.data import padding
from gnnbench.data.calendars import Calendar
from gnnbench.data.settings import Kind, Level
from gnnbench.data.types import Types

Features: TypeAlias = np.ndarray | sp.csr_array
Attributes: TypeAlias = dict[str, np.ndarray]

SPLITS = ("train", "val", "test")
NO_TIME = np.iinfo(np.int64).min  # of a node or an edge that has none, where others have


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
        if self.kind == "classes":
            return np.flatnonzero(self.y >= 0)
        return np.flatnonzero(~np.isnan(self.y).all(axis=1))


@dataclass(frozen=True)
class Dataset:
    """One graph, or a set of G graphs laid side by side and told apart by `batch`.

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
    calendar: Calendar | None = None  # the time of each of those T steps, if the series has dates
    unscaled: np.ndarray | None = None  # bool [F]
    edge_unscaled: np.ndarray | None = None  # bool [D], for `edge_attr` and `labels.pair_attr`
    eigenvector_columns: tuple[int, ...] = ()  # of `x`, added by a transform: training flips their signs at random
    num_virtual: int = 0  # this many of the last nodes were added by a transform and have no labels
    node_ids: np.ndarray | None = None  # the user's own, as typed
    graph_ids: np.ndarray | None = None
    x_names: list[str] | None = None  # the user's column behind each column of `x`
    edge_attr_names: list[str] | None = None
    requested_features: tuple[str, ...] = ()  # those of the names that the user asked for one by one
    plain_features: tuple[str, ...] | None = None  # names whose numbers keep their scale; None stands for all
    smiles: np.ndarray | None = None  # object [G], for molecules
    encoding: dict[str, Any] = field(default_factory=dict)  # JSON: how a user's columns became arrays
    came_batched: bool = False  # whether `batch` is the source's own vector, and not made from a list of graphs

    node_type: np.ndarray | None = None  # int64 [N]
    edge_type: np.ndarray | None = None  # int64 [E]
    node_time: np.ndarray | None = None  # int64 [N]
    edge_time: np.ndarray | None = None  # int64 [E]
    types: Types | None = None  # what those of nodes and edges stand for; then every edge has its way back
    edge_split: np.ndarray | None = None  # int8 [E, S]: the data's own splits of its links, as `Labels.splits`

    # Whatever else came in, by its own name and in its own dtype, but never labels or masks.
    # `x` and `edge_attr` are here too, as they came, if they had to be converted for the fields above.
    node_attrs: Attributes = field(default_factory=dict)  # each [N, ...]
    edge_attrs: Attributes = field(default_factory=dict)  # each [E, ...]
    graph_attrs: Attributes = field(default_factory=dict)  # each [G, ...]

    @property
    def num_edges(self) -> int:
        return self.edge_index.shape[1]

    @property
    def num_graphs(self) -> int:
        return 1 if self.batch is None else int(self.batch.max()) + 1

    @property
    def shown_ids(self) -> np.ndarray:
        """The nodes' ids, or else their positions: in a typed graph, among the nodes of their type."""
        if self.node_ids is not None:
            return self.node_ids
        if self.types is None or self.node_type is None:
            return np.arange(self.num_nodes)
        return np.arange(self.num_nodes) - self.node_type.searchsorted(self.node_type)

    @property
    def has_ordered_pairs(self) -> bool:
        """Whether it matters which end of a labelled edge or a link comes first."""
        return self.directed or (self.types is not None and self.types.main_is_one_way)

    def with_edges(self, kept: np.ndarray) -> "Dataset":
        """Return a copy with only the edges that `kept` marks [E] or lists."""

        def kept_rows(array: np.ndarray | None) -> np.ndarray | None:
            return None if array is None else array[kept]

        return replace(
            self,
            edge_index=self.edge_index[:, kept],
            edge_weight=kept_rows(self.edge_weight),
            edge_attr=kept_rows(self.edge_attr),
            edge_type=kept_rows(self.edge_type),
            edge_time=kept_rows(self.edge_time),
            edge_split=kept_rows(self.edge_split),
            edge_attrs={name: array[kept] for name, array in self.edge_attrs.items()},
        )

    def with_node_attributes_of(self, nodes: np.ndarray) -> "Dataset":
        """Return a copy whose types, times and further attributes of nodes are the rows of `nodes`."""
        return replace(
            self,
            node_type=None if self.node_type is None else self.node_type[nodes],
            node_time=None if self.node_time is None else self.node_time[nodes],
            node_attrs={name: array[nodes] for name, array in self.node_attrs.items()},
        )

    def with_added_edges(self, edges: np.ndarray) -> "Dataset":
        """Return a copy with `edges` [2, K] after the others. `padding` says what data they get."""
        count = edges.shape[1]
        return replace(
            self,
            edge_index=np.hstack([self.edge_index, edges]),
            edge_weight=padding.weights(self.edge_weight, count),
            edge_attr=padding.features(self.edge_attr, self.edge_unscaled, count),
            edge_type=padding.types(self.edge_type, count),
            edge_time=padding.times(self.edge_time, count),
            edge_attrs=padding.attributes(self.edge_attrs, count),
        )

    def with_added_nodes(self, graphs: np.ndarray) -> "Dataset":
        """Return a copy with K virtual nodes after the others, one in each of `graphs` [K].

        `padding` says what data they get. Labels, series and node ids keep their length.
        """
        count = len(graphs)
        return replace(
            self,
            num_nodes=self.num_nodes + count,
            num_virtual=self.num_virtual + count,
            batch=None if self.batch is None else np.concatenate([self.batch, graphs]),
            x=padding.features(self.x, self.unscaled, count),
            node_type=padding.types(self.node_type, count),
            node_time=padding.times(self.node_time, count),
            node_attrs=padding.attributes(self.node_attrs, count),
        )


# Stored runs hold fingerprints, so these two lists never change. Names and ids are left out.
ALWAYS_HASHED = {
    Labels: ("level", "kind", "y", "splits", "pairs", "pair_attr"),
    Dataset: (
        "num_nodes",
        "edge_index",
        "x",
        "edge_weight",
        "edge_attr",
        "directed",
        "labels",
        "batch",
        "series",
        "unscaled",
        "edge_unscaled",
        "num_virtual",
    ),
}
# A new field of `Dataset` belongs here, where it leaves the fingerprint of data without it as it is.
HASHED_IF_SET = (
    *("node_type", "edge_type", "node_time", "edge_time", "edge_split"),
    *("node_attrs", "edge_attrs", "graph_attrs"),
)


def fingerprint(*parts: object) -> str:
    """Return a short hash of data sets, arrays and plain values."""
    digest = xxhash.xxh3_64()
    for part in parts:
        if isinstance(part, Dataset | Labels):
            part = fingerprint(*_hashed_values(part))
        elif isinstance(part, sp.csr_array):
            part = fingerprint(part.shape, part.indptr.astype(np.int64), part.indices.astype(np.int64), part.data)
        elif isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
            part = (part.shape, part.dtype.name)
        digest.update(repr(part).encode())
    return digest.hexdigest()


def node_fingerprint(data: Dataset) -> str:
    """Equal for data sets that have the same real nodes in the same order."""
    ids = None if data.node_ids is None else "\0".join(data.node_ids)
    return fingerprint(data.num_nodes - data.num_virtual, ids)


def _hashed_values(data: Dataset | Labels) -> list[object]:
    values = [getattr(data, name) for name in ALWAYS_HASHED[type(data)]]
    if isinstance(data, Labels):
        return values
    for name in HASHED_IF_SET:
        value = getattr(data, name)
        if isinstance(value, dict):
            for key in sorted(value):
                values += [name, key, value[key]]
        elif value is not None:
            values += [name, value]
    if data.calendar is not None:
        values += ["calendar", data.calendar.times]
    return values
