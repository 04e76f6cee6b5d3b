"""Moving states between a block's nodes, its edges and its graphs."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import scatter

from gnnbench.graph.block import Block
from gnnbench.graph.sparse import Sparse

Move = Callable[[Tensor], Tensor]


class Incidence:
    """Edges pool into their destination by `aggr`. Graphs take means, in which virtual nodes have no part."""

    def __init__(self, block: Block, aggr: str, fast: bool) -> None:
        self.fast, self.device, data = fast, block.graph.device, block.graph.data
        size, source, target = len(block.nodes), block.source, np.repeat(np.arange(block.num_out), np.diff(block.ptr))
        graph = np.zeros(size, np.int64) if block.batch is None else block.batch.numpy(force=True)
        real = block.nodes < data.num_nodes - data.num_virtual
        self.num_graphs = int(graph.max()) + 1
        self.sources, self.targets = self._gather(source, size), self._gather(target, size)
        self.graphs_to_nodes = self._gather(graph, self.num_graphs)
        self.edges_to_nodes = self._pool(target, size, aggr)
        self.nodes_to_graphs = self._pool(graph, self.num_graphs, "mean", real)
        self.edges_to_graphs = self._pool(graph[target], self.num_graphs, "mean", real[source] & real[target])
        weight = torch.ones(len(source), device=self.device) if block.edge_weight is None else block.edge_weight
        self.edge_features = torch.cat(
            [weight[:, None], *([] if block.edge_attr is None else [block.edge_attr])], dim=1
        )

    def nodes_to_edges(self, from_source: Tensor, from_target: Tensor | None = None) -> Tensor:
        return (
            self.sources(from_source) if from_target is None else self.sources(from_source) + self.targets(from_target)
        )

    def _gather(self, index: np.ndarray, size: int) -> Move:
        if self.fast:
            return self._one_per_row(index, np.ones(len(index)), size).__matmul__
        return partial(torch.index_select, dim=0, index=torch.from_numpy(index).to(self.device))

    def _pool(self, index: np.ndarray, size: int, reduce: str, counted: np.ndarray | None = None) -> Move:
        counted = np.ones(len(index), bool) if counted is None else counted
        if self.fast and reduce != "max":
            shares = counted / (np.bincount(index, counted, size).clip(min=1)[index] if reduce == "mean" else 1)
            return self._one_per_row(index, shares, size).T.__matmul__
        rows, groups = (torch.from_numpy(array).to(self.device) for array in (np.flatnonzero(counted), index[counted]))
        return lambda states: scatter(states if len(rows) == len(states) else states[rows], groups, 0, size, reduce)

    def _one_per_row(self, index: np.ndarray, values: np.ndarray, size: int) -> Sparse:
        return Sparse.from_csr(np.arange(len(index) + 1), index, values.astype(np.float32), size, self.device)
