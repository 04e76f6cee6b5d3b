"""A network is an encoder, which gives each node a state, and a head, which turns states into a task's outputs."""

from functools import cached_property
from typing import NamedTuple, Self

from torch import Tensor, nn

from gnnbench.graph.sparse import Sparse
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder


class Batch(NamedTuple):
    """The input for one pass. Each task fills in the fields that its head needs."""

    view: View  # the nodes whose states are wanted
    rows: Tensor | None = None  # nodes: each item's row among those states; None if they are in order
    pairs: Tensor | None = None  # edges and links, [P, 2]: the rows of the two ends
    pair_attr: Tensor | None = None  # [P, D]
    common: Sparse | None = None  # links, [P, states]: each pair's common neighbours
    graph_of_node: Tensor | None = None  # graphs: the item that each state belongs to
    num_graphs: int = 0
    labels: Tensor | None = None  # nodes, [N, C + 1]: the labels that the network may read
    table_rows: Tensor | None = None  # for a network on a task's table, [items, rows of an item, F]
    windows: Tensor | None = None  # forecasts, [items, N, window]
    calendar: Tensor | None = None  # forecasts, [items, horizon, C]


class Network(nn.Module):
    """A subclass says which fields of a batch go to its head."""

    frozen: tuple[nn.Module, ...] = ()  # the trainer keeps these in evaluation mode

    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head

    def forward(self, batch: Batch) -> Tensor:
        """One row of outputs for each of the batch's items."""
        return self.read_out(self.encode(batch), batch)

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.view)

    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states)

    def train(self, mode: bool = True) -> Self:
        """As `nn.Module.train`, but faster: its walk through the modules is a tenth of a small epoch."""
        if self._plain_modules is None:
            return super().train(mode)
        for module in self._plain_modules:
            module.__dict__["training"] = mode
        return self

    @cached_property
    def _plain_modules(self) -> list[nn.Module] | None:
        """Every module, or None if any has a `train` method of its own."""
        modules = list(self.modules())
        if all(type(module).train is nn.Module.train for module in modules[1:]):
            return modules
        return None
