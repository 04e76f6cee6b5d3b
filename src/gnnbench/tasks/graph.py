"""Labels on whole graphs. A mini-batch is cut out of the one large graph that holds them all."""

import numpy as np
import torch
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import ranges
from gnnbench.graph.view import View
from gnnbench.models.heads import GraphHead
from gnnbench.tasks.batch import Batch, Factory, Network
from gnnbench.tasks.features import prepared_graph
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.task import Task


class GraphTask(Task):
    disjoint_batches = True

    def __init__(self, data: Dataset, setup: Setup, channels: int, pool: str, stages: int, dropout: float) -> None:
        super().__init__(setup)
        self.channels, self.head_options = channels, (pool, stages, dropout)
        data = self.use_labels(data, "graph")
        assert data.batch is not None and data.labels is not None
        self.graph = prepared_graph(
            data, setup, seen=lambda changed: np.isin(np.asarray(changed.batch), self.examples["train"].items)
        )
        self.graphs_per_step = min((setup.batch_size or np.inf) / len(data.labels.y), 1)
        self.members = np.argsort(data.batch, kind="stable")
        self.ptr = np.concatenate([[0], np.bincount(data.batch, minlength=len(data.labels.y)).cumsum()])

    def network(self, model: Factory) -> Network:
        head = GraphHead(self.channels, self.target.channels, *self.head_options)
        return Network(self.make_encoder(model, self.channels), head)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        sizes, positions = ranges(self.ptr, items)
        view = View(graph, self.members[positions], closed=True)
        batch = torch.from_numpy(np.repeat(np.arange(len(items)), sizes)).to(graph.device)
        return Batch(view, (batch, len(items), view))
