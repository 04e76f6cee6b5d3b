"""From node states to an output for each pair of nodes, or each graph."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import coalesce, scatter

from gnnbench.graph.view import View
from gnnbench.models.layers import mlp


class PairDot(nn.Module):
    """States [N, C] and pairs [P, 2] give inner products [P, 1]."""

    def forward(self, states: Tensor, pairs: Tensor, attr: None = None) -> Tensor:
        return (states.index_select(0, pairs[:, 0]) * states.index_select(0, pairs[:, 1])).sum(-1, keepdim=True)


class PairProduct(nn.Module):
    """A weighted inner product for each output, plus a linear term in the edge's own features."""

    def __init__(self, channels: int, out_channels: int, edge_dim: int) -> None:
        super().__init__()
        self.linear = nn.Linear(channels + edge_dim, out_channels)

    def forward(self, states: Tensor, pairs: Tensor, attr: Tensor | None = None) -> Tensor:
        product = states.index_select(0, pairs[:, 0]) * states.index_select(0, pairs[:, 1])
        return self.linear(product if attr is None else torch.cat([product, attr], dim=1))


class PairMLP(nn.Module):
    """An MLP on the two ends' states joined. If not `directed`, the mean of both ways round."""

    def __init__(self, channels: int, out_channels: int, edge_dim: int, directed: bool) -> None:
        super().__init__()
        # The first layer of the MLP in parts, so that it runs once per node rather than once per pair.
        self.first, self.second = nn.Linear(channels, channels), nn.Linear(channels, channels, bias=False)
        self.edge = nn.Linear(edge_dim, channels, bias=False) if edge_dim else None
        self.out, self.directed = nn.Linear(channels, out_channels), directed

    def forward(self, states: Tensor, pairs: Tensor, attr: Tensor | None = None) -> Tensor:
        first, second, own = self.first(states), self.second(states), self.edge(attr) if self.edge else 0

        def hidden(a: Tensor, b: Tensor) -> Tensor:
            return (first.index_select(0, a) + second.index_select(0, b) + own).relu()

        a, b = pairs.T
        return self.out(hidden(a, b) if self.directed else (hidden(a, b) + hidden(b, a)) / 2)


class GraphHead(nn.Module):
    """Pool each graph's states, then apply an MLP."""

    def __init__(self, channels: int, out_channels: int, pool: str, stages: int, dropout: float) -> None:
        super().__init__()
        self.coarsen = Coarsen(channels, stages) if pool == "hierarchical" else None
        self.reduce = "sum" if self.coarsen else pool
        self.mlp = mlp([channels, channels, out_channels], dropout)

    def forward(self, states: Tensor, batch: Tensor, num_graphs: int, view: View) -> Tensor:
        if self.coarsen:
            edge_index = view.block.edge_index
            real = (edge_index < len(states)).all(dim=0)
            states, batch = self.coarsen(states, edge_index[:, real], batch)
        return self.mlp(scatter(states, batch, dim_size=num_graphs, reduce=self.reduce))


class Coarsen(nn.Module):
    """In each stage every node picks the node with the longest state among itself and its neighbours.

    Nodes with the same pick merge into one, whose state is ReLU of a linear map of their sum.
    """

    def __init__(self, channels: int, stages: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList(nn.Linear(channels, channels) for _ in range(stages))

    def forward(self, states: Tensor, edge_index: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        for linear in self.stages:
            itself = torch.arange(len(states), device=states.device)
            source, target = torch.cat([edge_index, itself.expand(2, -1)], dim=1)
            length = states.detach().norm(dim=1)[source]
            longest = length == scatter(length, target, reduce="max")[target]
            picks, cluster = scatter(source * longest, target, reduce="max").unique(return_inverse=True)
            states, batch = linear(scatter(states, cluster)).relu(), batch[picks]
            edge_index = coalesce(cluster[edge_index], num_nodes=len(picks))
        return states, batch
