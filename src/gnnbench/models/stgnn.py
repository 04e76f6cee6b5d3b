"""A network over time at each node, then a stack of any conv over the graph."""

from typing import Any

from torch import Tensor, nn

from gnnbench.graph.view import View
from gnnbench.models.stack import Stack


class TimeConv(nn.Module):
    """A convolution along the window, then a linear layer over all its positions: [M, T] to [M, channels]."""

    KERNEL, FILTERS = 3, 8

    def __init__(self, window: int, channels: int) -> None:
        super().__init__()
        self.kernel = min(self.KERNEL, window)
        self.filters = nn.Linear(self.kernel, self.FILTERS)
        self.out = nn.Linear((window - self.kernel + 1) * self.FILTERS, channels)

    def forward(self, series: Tensor) -> Tensor:
        return self.out(self.filters(series.unfold(1, self.kernel, 1)).relu().flatten(1))


class TimeGRU(nn.GRU):
    def __init__(self, window: int, channels: int) -> None:
        super().__init__(1, channels)

    def forward(self, series: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(series.T[..., None])[1][0]


class STGNN(Stack):
    """Its output is added to a linear autoregression, which starts as the last value."""

    def __init__(
        self, in_channels: int, out_channels: int, window: int, temporal: str, edge_dim: int | None = None, **stack: Any
    ) -> None:
        width = stack["hidden_channels"]
        super().__init__(width, out_channels, edge_dim=edge_dim, **stack)
        self.temporal = {"conv": TimeConv, "gru": TimeGRU}[temporal](window, width)
        self.static = nn.Linear(in_channels, width, bias=False)
        self.autoregression = nn.Linear(window, out_channels, bias=False)
        nn.init.zeros_(self.autoregression.weight)

    def forward(self, view: View, windows: Tensor) -> Tensor:  # type: ignore[override]
        """`windows` is [B, N, T], and the view is of B copies of the graph. Gives [B, N, horizon]."""
        inputs, series = view.inputs(sparse=self.fast), windows.flatten(0, 1)
        states = self.temporal(series).unflatten(0, windows.shape[:2]) + self.static(inputs.x)
        change = self.layers(self.activation.function(states.flatten(0, 1)), inputs.blocks) + self.autoregression(
            series
        )
        return inputs.wanted(series[:, -1:] + change).unflatten(0, (len(windows), -1))
