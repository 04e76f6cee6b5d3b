"""A row for each node."""

from functools import cached_property

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.tables.known_labels import NUM_FOLDS, KnownLabels, label_values, neighbours_labels
from gnnbench.tables.neighbours import Neighbours
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.node import NodeTask
from gnnbench.transforms.ids import one_hot_ids, positions_now

NUM_COORDINATES = 32
MOST_COLUMNS_FOR_EXTREMES = 16
MIN_KNOWN_SHARE = 0.5  # of the nodes in other data, for the labels and coordinates of training to be of use


def has_training_nodes(data: Dataset) -> bool:
    is_here = positions_now(data) >= 0
    return bool(is_here.sum() >= MIN_KNOWN_SHARE * max(data.num_nodes - data.num_virtual, len(is_here)))


class NodeColumns:
    """The columns of one graph's nodes that need no labels, in groups, each computed when it is first asked for."""

    def __init__(self, data: Dataset, table: Table, seen_nodes: ndarray) -> None:
        self.data = data
        self._table = table
        self._seen_nodes = seen_nodes

    def groups(self, scope: Scope) -> list[ndarray]:
        """Return arrays [N, F] to put side by side."""
        if scope == "own":
            return [self.own]
        return [self.own, *self._means] if scope == "neighbours" else [self.own, *self._means, *self._further]

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.data)

    @cached_property
    def own(self) -> ndarray:
        if self.data.x is None:
            return np.zeros((self.data.num_nodes, 0), np.float32)
        return self._table.reduced("x", self.data.x, lambda: self._seen_nodes)

    @cached_property
    def log_degree(self) -> ndarray:
        return np.log1p(self.neighbours.degree)[:, None]

    @cached_property
    def structure(self) -> ndarray:
        counts_triangles = self._table.get_or_fit("triangles", lambda: np.array([self.neighbours.can_count_triangles]))
        return self.neighbours.structure(bool(counts_triangles[0]))

    @cached_property
    def coordinates(self) -> ndarray:
        """They belong to the training graph. In another, nodes keep theirs, and a new one gets its neighbours' mean."""
        trained = self._table.get_or_fit("coordinates", lambda: self.neighbours.spectral_coordinates(NUM_COORDINATES))
        return one_hot_ids(self.data) @ trained

    @cached_property
    def _means(self) -> list[ndarray]:
        one_hop = self.neighbours.mean @ np.hstack([self.own, self.log_degree])
        return [self.log_degree, one_hop, self.neighbours.mean @ one_hop]

    @cached_property
    def _further(self) -> list[ndarray]:
        groups = [self.structure]
        if self.own.shape[1] <= MOST_COLUMNS_FOR_EXTREMES:
            groups += [self.neighbours.extremes(self.own), self.neighbours.spread(self.own)]
            groups.append(self.own - self.neighbours.mean @ self.own)
        return groups + [mean @ self.own for mean in self.neighbours.directed_means]


class NodeTable(Table[NodeTask]):
    columns_class = NodeColumns

    def rows(self, items: ndarray, scope: Scope, training: bool = False) -> ndarray:
        groups = (self.training_columns if training else self.columns).groups(scope)
        if scope == "all":
            groups = [*groups, self.columns.coordinates, self._neighbours_labels]
        return np.hstack([group[items] for group in groups], dtype=np.float32)

    @cached_property
    def training_columns(self) -> NodeColumns:
        data = self.task.train_data
        return self.columns_class(data, self, self.task.seen_nodes)

    @cached_property
    def columns(self) -> NodeColumns:
        if self.task.train_data is self.task.data:
            return self.training_columns
        return self.columns_class(self.task.data, self, self.task.seen_nodes)

    @property
    def seen_nodes(self) -> ndarray:
        return self.task.seen_nodes

    @property
    def is_transductive(self) -> bool:
        """Whether training sees the very graph whose nodes are predicted. Only then is there a scope "all"."""
        return self.task.train_data is self.task.data and self.task.data.batch is None

    @property
    def knows_nodes(self) -> bool:
        return has_training_nodes(self.task.data)

    @cached_property
    def known_labels(self) -> KnownLabels:
        """Those of the training nodes that are in this data."""
        items, y = self.task.examples["train"]
        rng = np.random.default_rng(self.task.options.seed)
        nodes = self.get_or_fit("labels.nodes", lambda: items)
        values = self.get_or_fit("labels.values", lambda: label_values(self.task.target, y))
        folds = self.get_or_fit("labels.folds", lambda: rng.permutation(len(items)) % NUM_FOLDS)
        nodes = positions_now(self.task.data)[nodes]
        is_here = nodes >= 0
        return KnownLabels(nodes[is_here], values[is_here], folds[is_here])

    @cached_property
    def _neighbours_labels(self) -> ndarray:
        return neighbours_labels(self.known_labels, self.columns.neighbours)
