"""LightGCN (He et al. 2020): an embedding for each node, averaged with its own propagations. It reads no features."""

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import LGConv

from gnnbench.graph.block import Block
from gnnbench.graph.operators import unweighted_symmetric
from gnnbench.graph.sparse import Sparse
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.settings import LightGCNSettings
from gnnbench.transforms.ids import own_ids

INITIAL_STD = 0.01


class LightGCN(Encoder):
    def __init__(self, out_channels: int, num_ids: int, settings: LightGCNSettings) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = nn.Parameter(INITIAL_STD * torch.randn(num_ids, out_channels))
        self.conv = LGConv()
        self._penalty: Tensor | None = None

    def forward(self, view: View) -> Tensor:
        block = view.block
        ids, shares = block.derived(_ids_and_shares)
        states = ids @ self.embedding
        if self.training and self.settings.l2:
            self._penalty = self.settings.l2 * shares @ states.square().sum(dim=1)
        total = states
        for _ in range(self.settings.num_layers):
            states = block.matrix(unweighted_symmetric) @ states if self.fast else self.conv(states, block.edge_index)
            total = total + states
        if len(view.nodes) < len(total):
            total = total.index_select(0, torch.from_numpy(view.nodes).to(total.device))
        return total / (self.settings.num_layers + 1)

    def extra_loss(self) -> Tensor | None:
        penalty, self._penalty = self._penalty, None
        return penalty


def _ids_and_shares(block: Block) -> tuple[Sparse, Tensor]:
    """A node's share is that of the edges' ends: the paper penalises an embedding each time that a batch has it."""
    device = block.graph.device
    shares = (np.diff(block.ptr) / max(block.ptr[-1], 1)).astype(np.float32)
    return Sparse.of(own_ids(block.graph.data), device), torch.from_numpy(shares).to(device)
