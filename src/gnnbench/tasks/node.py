"""Labels on the nodes of one graph."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.tasks.batch import Batch, Factory, Network
from gnnbench.tasks.consistency import disagreement
from gnnbench.tasks.features import prepared_graph
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.targets import Classes
from gnnbench.tasks.task import Task
from gnnbench.transforms.augment import without_nodes


class Rows(nn.Module):
    def forward(self, states: Tensor, rows: Tensor | None = None) -> Tensor:
        return states if rows is None else states.index_select(0, rows)


class NodeTask(Task):
    def __init__(self, data: Dataset, setup: Setup, consistency: dict[str, Any]) -> None:
        super().__init__(setup)
        data = self.use_labels(data, "node")
        self.consistency = consistency
        if consistency["weight"] and (setup.batch_size or setup.inductive or not isinstance(self.target, Classes)):
            raise UserError(
                "task.consistency is for classes, on all the nodes at once: loader=full and no inductive split."
            )
        self._seen_graph = None
        if setup.inductive and setup.split:  # first, so that it is this graph that scaling is fitted on
            seen = np.ones(data.num_nodes, bool)
            seen[self.eval_items[len(self.examples["train"].y) :]] = False
            rest = prepared_graph(without_nodes(data, seen), setup, lambda new: np.pad(seen, (0, new.num_virtual))).data
            # Again, because scaling has turned the hidden rows' zeros into outliers, which batch norm would see.
            seen = np.pad(seen, (0, rest.num_virtual), constant_values=True)
            self._seen_graph = Graph(without_nodes(rest, seen), setup.device)
        self.graph = prepared_graph(data, setup)

    @property
    def train_graph(self) -> Graph:
        return self._seen_graph or self.graph

    def network(self, model: Factory) -> Network:
        return Network(self.make_encoder(model, self.target.channels), Rows())

    def loss(self, network: Any, batch: Batch, y: Tensor) -> Tensor:
        if not self.consistency["weight"]:
            return super().loss(network, batch, y)
        draws = torch.stack([network(self._all_nodes()) for _ in range(self.consistency["draws"])])
        labelled = draws.index_select(1, torch.from_numpy(batch.view.nodes).to(y.device))
        for rows in batch.head:  # the items are not in the order of their nodes
            labelled = labelled.index_select(1, rows)
        supervised = self.target.loss(labelled.flatten(0, 1), y.repeat(len(draws)))
        return supervised + self.consistency["weight"] * disagreement(draws, self.consistency["temperature"])

    def _all_nodes(self) -> Batch:
        return Batch(self.everyone(self.augmented()))

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        nodes, rows = np.unique(items, return_inverse=True)
        in_order = np.array_equal(nodes, items)
        return Batch(self.view(graph, nodes, training), () if in_order else (torch.from_numpy(rows).to(graph.device),))
