"""How a stack calls a conv, and what it may assume about one."""

from typing import Any

from torch import Tensor, nn
from torch_geometric.nn import GATConv, GATv2Conv, GCNConv, GINConv, GINEConv, Linear, SAGEConv

from gnnbench.graph.block import Block
from gnnbench.graph.operators import adjacency
from gnnbench.graph.sparse import first_rows
from gnnbench.models.encoder import call, parameters
from gnnbench.models.layers import mlp

# How many hops these exact types look. They read nothing else, not even a neighbour's degree.
HOPS: dict[type, int] = {nn.Linear: 0, Linear: 0, SAGEConv: 1, GATConv: 1, GATv2Conv: 1, GINEConv: 1}


class BlockConv:
    """Marks a conv whose `forward(x, block)` gives only the block's output rows."""

    hops: int | None = 1
    takes_sparse = True

    @staticmethod
    def supports(conv: Any) -> bool:
        """Whether it can stand in for this plain conv."""
        return conv.aggr in ("add", "sum")


def hops(conv: nn.Module) -> int | None:
    """None for a conv that may depend on any node."""
    if isinstance(conv, BlockConv):
        return conv.hops
    return HOPS.get(type(conv)) if getattr(conv, "flow", None) != "target_to_source" else None


def takes_sparse(conv: nn.Module) -> bool:
    return conv.takes_sparse if isinstance(conv, BlockConv) else type(conv) in (nn.Linear, Linear)


def convolve(conv: nn.Module, x: Any, block: Block, **extras: Tensor) -> Tensor:
    if isinstance(conv, BlockConv):
        return conv(x, block, **{name: extras[name] for name in extras if name in parameters(type(conv).forward)})
    return first_rows(call(conv, x, block, **extras), block.num_out)


class GCN(GCNConv):
    """`GCNConv` with a choice of normalisation, whose `improved` also works without edge weights."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        normalization: str | None,
        improved: bool,
        add_self_loops: bool,
        bias: bool,
    ) -> None:
        super().__init__(in_channels, out_channels, normalize=False, bias=bias)
        self.normalization = normalization
        self.loop = (2.0 if improved else 1.0) if add_self_loops else 0.0

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        return super().forward(x, *adjacency(edge_index, edge_weight, len(x), self.normalization, self.loop))


def gin(
    in_channels: int, out_channels: int, norm: str | None, train_eps: bool, edge_dim: int | None = None
) -> nn.Module:
    """GIN with a two-layer MLP, or GINE where edges have features."""
    network = mlp([in_channels, out_channels, out_channels], norm=norm)
    if edge_dim is None:
        return GINConv(network, train_eps=train_eps)
    return GINEConv(network, train_eps=train_eps, edge_dim=edge_dim)
