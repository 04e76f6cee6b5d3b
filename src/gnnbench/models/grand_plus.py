"""GRAND+ (Feng et al. 2022): an MLP on a random average of each node's top k of personalised PageRank."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnbench.graph.graph import Graph
from gnnbench.graph.operators import adjacency
from gnnbench.graph.sparse import Matrix, Sparse, project
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable, make_norm
from gnnbench.models.settings import GrandPlusSettings

ROWS_AT_ONCE = 1024  # of PageRank, before they are cut to their top k


class GrandPlus(Accelerable, Encoder):
    """Training drops nodes from each node's top k, and averages the rest. Evaluation averages over all nodes."""

    def __init__(self, in_channels: int, out_channels: int, settings: GrandPlusSettings) -> None:
        super().__init__()
        self.settings = settings
        self.node_dropout = nn.Dropout(settings.node_dropout)
        self.layers = nn.Sequential()
        if settings.unit_length:
            self.layers.append(UnitLength())
        if settings.norm:
            self.layers.append(make_norm(settings.norm, in_channels))
        if settings.input_dropout:
            self.layers.append(nn.Dropout(settings.input_dropout))
        width = in_channels
        for _ in range(settings.num_layers - 1):
            self.layers.append(nn.Linear(width, settings.hidden_channels))
            width = settings.hidden_channels
            self.layers.extend([nn.ReLU(), make_norm(settings.norm, width), nn.Dropout(settings.dropout)])
        self.head = nn.Linear(width, out_channels)
        self._pagerank: PageRank | None = None

    def forward(self, view: View) -> Tensor:
        if self._pagerank is None or self._pagerank.graph is not view.graph:
            self._pagerank = PageRank(view.graph, self.settings)
        pagerank = self._pagerank
        if self.training:
            x = self._random_averages(pagerank, view.nodes)
        elif self._starts_linear:  # so that layer can go first, and narrow what is averaged
            first = self.layers[0]
            assert isinstance(first, nn.Linear)
            averages = pagerank.average(project(pagerank.sparse_features, first.weight, first.bias))
            return self.head(self.layers[1:](averages[view.nodes]))
        else:
            x = pagerank.averaged_features[view.nodes]
        return self.head(self.layers(x))

    @property
    def _starts_linear(self) -> bool:
        """Whether the averaged features go straight into a hidden linear layer."""
        return len(self.layers) > 0 and isinstance(self.layers[0], nn.Linear)

    def _random_averages(self, pagerank: "PageRank", nodes: np.ndarray) -> Matrix:
        sources, weights = pagerank.top_k
        kept = self.node_dropout(torch.from_numpy(weights[nodes]))
        shares = F.normalize(kept, p=1).numpy()
        rows, ranks = shares.nonzero()
        shape = (len(nodes), pagerank.graph.num_nodes)
        matrix = sp.csr_array((shares[rows, ranks], (rows, sources[nodes[rows], ranks])), shape)
        averages = matrix @ pagerank.x
        if sp.issparse(averages):
            if self._starts_linear:
                return _as_sparse(averages, pagerank.graph.device)
            averages = averages.toarray()
        return torch.from_numpy(averages).to(pagerank.graph.device)


class PageRank:
    """The sum over h = 0 to `hops` of ((1 - alpha) P)^h, where P is A + I with rows that sum to one."""

    def __init__(self, graph: Graph, settings: GrandPlusSettings) -> None:
        self.graph = graph
        self.settings = settings
        assert graph.data.x is not None
        self.x = graph.data.x
        values, diagonal = graph.weights(adjacency, "row", 1)
        neighbours = sp.csr_array((values, graph.source, graph.ptr), (graph.num_nodes, graph.num_nodes))
        self.step = (1 - settings.alpha) * (neighbours + sp.diags_array(diagonal)).tocsr()

    def average(self, x: Tensor) -> Tensor:
        """Each node's average of all the rows of `x`."""
        step = _as_sparse(self.step, x.device)
        total = x
        for _ in range(self.settings.hops):
            total = (step @ total).add_(x)
        return total / sum((1 - self.settings.alpha) ** hop for hop in range(self.settings.hops + 1))

    @cached_property
    def averaged_features(self) -> Tensor:
        x = self.graph.features(None, sparse=False)
        assert isinstance(x, Tensor)
        return self.average(x)

    @cached_property
    def sparse_features(self) -> Matrix:
        return self.graph.features(None, sparse=True)

    @cached_property
    def top_k(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns and the values [N, k] of each row's largest entries. Short rows are filled up with zeros."""
        num_nodes, k = self.graph.num_nodes, self.settings.top_k
        sources = np.zeros((num_nodes, k), np.int64)
        weights = np.zeros((num_nodes, k), np.float32)
        for first in range(0, num_nodes, ROWS_AT_ONCE):
            rows = self._rows(first, min(ROWS_AT_ONCE, num_nodes - first))
            for row in range(rows.shape[0]):
                start, end = rows.indptr[row : row + 2]
                largest = start + np.argsort(-rows.data[start:end], kind="stable")[:k]
                sources[first + row, : len(largest)] = rows.indices[largest]
                weights[first + row, : len(largest)] = rows.data[largest]
        return sources, weights

    def _rows(self, first: int, count: int) -> sp.csr_array:
        walks = sp.eye_array(count, self.graph.num_nodes, k=first, dtype=np.float32, format="csr")
        total = walks
        for _ in range(self.settings.hops):
            walks = walks @ self.step
            total = total + walks
            walks.data[walks.data < self.settings.tolerance] = 0
            walks.eliminate_zeros()
        return total


class UnitLength(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.normalize(x)


def _as_sparse(matrix: sp.csr_array, device: torch.device) -> Sparse:
    return Sparse.from_csr(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1], device)
