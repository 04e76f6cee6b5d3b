"""A whole graph on the host, with its edges sorted by destination."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gnnbench.data.dataset import Dataset, Features
from gnnbench.graph.sparse import Sparse

# (edge_index, edge_weight, num_nodes, *options[, batch]) -> (edge_index, edge_weight), as PyG's `gcn_norm`.
# It may add and remove self-loops, and keeps the other edges in their order.
Operator = Callable[..., tuple[Tensor, Tensor]]

MAX_SPARSE_DENSITY = 0.4  # above this a dense product is faster


class Graph:
    """Node i hears from `source[ptr[i]:ptr[i + 1]]`. What a batch needs is cut out and sent to `device`."""

    piece_size = 2**19  # the most nodes and edges in one piece of an evaluation layer by layer

    def __init__(self, data: Dataset, device: torch.device) -> None:
        self.data, self.device, self.num_nodes = data, device, data.num_nodes
        destination = data.edge_index[1]
        is_sorted = bool((destination[1:] >= destination[:-1]).all())
        order = slice(None) if is_sorted else np.argsort(destination, kind="stable")
        self.edge_index = np.ascontiguousarray(data.edge_index[:, order])
        self.edge_weight = None if data.edge_weight is None else data.edge_weight[order]
        self.edge_attr = None if data.edge_attr is None else data.edge_attr[order]
        self.source = self.edge_index[0]
        self.ptr = np.concatenate([[0], np.bincount(destination, minlength=self.num_nodes).cumsum()])
        self.position = np.full(self.num_nodes, -1, np.int32)  # scratch space for `neighbourhood`
        self._weights: dict[tuple[Any, ...], tuple[np.ndarray, np.ndarray]] = {}

    def weights(self, operator: Operator, *options: Any) -> tuple[np.ndarray, np.ndarray]:
        """An operator's matrix, as a value per edge [E] and a diagonal [N] that stands for the loops."""
        if (operator, *options) not in self._weights:
            weight = None if self.edge_weight is None else torch.from_numpy(self.edge_weight)
            batch = None if self.data.batch is None else torch.from_numpy(self.data.batch)
            per_graph = {"batch": batch} if "batch" in inspect.signature(operator).parameters else {}
            edges = operator(torch.from_numpy(self.edge_index), weight, self.num_nodes, *options, **per_graph)
            (source, destination), value = (part.numpy() for part in edges)
            loop = source == destination
            values = np.zeros(len(self.source), np.float32)
            values[self.source != self.edge_index[1]] = value[~loop]
            diagonal = np.bincount(source[loop], value[loop], self.num_nodes).astype(np.float32)
            self._weights[operator, *options] = values, diagonal
        return self._weights[operator, *options]

    def features(self, nodes: np.ndarray | None, sparse: bool) -> Tensor | Sparse:
        """The rows of `nodes`, or all. They are `Sparse` if that is allowed, and pays."""
        x: Any = self._cheapest_features if sparse or sp.issparse(self.data.x) else self.data.x
        if nodes is not None:
            x = x[nodes] if sp.issparse(x) else x.take(nodes, axis=0)
        if sparse and sp.issparse(x):
            return Sparse.from_csr(x.indptr, x.indices, x.data, x.shape[1], self.device)
        return torch.from_numpy(x.toarray() if sp.issparse(x) else np.ascontiguousarray(x)).to(self.device)

    @cached_property
    def _cheapest_features(self) -> Features:
        x: Any = self.data.x
        if x.shape[1] >= 64:  # fewer columns cost next to nothing when dense
            stored = x.nnz if sp.issparse(x) else np.count_nonzero(x)
            if stored < MAX_SPARSE_DENSITY * x.shape[0] * x.shape[1]:
                return sp.csr_array(x)
        return x.toarray() if sp.issparse(x) else x
