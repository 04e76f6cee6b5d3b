"""Neural Network for Graphs (Micheli 2009). The layers train together, where the paper adds them one at a time."""

import torch
from torch import Tensor, nn
from torch_geometric.nn.resolver import activation_resolver

from gnnbench.graph.view import View
from gnnbench.models.convs import convolve
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable
from gnnbench.models.settings import NN4GSettings
from gnnbench.models.spectral import Propagate


class NN4G(Accelerable, Encoder):
    """Each layer reads a node's features, and the sum over its neighbours of every earlier layer's states."""

    def __init__(self, in_channels: int, out_channels: int, settings: NN4GSettings) -> None:
        super().__init__()
        channels = settings.hidden_channels
        self.num_layers = settings.num_layers
        self.features = nn.Linear(in_channels, self.num_layers * channels)  # one product for all the layers
        self.contexts = nn.ModuleList(
            nn.Linear(num_earlier * channels, channels, bias=False) for num_earlier in range(1, self.num_layers)
        )
        self.sum = Propagate(normalization=None, loop_weight=0)
        self.head = nn.Linear(self.num_layers * channels, out_channels)
        self.dropout = nn.Dropout(settings.dropout)
        self.activation = activation_resolver(settings.activation)

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.fast)
        feature_terms = self.features(self.dropout(inputs.x)).chunk(self.num_layers, dim=1)
        states = [self.dropout(self.activation(feature_terms[0]))]
        neighbour_sums = []
        for feature_term, context in zip(feature_terms[1:], self.contexts, strict=True):
            neighbour_sums.append(convolve(self.sum, states[-1], inputs.blocks[0]))
            context_term = context(torch.cat(neighbour_sums, dim=1))
            states.append(self.dropout(self.activation(feature_term + context_term)))
        return self.head(inputs.wanted(torch.cat(states, dim=1)))
