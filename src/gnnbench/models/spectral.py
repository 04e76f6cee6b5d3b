"""Models that filter by a fixed matrix."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import APPNP, ChebConv, GCN2Conv, SimpleConv

from gnnbench.errors import UserError
from gnnbench.graph.block import Block
from gnnbench.graph.operators import adjacency, laplacian_bound
from gnnbench.graph.view import View
from gnnbench.models.convs import BlockConv, convolve
from gnnbench.models.layers import NORMS
from gnnbench.models.stack import Stack


class Propagate(SimpleConv):
    """Multiply by A + loop * I, with "sym", "row" or no normalisation. It has no parameters."""

    def __init__(self, normalization: str | None, loop: float) -> None:
        super().__init__("sum")
        self.normalization, self.loop = normalization, loop

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        return super().forward(x, *adjacency(edge_index, edge_weight, len(x), self.normalization, self.loop))


class Cheb(ChebConv):
    """`ChebConv` with each graph's Laplacian scaled by its own bound, so that batching changes nothing."""

    def __init__(self, in_channels: int, out_channels: int, degree: int, normalization: str | None, bias: bool) -> None:
        super().__init__(in_channels, out_channels, degree + 1, "rw" if normalization == "row" else normalization, bias)

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None, batch: Tensor | None = None
    ) -> Tensor:
        bound = laplacian_bound(edge_index, edge_weight, len(x), self.normalization, batch)
        return super().forward(x, edge_index, edge_weight, batch, bound)


class Propagated(Stack):
    """A stack's outputs, spread by personalised PageRank (Gasteiger et al. 2019)."""

    def __init__(self, in_channels: int, out_channels: int, hops: int, alpha: float, **stack: Any) -> None:
        super().__init__(in_channels, out_channels, **stack)
        self.propagate = APPNP(hops, alpha)

    def takes_samples(self) -> bool:
        return False

    def reach(self, view: View) -> None:
        return None

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.takes_sparse)
        return inputs.wanted(convolve(self.propagate, self.layers(inputs.x, inputs.blocks), inputs.blocks[0]))


def gcnii(in_channels: int, out_channels: int, alpha: float, theta: float, layer: int) -> nn.Module:
    if in_channels != out_channels:
        raise UserError("GCNII's layers keep their width, so it needs model.embed=true and model.head=linear or mlp.")
    return GCN2Conv(in_channels, alpha, theta, layer)


class RandomPropagation(BlockConv, nn.Module):
    """GRAND's first layer (Feng et al. 2020): drop whole nodes, average 0 to `hops` hops, [norm], dropout, project.

    With no norm and no dropout it projects first, which gives the same at a small part of the cost.
    """

    hops = None

    def __init__(
        self, in_channels: int, out_channels: int, hops: int, node_dropout: float, norm: str | None, dropout: float
    ) -> None:
        super().__init__()
        self.lin, self.nodes = nn.Linear(in_channels, out_channels), nn.Dropout(node_dropout)
        self.propagate, self.order = Propagate("sym", loop=1), hops
        self.between = nn.Sequential(NORMS[norm](in_channels) if norm else nn.Identity(), nn.Dropout(dropout))
        self.takes_sparse = not (norm or dropout)

    def forward(self, x: Any, block: Block) -> Tensor:
        if self.takes_sparse:
            return self._averaged(F.linear(x, self.lin.weight), block) + self.lin.bias
        return self.lin(self.between(self._averaged(x, block)))

    def _averaged(self, x: Tensor, block: Block) -> Tensor:
        share = (1 - self.nodes.p) / (self.order + 1)  # as in the paper, the nodes that stay are not scaled up
        total = x = x * self.nodes(x.new_full((len(x), 1), share))
        for _ in range(self.order):
            total = convolve(self.propagate, total, block).add_(x)
        return total
