"""A row for each graph."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy import ndarray
from scipy.sparse.csgraph import connected_components

from gnnbench.errors import UserError
from gnnbench.tables import molecules
from gnnbench.tables.neighbours import row_normalised
from gnnbench.tables.nodes import NodeColumns
from gnnbench.tables.patterns import commonest, count_patterns, subtree_patterns
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.features import dense
from gnnbench.tasks.graph import GraphTask

NUM_PATTERNS = 768
DEGREE_BINS = (1, 2, 3, 4, 5, 7, 10, 15, 25, 50)  # where each starts, after that of the isolated nodes


class GraphTable(Table[GraphTask]):
    def rows(self, items: ndarray, scope: Scope, training: bool = False) -> ndarray:
        groups = [self._own[items]]
        if scope != "own":
            groups.append(self._about_neighbours[items])
        if scope in ("portable", "all"):
            groups += [self._about_whole[items], np.log1p(dense(self._pattern_counts[items]))]
        return np.hstack(groups, dtype=np.float32)

    @cached_property
    def columns(self) -> NodeColumns:
        return NodeColumns(self.task.data, self, self.seen_nodes)

    @cached_property
    def seen_nodes(self) -> ndarray:
        return np.flatnonzero(np.isin(self.task.graph_of_node, self.task.examples["train"].items))

    @cached_property
    def _own(self) -> ndarray:
        x = self.columns.own
        return np.hstack([np.log1p(self._sizes), self._mean @ x, self._sum @ x], dtype=np.float32)

    @cached_property
    def _about_neighbours(self) -> ndarray:
        neighbours = self.columns.neighbours
        total_degree = self._sum @ neighbours.degree[:, None]
        density = total_degree / np.maximum(self._sizes * (self._sizes - 1), 1)
        neighbours_means = (self._mean @ neighbours.mean) @ self.columns.own
        return np.hstack([np.log1p(total_degree), density, self._summary(self.columns.log_degree), neighbours_means])

    @cached_property
    def _about_whole(self) -> ndarray:
        """RDKit's descriptors say more about a molecule than the statistics of its graph do."""
        if self._smiles is None:
            return self._structure()
        names = self.get_or_fit("descriptors", molecules.descriptor_names)
        return molecules.descriptors(self._smiles, names)

    @cached_property
    def _pattern_counts(self) -> sp.csr_array:
        if self._smiles is None:
            patterns = subtree_patterns(self.task.data, self.task.graph_of_node)
        else:
            patterns = molecules.morgan_patterns(self._smiles)
        keys = self.get_or_fit("patterns", lambda: commonest(patterns, self.task.examples["train"].items, NUM_PATTERNS))
        return count_patterns(patterns, keys, len(self._sizes))

    @cached_property
    def _smiles(self) -> ndarray | None:
        smiles = self.task.data.smiles
        reads_smiles = self.get_or_fit("molecules", lambda: np.array([smiles is not None]))[0]
        if reads_smiles and smiles is None:
            raise UserError("This model was trained on SMILES, so it needs them too: give dataset.smiles.")
        return smiles if reads_smiles else None

    def _structure(self) -> ndarray:
        neighbours = self.columns.neighbours
        degree_bins = np.eye(len(DEGREE_BINS) + 1, dtype=np.float32)[np.digitize(neighbours.degree, DEGREE_BINS)]
        _, component = connected_components(neighbours.both_ways, directed=False)
        num_components = self._sum @ (1 / np.bincount(component)[component, None])
        num_cycles = self._sum @ neighbours.degree[:, None] / 2 - self._sizes + num_components.round()
        counts = np.hstack([num_components.round(), num_cycles.clip(min=0)])
        summaries = [self._summary(self.columns.structure), self._summary(self.columns.own)]
        return np.hstack([self._mean @ degree_bins, np.log1p(counts), *summaries], dtype=np.float32)

    def _summary(self, values: ndarray) -> ndarray:
        """Return [G, 4 F]: the mean, standard deviation, least and greatest of `values` [N, F] in each graph."""
        has_nodes = self._sizes[:, 0] > 0
        starts = self._sum.indptr[:-1][has_nodes]
        by_graph = values[self._sum.indices]
        least = np.zeros((len(has_nodes), values.shape[1]), np.float32)
        greatest = np.zeros_like(least)
        least[has_nodes] = np.minimum.reduceat(by_graph, starts)
        greatest[has_nodes] = np.maximum.reduceat(by_graph, starts)
        mean = self._mean @ values
        variance = self._mean @ (values - self._sum.T @ mean) ** 2
        return np.hstack([mean, np.sqrt(variance), least, greatest], dtype=np.float32)

    @cached_property
    def _sum(self) -> sp.csr_array:
        """[G, N]: adds up the real nodes of each graph."""
        graphs = self.task.graph_of_node
        shape = len(self.task.labels.y), self.task.data.num_nodes
        return sp.csr_array((np.ones(len(graphs), np.float32), (graphs, np.arange(len(graphs)))), shape)

    @cached_property
    def _mean(self) -> sp.csr_array:
        return row_normalised(self._sum)

    @cached_property
    def _sizes(self) -> ndarray:
        return self._sum.sum(axis=1)[:, None]
