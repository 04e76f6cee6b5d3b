"""Neural Network for Graphs (Micheli 2009). The layers train together, where the paper adds them one at a time."""

import torch
from torch import Tensor, nn
from torch_geometric.nn.resolver import activation_resolver

from gnnbench.graph.view import View
from gnnbench.models.convs import convolve
from gnnbench.models.encoder import Encoder
from gnnbench.models.spectral import Propagate


class NN4G(Encoder):
    """Each layer sees the features, and the plain neighbour sums of all the layers before it."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_channels: int,
        num_layers: int,
        dropout: float,
        activation: str,
    ) -> None:
        super().__init__()
        self.features = nn.Linear(in_channels, num_layers * hidden_channels)  # every layer's share in one product
        self.contexts = nn.ModuleList(
            nn.Linear(k * hidden_channels, hidden_channels, bias=False) for k in range(1, num_layers)
        )
        self.sum = Propagate(normalization=None, loop=0)
        self.head = nn.Linear(num_layers * hidden_channels, out_channels)
        self.dropout, self.activation = nn.Dropout(dropout), activation_resolver(activation)

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.fast)
        first, *shares = self.features(self.dropout(inputs.x)).chunk(len(self.contexts) + 1, dim=1)
        states, sums = [self.dropout(self.activation(first))], []
        for share, context in zip(shares, self.contexts, strict=True):
            sums.append(convolve(self.sum, states[-1], inputs.blocks[0]))
            states.append(self.dropout(self.activation(share + context(torch.cat(sums, dim=1)))))
        return self.head(inputs.wanted(torch.cat(states, dim=1)))
