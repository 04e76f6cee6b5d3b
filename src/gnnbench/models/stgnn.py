"""A spatio-temporal model: a network over time at each node, then a stack of any conv over the graph."""

from torch import Tensor, nn

from gnnbench.graph.view import View
from gnnbench.models.layers import Accelerable
from gnnbench.models.settings import STGNNSettings
from gnnbench.models.stack import Stack

KERNEL_SIZE = 3
NUM_FILTERS = 8


class TimeConv(Accelerable, nn.Module):
    """Maps series [M, T] to [M, channels] by a convolution along time, then a linear layer over all its positions."""

    def __init__(self, window: int, channels: int) -> None:
        super().__init__()
        self.kernel_size = min(KERNEL_SIZE, window)
        num_positions = window - self.kernel_size + 1
        self.filters = nn.Linear(self.kernel_size, NUM_FILTERS)
        self.out = nn.Linear(num_positions * NUM_FILTERS, channels)

    def forward(self, series: Tensor) -> Tensor:
        patches = series.unfold(dimension=1, size=self.kernel_size, step=1)
        return self.out(self.filters(patches).relu().flatten(1))


class TimeGRU(nn.GRU):
    """Maps series [M, T] to the last state [M, channels] of a GRU."""

    def __init__(self, channels: int) -> None:
        super().__init__(input_size=1, hidden_size=channels)

    def forward(self, series: Tensor) -> Tensor:  # type: ignore[override]
        _, last_state = super().forward(series.T[..., None])
        return last_state[0]


class STGNN(Stack):
    """Forecasts each node's last value, plus a linear autoregression that starts at zero, plus the stack's output."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        window: int,
        settings: STGNNSettings,
        edge_dim: int | None = None,
        calendar_channels: int = 0,
    ) -> None:
        channels = settings.hidden_channels
        super().__init__(channels, out_channels, settings, edge_dim)
        self.temporal = TimeGRU(channels) if settings.temporal == "gru" else TimeConv(window, channels)
        self.static = nn.Linear(in_channels, channels, bias=False)
        self.autoregression = nn.Linear(window, out_channels, bias=False)
        nn.init.zeros_(self.autoregression.weight)
        self.seasonal = nn.Linear(out_channels * calendar_channels, channels, bias=False) if calendar_channels else None

    def forward(self, view: View, windows: Tensor, calendar: Tensor | None = None) -> Tensor:  # type: ignore[override]
        """Map `windows` [B, N, T] and `calendar` [B, horizon, C] to forecasts [B, N, horizon].

        The view is of B copies of the graph.
        """
        inputs = view.inputs(sparse=self.fast)
        num_windows, num_nodes, _ = windows.shape
        series = windows.flatten(0, 1)
        states = self.temporal(series).unflatten(0, (num_windows, num_nodes)) + self.static(inputs.x)
        if self.seasonal is not None and calendar is not None:
            states = states + self.seasonal(calendar.flatten(1))[:, None]
        states = self.activation.function(states.flatten(0, 1))
        change = self.layers(states, inputs.blocks) + self.autoregression(series)
        last_value = series[:, -1:]
        return inputs.wanted(last_value + change).unflatten(0, (num_windows, -1))
