"""A graph as it is known at one moment: its links, and the pairs that could be further ones."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.links.negatives import OpenPairs, PairsBetween, PairsWithin
from gnnbench.links.paths import Paths


def link_rows(data: Dataset) -> ndarray:
    """Return bool [E]: the edges that are links, from their source. In a typed graph, those of the main relation."""
    is_link = data.edge_index[0] != data.edge_index[1]
    return is_link if data.types is None else is_link & (data.edge_type == data.types.main)


def rows_of_both_ways(data: Dataset) -> ndarray:
    """Return bool [E]: the edges that a link is made of, and that go when it is hidden."""
    if data.types is None or data.edge_type is None:
        return np.ones(data.num_edges, bool)
    return np.isin(data.edge_type, [data.types.main, data.types.relations[data.types.main].reverse])


def distinct_links(data: Dataset, rows: ndarray) -> ndarray:
    """Return [P, 2], sorted: the links among some edges. Where the order of the ends is no matter, each comes once."""
    source, target = data.edge_index[:, rows & link_rows(data)]
    if not data.has_ordered_pairs:
        source, target = np.minimum(source, target), np.maximum(source, target)
    return np.stack(np.divmod(np.unique(source * data.num_nodes + target), data.num_nodes), axis=1)


class Known:
    def __init__(self, data: Dataset, exists: ndarray | None = None, repeats: bool = False) -> None:
        """`exists` [N] marks the nodes that there are by now. With `repeats`, a link may happen again."""
        self.data = data
        self.exists = np.ones(data.num_nodes, bool) if exists is None else exists
        self.repeats = repeats
        self.is_source = self.exists
        self.is_target = self.exists
        self.is_two_sided = False
        if data.types is not None:
            relation = data.types.relations[data.types.main]
            self.is_source = self.exists & (data.node_type == relation.source)
            self.is_target = self.exists & (data.node_type == relation.target)
            self.is_two_sided = relation.source != relation.target
        self.sources = np.flatnonzero(self.is_source)
        self.targets = np.flatnonzero(self.is_target)

    def with_data(self, data: Dataset) -> "Known":
        return Known(data, self.exists, self.repeats)

    @cached_property
    def links(self) -> ndarray:
        return distinct_links(self.data, np.ones(self.data.num_edges, bool))

    @cached_property
    def open_pairs(self) -> OpenPairs:
        return self.pairs_other_than(self.links)

    def pairs_other_than(self, links: ndarray) -> OpenPairs:
        if self.is_two_sided:
            return PairsBetween(links, self.sources, self.targets)
        return PairsWithin(links, self.sources)

    @cached_property
    def linked(self) -> sp.csr_array:
        """bool [N, N], from each source to its targets."""
        return self.as_matrix(self.links)

    @property
    def taken(self) -> sp.csr_array:
        """The pairs that are never suggested, beside a node with itself."""
        return self.as_matrix(self.links[:0]) if self.repeats else self.linked

    def as_matrix(self, links: ndarray) -> sp.csr_array:
        source, target = (links if self.data.has_ordered_pairs else np.vstack([links, links[:, ::-1]])).T
        return sp.csr_array((np.ones(len(source), bool), (source, target)), (self.data.num_nodes,) * 2)

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.data)
