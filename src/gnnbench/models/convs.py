"""How a stack runs a conv and what it may assume about one; and gnnbench's own GCN and GIN."""

from torch import Tensor, nn
from torch_geometric.nn import GATConv, GATv2Conv, GCNConv, GINConv, GINEConv, Linear, RGCNConv, SAGEConv

from gnnbench.graph.block import Block
from gnnbench.graph.operators import EdgeList, adjacency
from gnnbench.graph.sparse import Matrix, first_rows
from gnnbench.models.calling import call_conv, takes_x_0
from gnnbench.models.layers import Accelerable, mlp
from gnnbench.models.settings import Norm, Normalization

# A node's output from one of these classes depends only on the states within this many hops of it.
# GCNConv is absent, since it also reads its neighbours' degrees. Subclasses do not count: they may read anything.
HOPS: dict[type, int] = {nn.Linear: 0, Linear: 0, SAGEConv: 1, GATConv: 1, GATv2Conv: 1, GINEConv: 1, RGCNConv: 1}


class BlockConv(Accelerable):
    """Marks a conv that is called as `forward(x, block)`, and returns only the block's output rows."""

    hops: int | None = 1  # None if a node's output may depend on any node
    takes_sparse = True  # whether `x` may be `Sparse`


def has_reversed_flow(conv: nn.Module) -> bool:
    """Whether the conv sends its messages against the direction of the edges."""
    return getattr(conv, "flow", None) == "target_to_source"


def hops(conv: nn.Module) -> int | None:
    """How many hops away a node can affect the conv's output, or None if there is no known limit."""
    if isinstance(conv, BlockConv):
        return conv.hops
    if has_reversed_flow(conv):
        return None
    return HOPS.get(type(conv))


def takes_sparse(conv: nn.Module) -> bool:
    """Whether the conv's input may be `Sparse`."""
    if isinstance(conv, BlockConv):
        return conv.takes_sparse
    return type(conv) in (nn.Linear, Linear)


def convolve(conv: nn.Module, x: Matrix, block: Block, x_0: Matrix | None = None) -> Tensor:
    """Run any conv on a block, and return the block's output rows. `x_0` is the input of the first layer."""
    if not isinstance(conv, BlockConv):
        return first_rows(call_conv(conv, x, block, x_0), block.num_out)
    if x_0 is not None and takes_x_0(conv):
        return conv(x, block, x_0=x_0)
    return conv(x, block)


class GCN(GCNConv):
    """`GCNConv` with a choice of normalisation. Its `improved` also works on a graph with no edge weights."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        normalization: Normalization,
        improved: bool,
        add_self_loops: bool,
        bias: bool,
    ) -> None:
        super().__init__(in_channels, out_channels, normalize=False, bias=bias)
        self.normalization = normalization
        self.loop_weight = 0.0
        if add_self_loops:
            self.loop_weight = 2.0 if improved else 1.0

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        edges = EdgeList(edge_index, edge_weight, len(x))
        edge_index, edge_weight = adjacency(edges, self.normalization, self.loop_weight)
        return super().forward(x, edge_index, edge_weight)


def gin(in_channels: int, out_channels: int, norm: Norm, train_eps: bool, edge_dim: int | None = None) -> nn.Module:
    """A GIN layer with a two-layer MLP, or a GINE layer if the edges have features."""
    network = mlp([in_channels, out_channels, out_channels], norm=norm)
    if edge_dim is None:
        return GINConv(network, train_eps=train_eps)
    return GINEConv(network, train_eps=train_eps, edge_dim=edge_dim)
