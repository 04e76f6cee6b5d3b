"""Stand-ins for the attention convs, GAT and GATv2. They take sparse features."""

from torch import Tensor
from torch_geometric.nn import GATConv, GATv2Conv

from gnnbench.fast import attention
from gnnbench.fast.attention_v2 import gatv2_scores
from gnnbench.fast.dense import linear
from gnnbench.fast.dropout import dropout
from gnnbench.fast.kernel import kernels_run_on
from gnnbench.fast.stand_in import ConvStandIn, sums_messages
from gnnbench.graph.block import Block
from gnnbench.graph.operators import with_self_loops
from gnnbench.graph.sparse import Matrix, Pattern, first_rows


class FastAttention(ConvStandIn):
    """What the two stand-ins share. Each supplies two methods:

    - `score(x, edges)` returns the sources' values [N, H, C] and the edges' scores [E, H], for the CPU's kernels.
    - `attend_with_pyg(x, edges)` returns the output [num_out, H, C], on any other device.
    """

    @staticmethod
    def supports(layer: GATConv | GATv2Conv) -> bool:
        is_bipartite = not isinstance(layer.in_channels, int)
        reads_edge_features = layer.edge_dim is not None
        keeps_sign = layer.negative_slope >= 0  # the backward pass reads the slope from the sign of the output
        return sums_messages(layer) and keeps_sign and not is_bipartite and not reads_edge_features

    def forward(self: GATConv | GATv2Conv, x: Matrix, block: Block) -> Tensor:
        edges = block.matrix(with_self_loops).pattern if self.add_self_loops else block.pattern
        if kernels_run_on(edges.device):
            values, scores = self.score(x, edges)
            weights = attention.softmax(edges.arrays, scores)
            weights = dropout(weights, self.dropout, self.training)
            out = attention.weighted_sum(edges.arrays, weights, values)
        else:
            out = self.attend_with_pyg(x, edges)
        averages_heads = not self.concat and self.heads > 1
        out = out.mean(dim=1) if averages_heads else out.flatten(1)
        if self.res is not None:
            out = out + self.res(first_rows(x, block.num_out))
        return out if self.bias is None else out + self.bias


class FastGAT(FastAttention, GATConv):
    def score(self, x: Matrix, edges: Pattern) -> tuple[Tensor, Tensor]:
        values = linear(x, self.lin.weight).view(-1, self.heads, self.out_channels)
        constants = (*edges.arrays, float(self.negative_slope))
        return values, attention.gat_scores(constants, values, self.att_src, self.att_dst)

    def attend_with_pyg(self, x: Matrix, edges: Pattern) -> Tensor:
        num_out, num_in = edges.shape
        size = (num_in, num_out)
        values = self.lin(x).view(-1, self.heads, self.out_channels)
        source_terms = (values * self.att_src).sum(-1)
        target_terms = (values[:num_out] * self.att_dst).sum(-1)
        weights = self.edge_updater(edges.edge_index, alpha=(source_terms, target_terms), edge_attr=None, size=size)
        return self.propagate(edges.edge_index, x=(values, None), alpha=weights, size=size)


class FastGATv2(FastAttention, GATv2Conv):
    def score(self, x: Matrix, edges: Pattern) -> tuple[Tensor, Tensor]:
        sources, targets = self._project(x, edges)
        constants = (*edges.arrays, float(self.negative_slope))
        return sources, gatv2_scores(constants, sources, targets, self.att)

    def attend_with_pyg(self, x: Matrix, edges: Pattern) -> Tensor:
        sources_and_targets = self._project(x, edges)
        weights = self.edge_updater(edges.edge_index, x=sources_and_targets, edge_attr=None)
        return self.propagate(edges.edge_index, x=sources_and_targets, alpha=weights)

    def _project(self, x: Matrix, edges: Pattern) -> tuple[Tensor, Tensor]:
        """Each input row as a source [num_in, H, C], and each output row as a target [num_out, H, C]."""
        num_out, _ = edges.shape
        sources = self.lin_l(x).view(-1, self.heads, self.out_channels)
        targets = self.lin_r(first_rows(x, num_out)).view(-1, self.heads, self.out_channels)
        return sources, targets
