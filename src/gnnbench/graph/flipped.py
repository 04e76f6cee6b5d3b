"""A graph whose eigenvectors have random signs, since the sign of an eigenvector means nothing."""

import numpy as np
import torch

from gnnbench.graph.graph import Graph
from gnnbench.graph.sparse import Matrix, Sparse


class FlippedGraph(Graph):
    """Shares all of another graph's arrays. The signs go only into the rows of features that a batch takes."""

    def __init__(self, graph: Graph) -> None:
        """Draws a sign for each graph of the set and each eigenvector, from torch's generator."""
        vars(self).update(vars(graph))
        self._unflipped = graph
        self._columns = np.array(graph.data.eigenvector_columns)
        self._signs = 2 * torch.randint(2, (graph.data.num_graphs, len(self._columns))).float() - 1

    def with_edges(self, kept: np.ndarray) -> Graph:
        return FlippedGraph(self._unflipped.with_edges(kept))

    def features(self, nodes: np.ndarray | None, sparse: bool) -> Matrix:
        x = self._unflipped.features(nodes, sparse)
        signs = self._signs  # [rows, k], or [1, k] for a single graph
        if self.data.batch is not None:
            signs = signs[self.data.batch if nodes is None else self.data.batch[nodes]]
        if isinstance(x, Sparse):
            return Sparse(x.pattern, x.values * self._signs_of_entries(x, signs.numpy()))
        if nodes is None:
            x = x.clone()  # all the rows may be the data set's own memory
        x[:, self._columns] *= signs.to(self.device)
        return x

    def _signs_of_entries(self, x: Sparse, signs: np.ndarray) -> torch.Tensor:
        num_rows, num_columns = x.shape
        eigenvector_of_column = np.full(num_columns, -1)  # -1 finds the ones that are appended to the signs
        eigenvector_of_column[self._columns] = np.arange(len(self._columns))
        signs_and_ones = np.pad(signs, [(0, 0), (0, 1)], constant_values=1)
        rows = 0 if len(signs) == 1 else np.repeat(np.arange(num_rows), np.diff(x.pattern.ptr))
        return torch.from_numpy(signs_and_ones[rows, eigenvector_of_column[x.pattern.index]]).to(self.device)
