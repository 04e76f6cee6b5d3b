"""Small dense building blocks."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn.resolver import activation_resolver

from gnnbench.models.settings import Norm


class BatchNorm(nn.BatchNorm1d):
    """A single row has no variance, so it is normalised by the running statistics, as in evaluation."""

    def forward(self, x: Tensor) -> Tensor:
        if len(x) > 1:
            return super().forward(x)
        return F.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias, False, eps=self.eps)


NORMS = {"batch": BatchNorm, "layer": nn.LayerNorm}


class Accelerable:
    """Marks a module whose children `accelerate` may replace with faster ones. Any other module runs as written."""


def make_norm(norm: Norm, channels: int) -> nn.Module:
    """The norm layer of that name, or the identity for None."""
    return NORMS[norm](channels) if norm else nn.Identity()


def make_activation(name: str) -> nn.Module:
    return nn.Identity() if name.lower() == "identity" else activation_resolver(name)


def mlp(widths: list[int], dropout: float = 0.0, activation: str = "relu", norm: Norm = None) -> nn.Sequential:
    """Linear layers from each width to the next, with norm, activation and dropout between them."""
    layers: list[nn.Module] = [nn.Linear(widths[0], widths[1])]
    for width, next_width in pairwise(widths[1:]):
        if norm:
            layers.append(make_norm(norm, width))
        layers.append(make_activation(activation))
        if dropout:
            layers.append(nn.Dropout(dropout))
        layers.append(nn.Linear(width, next_width))
    return nn.Sequential(*layers)


class Activation(Accelerable, nn.Module):
    """Applies an activation, given by its name in `torch.nn`, and then dropout."""

    def __init__(self, name: str, dropout: float) -> None:
        super().__init__()
        self.function = make_activation(name)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.function(x))
