"""Labels on the nodes of one graph."""

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.data.dataset import Dataset
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.tasks.task import Batch, Factory, Network, Setup, Task, labels_on


class Rows(nn.Module):
    def forward(self, states: Tensor, rows: Tensor | None = None) -> Tensor:
        return states if rows is None else states.index_select(0, rows)


class NodeTask(Task):
    def __init__(self, data: Dataset, setup: Setup) -> None:
        super().__init__(setup)
        self.use_labels(labels_on("node", data))
        self.use_graph(data)

    def network(self, model: Factory) -> Network:
        return Network(self.make_encoder(model, self.target.channels), Rows())

    def batch(self, graph: Graph, items: ndarray) -> Batch:
        nodes, rows = np.unique(items, return_inverse=True)
        return Batch(
            View(graph, nodes), () if np.array_equal(nodes, items) else (torch.from_numpy(rows).to(graph.device),)
        )
