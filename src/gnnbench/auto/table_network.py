"""A network on the rows of a task's table. The table has done the work on the graph, so it suits any size."""

from collections.abc import Iterable

import numpy as np
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.auto.member import MemberNetwork, training_config
from gnnbench.config.job import JobConfig
from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable, Activation
from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.network import Batch, Network
from gnnbench.tables.table import MOST_ROWS_FOR_SCALE, Scope, Table
from gnnbench.tasks.task import NO_ITEMS, Task


class TableEncoder(Accelerable, Encoder):
    def __init__(self, in_channels: int, width: int, dropout: float) -> None:
        super().__init__()
        self.input_dropout = nn.Dropout(dropout / 2)
        self.first = nn.Linear(in_channels, width)
        self.second = nn.Linear(width, width)
        self.activation = Activation("relu", dropout)

    def forward(self, rows: Tensor) -> Tensor:
        states = self.activation(self.first(self.input_dropout(rows)))
        return states + self.activation(self.second(states))


class TableNetwork(Network):
    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.table_rows)

    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states).flatten(1)


class TableAdapter(Adapter[Task]):
    def __init__(
        self, task: Task, options: NetworkOptions, table: Table[Task], scope: Scope, width: int, dropout: float
    ) -> None:
        super().__init__(task, options)
        self.table = table
        self.scope = scope
        self.width = width
        self.dropout = dropout
        self.scale = table.scale(f"rows.{scope}", self._some_training_rows)

    def build_network(self) -> Network:
        encoder = TableEncoder(self.scale.width, self.width, self.dropout)
        return TableNetwork(encoder, nn.Linear(self.width, self.task.target.channels))

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        rows = self.scale(self.table.rows(items, self.scope, training))
        by_item = rows.reshape(len(items), self.table.rows_per_item, -1)
        return Batch(View(graph, NO_ITEMS), table_rows=self.on_device(by_item))

    def eval_batches(self) -> Iterable[Batch]:
        """Those of a forecast are not kept, because together they hold the series many times over."""
        return super().eval_batches() if self.table.rows_per_item == 1 else self.batches(self.task.eval_items)

    def embeddings(self, network: Network) -> Tensor:
        labels = self.task.data.labels
        if labels is None or labels.level == "edge":
            raise UserError("This blend's network has no states of nodes. Train one that has, such as model=sage.")
        return network.encode(self.batch(self.graph, np.arange(len(labels.y)), training=False)).flatten(1)

    def _some_training_rows(self) -> ndarray:
        items = self.task.examples["train"].items
        step = len(items) * self.table.rows_per_item // MOST_ROWS_FOR_SCALE + 1
        return self.table.rows(items[::step], self.scope, training=True)


def table_network(
    task: Task,
    config: JobConfig,
    table: Table[Task],
    scope: Scope,
    width: int,
    dropout: float,
    epochs: int,
    batch_size: int,
    lr: float = 0.003,
    weight_decay: float = 0.05,
) -> MemberNetwork:
    config = training_config(config, epochs, lr, weight_decay, batch_size)
    return MemberNetwork(task, config, lambda options: TableAdapter(task, options, table, scope, width, dropout))
