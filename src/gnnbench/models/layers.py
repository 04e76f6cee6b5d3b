"""Small dense building blocks."""

from itertools import pairwise

from torch import Tensor, nn
from torch_geometric.nn.resolver import activation_resolver

NORMS = {"batch": nn.BatchNorm1d, "layer": nn.LayerNorm}


def mlp(widths: list[int], dropout: float = 0.0, activation: str = "relu", norm: str | None = None) -> nn.Sequential:
    """Linear layers, with norm, activation and dropout between them."""
    layers: list[nn.Module] = []
    for width, next_width in pairwise(widths):
        if layers:
            layers += [NORMS[norm](width)] if norm else []
            layers += [activation_resolver(activation)]
            layers += [nn.Dropout(dropout)] if dropout else []
        layers.append(nn.Linear(width, next_width))
    return nn.Sequential(*layers)


class Activation(nn.Module):
    """An activation by its name in `torch.nn`, then dropout."""

    def __init__(self, name: str, dropout: float) -> None:
        super().__init__()
        self.function, self.dropout = activation_resolver(name), nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.function(x))
