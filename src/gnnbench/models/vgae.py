"""The encoder of the variational graph auto-encoder (Kipf and Welling 2016)."""

import torch
from torch import Tensor

from gnnbench.graph.view import View
from gnnbench.models.settings import VariationalSettings
from gnnbench.models.stack import Stack

MAX_LOG_STD = 10  # as in PyG's `VGAE`; it keeps the variance finite


class Variational(Stack):
    """A stack that outputs a Gaussian for each node. Training draws from it, and evaluation takes its mean."""

    def __init__(
        self, in_channels: int, out_channels: int, settings: VariationalSettings, edge_dim: int | None = None
    ) -> None:
        super().__init__(in_channels, 2 * out_channels, settings, edge_dim)
        self._kl_term: Tensor | None = None

    def forward(self, view: View) -> Tensor:
        mean, log_std = super().forward(view).chunk(2, dim=1)
        if not self.training:
            return mean
        log_std = log_std.clamp(max=MAX_LOG_STD)
        std = log_std.exp()
        kl_divergence = (mean.square() + std.square() - 1 - 2 * log_std).sum(dim=1).mean() / 2
        self._kl_term = kl_divergence / view.graph.num_nodes
        return mean + std * torch.randn(std.shape, device=std.device)

    def extra_loss(self) -> Tensor | None:
        """The mean KL divergence from the standard normal, divided by the number of nodes."""
        return self._kl_term
