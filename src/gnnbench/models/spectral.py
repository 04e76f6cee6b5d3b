"""Layers and models that filter by a fixed matrix: ChebNet, APPNP, GCNII and GRAND."""

from torch import Tensor, nn
from torch_geometric.nn import APPNP, ChebConv, GCN2Conv, SimpleConv

from gnnbench.errors import UserError
from gnnbench.graph.block import Block
from gnnbench.graph.operators import EdgeList, adjacency, laplacian_bound
from gnnbench.graph.sparse import Matrix, project
from gnnbench.graph.view import View
from gnnbench.models.convs import BlockConv, convolve
from gnnbench.models.layers import make_norm
from gnnbench.models.settings import Norm, Normalization, PropagatedSettings
from gnnbench.models.stack import Stack


class Propagate(SimpleConv):
    """Multiplies by A + loop_weight * I, with "sym", "row" or no normalisation. It has no parameters."""

    def __init__(self, normalization: Normalization, loop_weight: float) -> None:
        super().__init__("sum")
        self.normalization = normalization
        self.loop_weight = loop_weight

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        edges = EdgeList(edge_index, edge_weight, len(x))
        edge_index, edge_weight = adjacency(edges, self.normalization, self.loop_weight)
        return super().forward(x, edge_index, edge_weight)


class Cheb(ChebConv):
    """`ChebConv` with each graph's Laplacian scaled by its own bound, so that batching changes no output."""

    def __init__(
        self, in_channels: int, out_channels: int, degree: int, normalization: Normalization, bias: bool
    ) -> None:
        name_in_pyg = "rw" if normalization == "row" else normalization
        super().__init__(in_channels, out_channels, K=degree + 1, normalization=name_in_pyg, bias=bias)

    def forward(
        self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None, batch: Tensor | None = None
    ) -> Tensor:
        edges = EdgeList(edge_index, edge_weight, len(x), batch)
        lambda_max = laplacian_bound(edges, self.normalization)
        return super().forward(x, edge_index, edge_weight, batch, lambda_max)


class Propagated(Stack):
    """APPNP (Gasteiger et al. 2019): spreads a stack's outputs over the graph by personalised PageRank."""

    def __init__(self, in_channels: int, out_channels: int, settings: PropagatedSettings) -> None:
        super().__init__(in_channels, out_channels, settings)
        self.propagate = APPNP(settings.hops, settings.alpha)

    def takes_samples(self) -> bool:
        return False

    def reach(self, view: View) -> None:
        return None

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.takes_sparse)
        predictions = self.layers(inputs.x, inputs.blocks)
        return inputs.wanted(convolve(self.propagate, predictions, inputs.blocks[0]))


def gcnii(in_channels: int, out_channels: int, alpha: float, theta: float, layer: int) -> nn.Module:
    """A layer of GCNII (Chen et al. 2020). `layer` is its place in the stack, counted from 1."""
    if in_channels != out_channels:
        raise UserError("GCNII's layers keep their width, so it needs model.embed=true and model.head=linear or mlp.")
    return GCN2Conv(in_channels, alpha, theta, layer)


class RandomPropagation(BlockConv, nn.Module):
    """GRAND's first layer (Feng et al. 2020).

    It drops whole nodes, averages over 0 to `hops` hops, and applies norm, dropout and a linear layer.
    With no norm and no dropout the linear layer goes first, which gives the same result far more cheaply.
    """

    hops = None

    def __init__(
        self, in_channels: int, out_channels: int, hops: int, node_dropout: float, norm: Norm, dropout: float
    ) -> None:
        super().__init__()
        self.num_steps = hops
        self.projects_first = not norm and not dropout
        self.takes_sparse = self.projects_first
        self.lin = nn.Linear(in_channels, out_channels)
        self.node_dropout = nn.Dropout(node_dropout)
        self.propagate = Propagate("sym", loop_weight=1)
        self.between = nn.Sequential(make_norm(norm, in_channels), nn.Dropout(dropout))

    def forward(self, x: Matrix, block: Block) -> Tensor:
        if self.projects_first:
            return self._average_over_hops(project(x, self.lin.weight), block) + self.lin.bias
        assert isinstance(x, Tensor)
        return self.lin(self.between(self._average_over_hops(x, block)))

    def _average_over_hops(self, x: Tensor, block: Block) -> Tensor:
        # As in the paper, the nodes that stay are not scaled up, so this undoes dropout's scaling.
        scale = (1 - self.node_dropout.p) / (self.num_steps + 1)
        x = x * self.node_dropout(x.new_full((len(x), 1), scale))
        total = x
        for _ in range(self.num_steps):
            total = convolve(self.propagate, total, block).add_(x)
        return total
