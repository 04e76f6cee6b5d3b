"""Means along metapaths, such as author - paper - venue, for the nodes of a typed graph (after Yang et al. 2023)."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.data.types import Types
from gnnbench.tables.neighbours import row_normalised

MOST_HOPS = 4
MOST_PATHS_FOR_FEATURES = 12
MOST_PATHS_FOR_LABELS = 12
MOST_PATHS_OF_A_LENGTH = 1000

Metapath = tuple[int, ...]  # relations, from the one that ends at the node outward


class Metapaths:
    """Those that end at the type with the labels, the shortest first."""

    def __init__(self, data: Dataset) -> None:
        assert data.types is not None and data.types.labelled is not None and data.edge_type is not None
        self.types: Types = data.types
        self.labelled = data.types.labelled
        self.nodes = [np.flatnonzero(data.node_type == number) for number in range(len(data.types.nodes))]
        self.means = []  # for each relation, [its targets, its sources]
        for number, relation in enumerate(data.types.relations):
            source, target = data.edge_index[:, (data.edge_type == number) & np.not_equal(*data.edge_index)]
            matrix = sp.csr_array((np.ones(len(source), np.float32), (target, source)), (data.num_nodes,) * 2)
            self.means.append(row_normalised(matrix[self.nodes[relation.target]][:, self.nodes[relation.source]]))
        self._num_nodes = data.num_nodes

    def start_of(self, path: Metapath) -> int:
        """The type of node at its far end."""
        return self.types.relations[path[-1]].source if path else self.labelled

    @cached_property
    def for_features(self) -> list[Metapath]:
        return list(self._all())[:MOST_PATHS_FOR_FEATURES]

    @cached_property
    def for_labels(self) -> list[Metapath]:
        return [path for path in self._all() if self.start_of(path) == self.labelled][:MOST_PATHS_FOR_LABELS]

    def mean(self, path: Metapath, values: ndarray) -> ndarray:
        """From `values` for the nodes of the path's far type, to [N, F] with zeros outside the type with the labels."""
        for relation in reversed(path):
            values = self.means[relation] @ values
        for_all = np.zeros((self._num_nodes, values.shape[1]), np.float32)
        for_all[self.nodes[self.labelled]] = values
        return for_all

    def _all(self) -> Iterator[Metapath]:
        paths: list[Metapath] = [()]
        for _ in range(MOST_HOPS):
            paths = [
                (*path, number)
                for path in paths[:MOST_PATHS_OF_A_LENGTH]
                for number, relation in enumerate(self.types.relations)
                if relation.target == self.start_of(path)
            ]
            yield from paths
