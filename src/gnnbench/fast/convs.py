"""Stand-ins for GCN, GraphSAGE and GIN, which aggregate by one sparse product. They take sparse features."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, GINConv, Linear, SAGEConv

from gnnbench.fast.dense import add_bias, linear
from gnnbench.fast.stand_in import ConvStandIn, sums_messages
from gnnbench.graph.block import Block
from gnnbench.graph.operators import adjacency, neighbours
from gnnbench.graph.sparse import Matrix, Sparse, first_rows, project
from gnnbench.models.convs import GCN

SPARSE_COST = 3  # a multiplication in a sparse product takes about as long as this many in a dense one


def gcn_matrix(block: Block, add_self_loops: bool) -> Sparse:
    """The block's symmetrically normalised adjacency matrix, as PyG's `gcn_norm` makes it."""
    loop_weight = 1.0 if add_self_loops else 0.0
    return block.matrix(adjacency, "sym", loop_weight)


def aggregate_and_project(matrix: Sparse, x: Matrix, layer: Linear) -> Tensor:
    """Compute `layer(matrix @ x)`, doing the two products in whichever order is cheaper."""
    weight = layer.weight
    num_out, num_in = matrix.shape
    out_channels, in_channels = weight.shape
    # Aggregating first leaves fewer rows to project, but sends wider rows along the edges.
    saved_on_projection = (num_in - num_out) * in_channels * out_channels
    spent_on_edges = SPARSE_COST * len(matrix.values) * (in_channels - out_channels)
    if isinstance(x, Tensor) and saved_on_projection > spent_on_edges:
        return linear(matrix @ x, weight, layer.bias)
    return add_bias(matrix @ linear(x, weight), layer.bias)


class FastGCN(ConvStandIn, GCN):
    def forward(self, x: Matrix, block: Block) -> Tensor:  # type: ignore[override]
        matrix = block.matrix(adjacency, self.normalization, self.loop_weight)
        return add_bias(aggregate_and_project(matrix, x, self.lin), self.bias)


class FastGCNConv(ConvStandIn, GCNConv):
    @staticmethod
    def supports(layer: GCNConv) -> bool:
        return sums_messages(layer) and layer.normalize and not layer.improved

    def forward(self, x: Matrix, block: Block) -> Tensor:
        matrix = gcn_matrix(block, self.add_self_loops)
        return add_bias(aggregate_and_project(matrix, x, self.lin), self.bias)


class FastSAGE(ConvStandIn, SAGEConv):
    @staticmethod
    def supports(layer: SAGEConv) -> bool:
        return sums_messages(layer) or layer.aggr == "mean"

    def forward(self, x: Matrix, block: Block) -> Tensor:
        messages = self.lin(x).relu() if self.project else x
        out = aggregate_and_project(block.matrix(neighbours, self.aggr), messages, self.lin_l)
        if self.root_weight:
            out = linear(first_rows(x, block.num_out), self.lin_r.weight, add_to=out)
        return F.normalize(out, dim=-1) if self.normalize else out


class FastGIN(ConvStandIn, GINConv):
    @staticmethod
    def supports(layer: GINConv) -> bool:
        starts_with_linear = type(layer.nn) is nn.Sequential and type(layer.nn[0]) is nn.Linear
        return sums_messages(layer) and starts_with_linear

    def forward(self, x: Matrix, block: Block) -> Tensor:
        if isinstance(x, Tensor):
            return self.nn(self._aggregate(x, block))
        # Sparse features go through the MLP's first matrix before the aggregation, with which it commutes.
        first_layer, *other_layers = self.nn
        out = self._aggregate(project(x, first_layer.weight), block)
        out = add_bias(out, first_layer.bias)
        for layer in other_layers:
            out = layer(out)
        return out

    def _aggregate(self, x: Tensor, block: Block) -> Tensor:
        """The sum over each node's neighbours, plus (1 + eps) times the node's own row."""
        neighbour_sums = block.matrix(neighbours, "sum") @ x
        return torch.addcmul(neighbour_sums, first_rows(x, block.num_out), 1 + self.eps)
