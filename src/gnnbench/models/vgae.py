"""The variational graph auto-encoder's encoder (Kipf and Welling 2016)."""

from typing import Any

import torch
from torch import Tensor

from gnnbench.graph.view import View
from gnnbench.models.stack import Stack

MAX_LOG_STD = 10


class Variational(Stack):
    """The stack gives a mean and a log standard deviation. Training draws from them; evaluation takes the mean."""

    def __init__(self, in_channels: int, out_channels: int, edge_dim: int | None = None, **stack: Any) -> None:
        super().__init__(in_channels, 2 * out_channels, edge_dim=edge_dim, **stack)

    def forward(self, view: View) -> Tensor:
        mean, log_std = super().forward(view).chunk(2, dim=1)
        if not self.training:
            return mean
        log_std = log_std.clamp(max=MAX_LOG_STD)
        std = log_std.exp()
        divergence = (mean.square() + std.square() - 1 - 2 * log_std).sum(dim=1).mean() / 2
        self.penalty = divergence / view.graph.num_nodes
        return mean + std * torch.randn(std.shape, device=std.device)
