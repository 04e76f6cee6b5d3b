"""Filters by a fixed matrix, on a `Block`. They project first, and so take sparse features."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn import APPNP, GCN2Conv, SGConv

from gnnbench.fast.convs import plus
from gnnbench.fast.dense import linear
from gnnbench.graph.block import Block
from gnnbench.graph.operators import adjacency, scaled_laplacian
from gnnbench.graph.sparse import Sparse, first_rows
from gnnbench.models.convs import BlockConv
from gnnbench.models.spectral import Cheb, Propagate


def _normalized(conv: Any, block: Block) -> Sparse:
    return block.matrix(adjacency, "sym", float(conv.add_self_loops))


class FastPropagate(BlockConv, Propagate):
    takes_sparse = False

    def forward(self, x: Tensor, block: Block) -> Tensor:  # type: ignore[override]
        return block.matrix(adjacency, self.normalization, self.loop) @ x


class FastCheb(BlockConv, Cheb):
    hops = None

    def forward(self, x: Any, block: Block) -> Tensor:  # type: ignore[override]
        # Clenshaw's recurrence sums T_k(L) x W_k with one product by L for each degree.
        laplacian, (first, *terms) = block.matrix(scaled_laplacian, self.normalization), [lin(x) for lin in self.lins]
        if not terms:
            return plus(first, self.bias)
        current = terms.pop()
        previous: Any = 0
        for term in reversed(terms):
            current, previous = torch.add(term - previous, laplacian @ current, alpha=2), current
        return plus(first - previous + laplacian @ current, self.bias)


class FastSGC(BlockConv, SGConv):
    hops = None

    def forward(self, x: Any, block: Block) -> Tensor:
        matrix, x = _normalized(self, block), F.linear(x, self.lin.weight)
        for _ in range(self.K):
            x = matrix @ x
        return plus(x, self.lin.bias)


class FastAPPNP(BlockConv, APPNP):
    hops, takes_sparse = None, False

    @staticmethod
    def supports(conv: Any) -> bool:
        return BlockConv.supports(conv) and conv.normalize and conv.dropout == 0

    def forward(self, x: Tensor, block: Block) -> Tensor:
        matrix, start = _normalized(self, block), self.alpha * x
        for _ in range(self.K):
            x = torch.add(start, matrix @ x, alpha=1 - self.alpha)
        return x


class FastGCNII(BlockConv, GCN2Conv):
    takes_sparse = False

    @staticmethod
    def supports(conv: Any) -> bool:
        return BlockConv.supports(conv) and conv.normalize and conv.weight2 is None and conv.alpha < 1

    def forward(self, x: Tensor, block: Block, x_0: Tensor) -> Tensor:
        # Every scale is folded into the small weight matrix, to spare passes over the states.
        weight = torch.eye(self.channels, device=x.device).lerp(self.weight1, self.beta) * (1 - self.alpha)
        mixed = (_normalized(self, block) @ x).add_(first_rows(x_0, block.num_out), alpha=self.alpha / (1 - self.alpha))
        return linear(mixed, weight.T)
