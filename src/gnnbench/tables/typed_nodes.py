"""A row for each node of a typed graph. Means over all the neighbours would mix the types, so it follows metapaths."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy import ndarray

from gnnbench.tables.known_labels import neighbours_labels
from gnnbench.tables.metapaths import Metapath, Metapaths
from gnnbench.tables.nodes import NodeColumns, NodeTable
from gnnbench.tables.table import Scope
from gnnbench.tasks.features import unseen_columns
from gnnbench.transforms.ids import own_ids

MOST_HOPS_FOR_NEIGHBOURS = 2


class TypedNodeColumns(NodeColumns):
    def groups(self, scope: Scope) -> list[ndarray]:
        paths: list[Metapath] = [()] if scope == "own" else [(), *self.metapaths.for_features]
        if scope == "neighbours":
            paths = [path for path in paths if len(path) <= MOST_HOPS_FOR_NEIGHBOURS]
        if scope != "all":  # a type with no features has only its ids to tell
            paths = [path for path in paths if self.metapaths.start_of(path) not in self.metapaths.types.featureless]
        for path in paths:
            if path not in self._along:
                self._along[path] = self.metapaths.mean(path, self._of_type(self.metapaths.start_of(path)))
        groups = [self._along[path] for path in paths] or [np.zeros((self.data.num_nodes, 0), np.float32)]
        return groups if scope == "own" else [*groups, self.log_degree, self.structure]

    @cached_property
    def metapaths(self) -> Metapaths:
        return Metapaths(self.data)

    @cached_property
    def _along(self) -> dict[Metapath, ndarray]:
        return {}

    def _of_type(self, node_type: int) -> ndarray:
        """The features of one type's nodes, or else their ids. Wide ones are reduced."""
        nodes = self.metapaths.nodes[node_type]
        has_features = self.data.x is not None and node_type not in self.metapaths.types.featureless
        x = (self.data.x if self.data.x is not None and has_features else own_ids(self.data, [node_type]))[nodes]
        is_seen = np.isin(nodes, self._seen_nodes)
        unseen = self._table.get_or_fit(f"type{node_type}.unseen", lambda: np.array(unseen_columns(x, is_seen), int))
        x = x[:, np.setdiff1d(np.arange(x.shape[1]), unseen)]
        return self._table.reduced(f"type{node_type}", x, lambda: np.flatnonzero(is_seen))


class TypedNodeTable(NodeTable):
    columns_class = TypedNodeColumns
    columns: TypedNodeColumns

    @cached_property
    def _neighbours_labels(self) -> ndarray:
        metapaths = self.columns.metapaths

        def spread(shown: ndarray) -> Iterator[ndarray]:
            labels = shown[metapaths.nodes[metapaths.labelled]]
            return (metapaths.mean(path, labels) for path in metapaths.for_labels)

        return neighbours_labels(self.known_labels, self.columns.neighbours, spread if metapaths.for_labels else None)
