"""What goes into a network, and the network itself."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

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

    def train(self, mode: bool = True) -> Self:
        """As `nn.Module.train`, whose walk twice an epoch is a tenth of a small one."""
        if self._all_plain is None:
            return super().train(mode)
        for module in self._all_plain:
            module.__dict__["training"] = mode
        return self

    @cached_property
    def _all_plain(self) -> list[nn.Module] | None:
        """Every module, unless one has a `train` of its own."""
        _, *others = modules = list(self.modules())
        return modules if all(type(module).train is nn.Module.train for module in others) else None

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.encoder(batch.view, *batch.encoder), *batch.head)
