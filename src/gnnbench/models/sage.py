"""GraphSAGE's four aggregators, on PyG's `SAGEConv`."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence
from torch_geometric.nn import Aggregation, Linear, SAGEConv


def sage(
    in_channels: int, out_channels: int, aggr: str, normalize: bool, root_weight: bool, project: bool, bias: bool
) -> SAGEConv:
    options = {"normalize": normalize, "root_weight": root_weight, "project": project or aggr == "pool", "bias": bias}
    if aggr != "lstm":
        return SAGEConv(in_channels, out_channels, "max" if aggr == "pool" else aggr, **options)
    conv = SAGEConv(in_channels, out_channels, ShuffledLSTM(in_channels, out_channels), **options)
    conv.lin_l = Linear(out_channels, out_channels, bias=bias)
    return conv


class ShuffledLSTM(Aggregation):
    """An LSTM over each node's neighbours: in a random order when training, and in a fixed one otherwise.

    PyG's `LSTMAggregation` pads every node to the largest degree and reads the padding too, and its state
    is as wide as the features.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(in_channels, out_channels)

    def forward(self, x: Tensor, index: Tensor, ptr: Any = None, dim_size: Any = None, dim: int = -2) -> Tensor:
        out = x.new_zeros(dim_size, self.lstm.hidden_size)
        if len(x) == 0:
            return out
        order = (torch.randperm if self.training else torch.arange)(len(x), device=x.device)
        order = order[index[order].argsort(stable=True)]
        index, degree = index[order], index.bincount(minlength=dim_size)
        step = torch.arange(len(x), device=x.device) - (degree.cumsum(0) - degree)[index]
        # A packed sequence lists every node's first neighbour, then every second one, with the longest first.
        longest_first = degree.argsort(descending=True, stable=True)
        packed = order[(step * dim_size + longest_first.argsort()[index]).argsort()]
        _, (last, _) = self.lstm(PackedSequence(x[packed], step.bincount().cpu()))
        return out.index_copy(0, longest_first[: last.shape[1]], last[0])
