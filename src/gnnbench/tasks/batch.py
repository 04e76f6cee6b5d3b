"""What goes into a network, and the network itself."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy import ndarray
from torch import Tensor, nn

from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder

Factory = Callable[..., nn.Module]


class Examples(NamedTuple):
    items: ndarray  # positions of nodes, edges, graphs or windows; or pairs of nodes
    y: ndarray


class Batch(NamedTuple):
    view: View
    head: tuple[Any, ...] = ()  # the head's arguments after the nodes' states
    encoder: tuple[Any, ...] = ()  # the encoder's after the view


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.encoder(batch.view, *batch.encoder), *batch.head)
