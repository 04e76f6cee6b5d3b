"""Heads, which turn node states into an output for each pair of nodes or for each graph."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import coalesce, scatter

from gnnbench.graph.sparse import Sparse
from gnnbench.graph.view import View
from gnnbench.models.layers import Accelerable, Activation, BatchNorm, mlp


def _product_of_ends(states: Tensor, pairs: Tensor) -> Tensor:
    """The elementwise product [P, C] of the two states of each pair."""
    return states.index_select(0, pairs[:, 0]) * states.index_select(0, pairs[:, 1])


class PairDot(nn.Module):
    """Takes states [N, C] and pairs [P, 2], and returns the inner product [P, 1] of each pair's states."""

    def forward(self, states: Tensor, pairs: Tensor, attr: None = None) -> Tensor:
        return _product_of_ends(states, pairs).sum(-1, keepdim=True)


class PairProduct(Accelerable, nn.Module):
    """Returns a weighted inner product for each output, plus a linear term in the edge's own features."""

    def __init__(self, channels: int, out_channels: int, edge_dim: int) -> None:
        super().__init__()
        self.linear = nn.Linear(channels + edge_dim, out_channels)

    def forward(self, states: Tensor, pairs: Tensor, attr: Tensor | None = None) -> Tensor:
        features = _product_of_ends(states, pairs)
        if attr is not None:
            features = torch.cat([features, attr], dim=1)
        return self.linear(features)


class PairMLP(Accelerable, nn.Module):
    """Applies an MLP to a pair's concatenated states. If not `directed`, it averages over both orders of the pair."""

    def __init__(self, channels: int, out_channels: int, edge_dim: int, directed: bool) -> None:
        super().__init__()
        self.directed = directed
        # The MLP's first layer is in parts, so that it runs once per node rather than once per pair.
        self.first = nn.Linear(channels, channels)
        self.second = nn.Linear(channels, channels, bias=False)
        self.edge = nn.Linear(edge_dim, channels, bias=False) if edge_dim else None
        self.out = nn.Linear(channels, out_channels)

    def forward(self, states: Tensor, pairs: Tensor, attr: Tensor | None = None) -> Tensor:
        as_first = self.first(states)
        as_second = self.second(states)
        edge_term = self.edge(attr) if self.edge else 0

        def hidden(first: Tensor, second: Tensor) -> Tensor:
            return (as_first.index_select(0, first) + as_second.index_select(0, second) + edge_term).relu()

        source, target = pairs.T
        if self.directed:
            return self.out(hidden(source, target))
        return self.out((hidden(source, target) + hidden(target, source)) / 2)


class CommonNeighbourHead(Accelerable, nn.Module):
    """NCN (Wang et al. 2024): an MLP on the product of a pair's states, and on the sum of their common neighbours'.

    It departs from the paper in standardising the states, and in passing that sum through one layer and not three.
    """

    def __init__(self, channels: int, dropout: float, directed: bool) -> None:
        super().__init__()
        self.norm = BatchNorm(channels, affine=False)  # a product of small states would be lost beside the biases
        self.of_ends = nn.Linear(channels, channels)
        self.of_common = nn.Linear(channels, channels, bias=False)
        self.as_source = nn.Linear(channels, channels) if directed else None
        self.out = nn.Sequential(
            *(nn.LayerNorm(channels), Activation("relu", dropout), nn.Linear(channels, channels)),
            *(nn.LayerNorm(channels), Activation("relu", dropout), nn.Linear(channels, 1)),
        )

    def forward(self, states: Tensor, pairs: Tensor, common: Sparse) -> Tensor:
        """`common` [P, N] marks each pair's common neighbours."""
        states = self.norm(states)
        first, second = states.index_select(0, pairs[:, 0]), states.index_select(0, pairs[:, 1])
        product = second * (first if self.as_source is None else self.as_source(first))
        return self.out(self.of_ends(product) + self.of_common(common @ states))


class GraphHead(Accelerable, nn.Module):
    """Pools the states of each graph's nodes, then applies an MLP."""

    def __init__(self, channels: int, out_channels: int, pool: str, stages: int, dropout: float) -> None:
        super().__init__()
        self.coarsen = Coarsen(channels, stages) if pool == "hierarchical" else None
        self.reduce = "sum" if self.coarsen else pool
        self.mlp = mlp([channels, channels, out_channels], dropout)

    def forward(self, states: Tensor, batch: Tensor, num_graphs: int, view: View) -> Tensor:
        if self.coarsen:
            edge_index = view.block.edge_index
            joins_real_nodes = (edge_index < len(states)).all(dim=0)  # virtual nodes come after those with states
            states, batch = self.coarsen(states, edge_index[:, joins_real_nodes], batch)
        pooled = scatter(states, batch, dim_size=num_graphs, reduce=self.reduce)
        return self.mlp(pooled)


class Coarsen(Accelerable, nn.Module):
    """Merges nodes into clusters, in stages.

    In each stage every node picks a leader: the node whose state has the largest norm, among itself and its
    neighbours. Nodes with the same leader become one node, whose state is the ReLU of a linear map of their sum.
    """

    def __init__(self, channels: int, stages: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList(nn.Linear(channels, channels) for _ in range(stages))

    def forward(self, states: Tensor, edge_index: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        for linear in self.stages:
            leaders, cluster = _pick_leaders(states, edge_index).unique(return_inverse=True)
            states = linear(scatter(states, cluster)).relu()
            batch = batch[leaders]
            edge_index = coalesce(cluster[edge_index], num_nodes=len(leaders))
        return states, batch


def _pick_leaders(states: Tensor, edge_index: Tensor) -> Tensor:
    """Each node's leader [N]. A tie goes to the node with the highest number."""
    self_loops = torch.arange(len(states), device=states.device).expand(2, -1)
    source, target = torch.cat([edge_index, self_loops], dim=1)
    norm = states.detach().norm(dim=1)[source]
    is_largest = norm == scatter(norm, target, reduce="max")[target]
    return scatter(source.where(is_largest, 0), target, reduce="max")
