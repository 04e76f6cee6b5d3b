"""Convs that multiply by a fixed matrix, on a `Block`. They take sparse features."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, GINConv, SAGEConv

from gnnbench.fast.dense import linear
from gnnbench.graph.block import Block
from gnnbench.graph.operators import adjacency, neighbours
from gnnbench.graph.sparse import Sparse, first_rows
from gnnbench.models.convs import GCN, BlockConv


def linear_product(matrix: Sparse, x: Any, layer: Any) -> Tensor:
    """`layer(matrix @ x)` for a linear layer, in whichever order multiplies less."""
    weight, bias = layer.weight, layer.bias
    (rows, columns), (width_out, width_in) = matrix.shape, weight.shape
    saved_on_projection = (columns - rows) * width_in * width_out
    spent_on_edges = 3 * len(matrix.values) * (width_in - width_out)  # a sparse step costs about 3 dense ones
    if isinstance(x, Tensor) and saved_on_projection > spent_on_edges:
        return linear(matrix @ x, weight, bias)
    return plus(matrix @ linear(x, weight), bias)


def plus(fresh: Tensor, bias: Tensor | None) -> Tensor:
    return fresh if bias is None else fresh.add_(bias)


class FastGCN(BlockConv, GCN):
    def forward(self, x: Any, block: Block) -> Tensor:  # type: ignore[override]
        return plus(linear_product(block.matrix(adjacency, self.normalization, self.loop), x, self.lin), self.bias)


class FastGCNConv(BlockConv, GCNConv):
    @staticmethod
    def supports(conv: Any) -> bool:
        return BlockConv.supports(conv) and conv.normalize and not conv.improved

    def forward(self, x: Any, block: Block) -> Tensor:
        return plus(linear_product(block.matrix(adjacency, "sym", float(self.add_self_loops)), x, self.lin), self.bias)


class FastSAGE(BlockConv, SAGEConv):
    @staticmethod
    def supports(conv: Any) -> bool:
        return conv.aggr in ("mean", "sum", "add")

    def forward(self, x: Any, block: Block) -> Tensor:
        sources = self.lin(x).relu() if self.project else x
        out = linear_product(block.matrix(neighbours, self.aggr), sources, self.lin_l)
        if self.root_weight:
            out = linear(first_rows(x, block.num_out), self.lin_r.weight, onto=out)
        return F.normalize(out, dim=-1) if self.normalize else out


class FastGIN(BlockConv, GINConv):
    def forward(self, x: Any, block: Block) -> Tensor:
        matrix = block.matrix(neighbours, "sum")
        if isinstance(x, Tensor):
            return self.nn(torch.addcmul(matrix @ x, first_rows(x, block.num_out), 1 + self.eps))
        first, *rest = self.nn
        x = F.linear(x, first.weight)
        return nn.Sequential(*rest)(
            plus(torch.addcmul(matrix @ x, first_rows(x, block.num_out), 1 + self.eps), first.bias)
        )

    @staticmethod
    def supports(conv: Any) -> bool:
        return BlockConv.supports(conv) and type(conv.nn) is nn.Sequential and type(conv.nn[0]) is nn.Linear
