"""Moving states between a block's nodes, its edges and its graphs."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import scatter

from gnnbench.graph.block import Block
from gnnbench.graph.sparse import Sparse
from gnnbench.models.settings import Aggregation

Move = Callable[[Tensor], Tensor]  # from a row for each item of one kind to a row for each item of another


class Incidence:
    """The moves between the nodes, edges and graphs of one block. If `fast`, they are sparse products.

    Edges pool into their target node by `aggr`. Graphs take means, which leave out virtual nodes and their edges.
    """

    def __init__(self, block: Block, aggr: Aggregation, fast: bool) -> None:
        self.fast = fast
        self.device = block.graph.device

        num_nodes = len(block.nodes)
        source = block.source
        target = np.repeat(np.arange(block.num_out), np.diff(block.ptr))
        batch = np.zeros(num_nodes, np.int64) if block.batch is None else block.batch.numpy(force=True)
        data = block.graph.data
        is_real_node = block.nodes < data.num_nodes - data.num_virtual
        is_real_edge = is_real_node[source] & is_real_node[target]

        self.num_graphs = int(batch.max()) + 1
        self.sources_to_edges = self._gather(source, num_nodes)
        self.targets_to_edges = self._gather(target, num_nodes)
        self.graphs_to_nodes = self._gather(batch, self.num_graphs)
        self.edges_to_nodes = self._pool(target, num_nodes, aggr, counted=np.ones(len(target), bool))
        self.nodes_to_graphs = self._pool(batch, self.num_graphs, "mean", counted=is_real_node)
        self.edges_to_graphs = self._pool(batch[target], self.num_graphs, "mean", counted=is_real_edge)

        weight = torch.ones(len(source), device=self.device) if block.edge_weight is None else block.edge_weight
        self.edge_features = weight[:, None]  # [E, 1 + edge_dim]
        if block.edge_attr is not None:
            self.edge_features = torch.cat([self.edge_features, block.edge_attr], dim=1)

    def _gather(self, index: np.ndarray, num_rows: int) -> Move:
        """The move `states[index]`, for states with `num_rows` rows."""
        if self.fast:
            return self._one_entry_per_row(index, np.ones(len(index)), num_rows).__matmul__
        return partial(torch.index_select, dim=0, index=torch.from_numpy(index).to(self.device))

    def _pool(self, group: np.ndarray, num_groups: int, reduce: Aggregation, counted: np.ndarray) -> Move:
        """The move that reduces the `counted` rows of each group to one row."""
        if self.fast and reduce != "max":
            weights = counted.astype(np.float64)
            if reduce == "mean":
                group_sizes = np.bincount(group, weights, num_groups)
                weights /= group_sizes.clip(min=1)[group]
            return self._one_entry_per_row(group, weights, num_groups).T.__matmul__

        rows = torch.from_numpy(np.flatnonzero(counted)).to(self.device)
        group_of_rows = torch.from_numpy(group[counted]).to(self.device)

        def pool(states: Tensor) -> Tensor:
            if len(rows) != len(states):
                states = states[rows]
            return scatter(states, group_of_rows, dim_size=num_groups, reduce=reduce)

        return pool

    def _one_entry_per_row(self, columns: np.ndarray, values: np.ndarray, num_columns: int) -> Sparse:
        ptr = np.arange(len(columns) + 1)
        return Sparse.from_csr(ptr, columns, values.astype(np.float32), num_columns, self.device)
