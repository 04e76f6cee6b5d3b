"""Attention convs on a `Block`. They take sparse features."""

from typing import Any

from torch import Tensor
from torch_geometric.nn import GATConv, GATv2Conv

from gnnbench.fast import attention
from gnnbench.fast.attention_v2 import gatv2_scores
from gnnbench.fast.dense import linear
from gnnbench.fast.dropout import dropout
from gnnbench.fast.kernel import runs_on
from gnnbench.graph.block import Block
from gnnbench.graph.operators import looped
from gnnbench.graph.sparse import Pattern, first_rows
from gnnbench.models.convs import BlockConv


class FastAttention(BlockConv):
    """On the CPU, `score` gives the sources' values [N, H, C] and the edges' scores [E, H] for the kernels.

    Elsewhere `pass_messages` leaves the edges to PyG.
    """

    @staticmethod
    def supports(conv: Any) -> bool:
        plain = BlockConv.supports(conv) and isinstance(conv.in_channels, int)
        return plain and conv.edge_dim is None and conv.negative_slope >= 0

    def forward(self: Any, x: Any, block: Block) -> Tensor:
        edges = block.matrix(looped).pattern if self.add_self_loops else block.pattern
        if runs_on(edges.device):
            values, scores = self.score(x, edges)
            weights = dropout(attention.softmax(edges.arrays, scores), self.dropout, self.training)
            out = attention.weighted_sum(edges.arrays, weights, values)
        else:
            out = self.pass_messages(x, edges)
        out = out.flatten(1) if self.concat or self.heads == 1 else out.mean(dim=1)
        if self.res is not None:
            out = out + self.res(first_rows(x, block.num_out))
        return out if self.bias is None else out + self.bias


class FastGAT(FastAttention, GATConv):
    def score(self, x: Any, edges: Pattern) -> tuple[Tensor, Tensor]:
        x = linear(x, self.lin.weight).view(-1, self.heads, self.out_channels)
        return x, attention.gat_scores((*edges.arrays, float(self.negative_slope)), x, self.att_src, self.att_dst)

    def pass_messages(self, x: Any, edges: Pattern) -> Tensor:
        x, size = self.lin(x).view(-1, self.heads, self.out_channels), edges.shape[::-1]
        alpha = (x * self.att_src).sum(-1), (x[: size[1]] * self.att_dst).sum(-1)
        weights = self.edge_updater(edges.edge_index, alpha=alpha, edge_attr=None, size=size)
        return self.propagate(edges.edge_index, x=(x, None), alpha=weights, size=size)


class FastGATv2(FastAttention, GATv2Conv):
    def score(self, x: Any, edges: Pattern) -> tuple[Tensor, Tensor]:
        sources, targets = self._project(x, edges)
        return sources, gatv2_scores((*edges.arrays, float(self.negative_slope)), sources, targets, self.att)

    def pass_messages(self, x: Any, edges: Pattern) -> Tensor:
        ends = self._project(x, edges)
        return self.propagate(
            edges.edge_index, x=ends, alpha=self.edge_updater(edges.edge_index, x=ends, edge_attr=None)
        )

    def _project(self, x: Any, edges: Pattern) -> tuple[Tensor, Tensor]:
        shape = -1, self.heads, self.out_channels
        return self.lin_l(x).view(shape), self.lin_r(first_rows(x, edges.shape[0])).view(shape)
