"""What a graph's structure says about each node."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset

PAGERANK_STEPS = 20
DAMPING = 0.85
SPECTRAL_STEPS = 30  # of subspace iteration: a fixed amount of work, where a solver might not converge
MOST_PATHS_FOR_TRIANGLES = 50_000_000  # of two steps, which counting them goes through
ROWS_AT_ONCE = 2**14


class Neighbours:
    """The means over each node's neighbours. Self-loops do not count, so no node is its own neighbour."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        source, target = data.edge_index
        self._is_loop = source == target
        weights = np.ones(data.num_edges, np.float32) if data.edge_weight is None else data.edge_weight
        if data.types is not None and data.edge_type is not None:  # each relation into a node weighs the same
            _, group = np.unique(data.edge_type * data.num_nodes + target, return_inverse=True)
            weights = (weights / np.bincount(group, weights)[group].clip(min=1e-12)).astype(np.float32)
        self.incoming = sp.csr_array((weights * ~self._is_loop, (target, source)), (data.num_nodes,) * 2)
        self.incoming.eliminate_zeros()
        self.both_ways = sp.csr_array(self.incoming + self.incoming.T) if data.directed else self.incoming
        self.degree = np.diff(self.both_ways.indptr).astype(np.float32)
        self.mean = row_normalised(self.both_ways)

    @cached_property
    def symmetric(self) -> sp.csr_array:
        """D^-1/2 A D^-1/2."""
        return _scaled_on_both_sides(self.both_ways, self.both_ways.sum(axis=1))

    @cached_property
    def directed_means(self) -> list[sp.csr_array]:
        """Over the edges in and the edges out, or nothing if the graph is undirected."""
        if not self.data.directed:
            return []
        return [row_normalised(self.incoming), row_normalised(sp.csr_array(self.incoming.T))]

    def extremes(self, values: ndarray) -> ndarray:
        """Return [N, 2 F]: the least and the greatest among the neighbours, or a node's own if it has none."""
        has_any = self.degree > 0
        starts = self.both_ways.indptr[:-1][has_any]
        extremes = np.repeat(values, 2, axis=1)
        for column in range(values.shape[1] if has_any.any() else 0):
            gathered = np.ascontiguousarray(values[:, column])[self.both_ways.indices]
            extremes[has_any, 2 * column] = np.minimum.reduceat(gathered, starts)
            extremes[has_any, 2 * column + 1] = np.maximum.reduceat(gathered, starts)
        return extremes

    def spread(self, values: ndarray) -> ndarray:
        """Return the standard deviation among the neighbours."""
        return np.sqrt(np.maximum(self.mean @ values**2 - (self.mean @ values) ** 2, 0))

    def structure(self, counts_triangles: bool) -> ndarray:
        """Return [N, F]: degrees, those of the neighbours, PageRank, and means of the edges' own data."""
        log_degree = np.log1p(self.degree)[:, None]
        columns = [self.extremes(log_degree), self.spread(log_degree), np.log(self._pagerank())[:, None]]
        columns += [np.log1p(np.diff(mean.indptr))[:, None] for mean in self.directed_means]
        if counts_triangles:
            columns.append(self._clustering()[:, None])
        if self.data.edge_weight is not None:
            columns.append(np.log1p(self.both_ways.sum(axis=1))[:, None])
        if self.data.edge_attr is not None:
            ends = self.data.edge_index if self.data.directed else self.data.edge_index[1:]
            columns += [self._mean_of_edges(self.data.edge_attr, nodes) for nodes in ends]
        return np.hstack(columns, dtype=np.float32)

    @property
    def can_count_triangles(self) -> bool:
        return float(np.sum(self.degree.astype(np.float64) ** 2)) <= MOST_PATHS_FOR_TRIANGLES

    def spectral_coordinates(self, count: int) -> ndarray:
        """Return [N, count]. Adding the mean degree to every degree keeps small components from using them up."""
        strength = self.both_ways.sum(axis=1)
        matrix = _scaled_on_both_sides(self.both_ways, strength + strength.mean())
        basis = np.random.default_rng(0).standard_normal((len(strength), min(count, len(strength))), np.float32)
        for step in range(SPECTRAL_STEPS):
            basis = matrix @ basis + basis / 4  # the shift favours communities over two-sided patterns
            if step % 5 == 4:
                basis = np.linalg.qr(basis)[0]
        _, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
        coordinates = basis @ rotation[:, ::-1]
        lengths = np.linalg.norm(coordinates, axis=1, keepdims=True)
        return coordinates / (lengths + lengths.mean() / 10 + 1e-12)

    def _pagerank(self) -> ndarray:
        """Scaled so that the mean is near one on a graph of any size."""
        walk = sp.csr_array(row_normalised(sp.csr_array(self.incoming.T)).T)
        rank = np.ones(self.data.num_nodes, np.float32)
        for _ in range(PAGERANK_STEPS):
            rank = DAMPING * (walk @ rank) + 1 - DAMPING
        return rank

    def _clustering(self) -> ndarray:
        links = sp.csr_array((self.both_ways != 0), dtype=np.float32)
        blocks = (links[start : start + ROWS_AT_ONCE] for start in range(0, links.shape[0], ROWS_AT_ONCE))
        closed = np.concatenate([((block @ links) * block).sum(axis=1) for block in blocks])
        return closed / np.maximum(self.degree * (self.degree - 1), 1)

    def _mean_of_edges(self, values: ndarray, nodes: ndarray) -> ndarray:
        edges = np.arange(len(nodes))
        incidence = sp.csr_array((np.ones(len(nodes), np.float32), (nodes, edges)), (self.data.num_nodes, len(nodes)))
        return row_normalised(incidence) @ values


def row_normalised(matrix: sp.csr_array) -> sp.csr_array:
    totals = matrix.sum(axis=1)
    return sp.csr_array(sp.diags_array(np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)) @ matrix)


def _scaled_on_both_sides(matrix: sp.csr_array, totals: ndarray) -> sp.csr_array:
    scale = sp.diags_array(np.divide(1, np.sqrt(totals), out=np.zeros_like(totals), where=totals > 0))
    return sp.csr_array(scale @ matrix @ scale)
