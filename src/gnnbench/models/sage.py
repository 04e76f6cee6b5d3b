"""GraphSAGE's four aggregators (Hamilton et al. 2017), on PyG's `SAGEConv`."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence
from torch_geometric.nn import Aggregation, Linear, SAGEConv


def sage(
    in_channels: int, out_channels: int, aggr: str, normalize: bool, root_weight: bool, project: bool, bias: bool
) -> SAGEConv:
    """A `SAGEConv` whose `aggr` may also be the paper's "pool" or "lstm"."""
    if aggr == "pool":
        aggr = "max"
        project = True
    options = {"normalize": normalize, "root_weight": root_weight, "project": project, "bias": bias}
    if aggr != "lstm":
        return SAGEConv(in_channels, out_channels, aggr, **options)
    conv = SAGEConv(in_channels, out_channels, ShuffledLSTM(in_channels, out_channels), **options)
    conv.lin_l = Linear(out_channels, out_channels, bias=bias)  # it reads the LSTM's state, not the features
    return conv


class ShuffledLSTM(Aggregation):
    """Runs an LSTM over each node's neighbours: in a random order when training, and in a fixed one otherwise.

    PyG's `LSTMAggregation` pads every node to the largest degree and reads the padding too, and its state
    is as wide as the features.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(in_channels, out_channels)

    def forward(self, x: Tensor, index: Tensor, ptr: Tensor | None = None, *, dim_size: int, dim: int = -2) -> Tensor:
        """`x` has a message for each edge, and `index` says which of the `dim_size` nodes it goes to."""
        out = x.new_zeros(dim_size, self.lstm.hidden_size)
        num_edges = len(x)
        if num_edges == 0:
            return out
        positions = torch.arange(num_edges, device=x.device)
        edges = torch.randperm(num_edges, device=x.device) if self.training else positions
        edges = edges[index[edges].argsort(stable=True)]  # grouped by the node that they go to
        target = index[edges]
        degree = index.bincount(minlength=dim_size)
        first_position = degree.cumsum(0) - degree
        time_step = positions - first_position[target]

        # A packed sequence lists every node's first neighbour, then every second one, with the largest degree first.
        nodes_by_degree = degree.argsort(descending=True, stable=True)
        degree_rank = nodes_by_degree.argsort()
        packed_edges = edges[(time_step * dim_size + degree_rank[target]).argsort()]
        sequences = PackedSequence(x[packed_edges], time_step.bincount().cpu())

        _, (hidden, _) = self.lstm(sequences)
        last_states = hidden[0]
        nodes_with_neighbours = nodes_by_degree[: len(last_states)]
        return out.index_copy(0, nodes_with_neighbours, last_states)
