"""Labels on given edges, and what that shares with predicting links."""

import numpy as np
import torch
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.models.heads import PairMLP, PairProduct
from gnnbench.tasks.features import standardized
from gnnbench.tasks.task import Batch, Factory, Network, Setup, Task, labels_on


class PairTask(Task):
    """A task with an output for pairs of nodes."""

    _everyone: View | None = None

    def pair_batch(self, graph: Graph, pairs: ndarray, attr: ndarray | None = None) -> Batch:
        if self.setup.batch_size is None:  # the pairs may change at every step, but the view need not
            if self._everyone is None or self._everyone.graph is not graph:
                self._everyone = View(graph, np.arange(graph.num_nodes - graph.data.num_virtual))
            view = self._everyone
        else:
            nodes, pairs = np.unique(pairs, return_inverse=True)
            view = View(graph, nodes)
        on_device = (None if array is None else torch.from_numpy(array).to(graph.device) for array in (pairs, attr))
        return Batch(view, tuple(on_device))


class EdgeTask(PairTask):
    """Messages pass along all edges; only the labels are split."""

    def __init__(self, data: Dataset, setup: Setup, channels: int, head: str) -> None:
        super().__init__(setup)
        self.channels, self.head = channels, head
        labels = labels_on("edge", data)
        assert labels.pairs is not None
        self.use_labels(labels)
        self.use_graph(data)
        self.pairs, self.attr = np.ascontiguousarray(labels.pairs.T), labels.pair_attr
        if self.attr is not None and "edge_attr" in setup.fitted and data.edge_unscaled is not None:
            self.attr = standardized(self.attr, data.edge_unscaled, setup.fitted["edge_attr"])

    def network(self, model: Factory) -> Network:
        sizes = self.channels, self.target.channels, 0 if self.attr is None else self.attr.shape[1]
        head = PairProduct(*sizes) if self.head == "dot" else PairMLP(*sizes, self.graph.data.directed)
        return Network(self.make_encoder(model, self.channels), head)

    def batch(self, graph: Graph, items: ndarray) -> Batch:
        return self.pair_batch(graph, self.pairs[items], None if self.attr is None else self.attr[items])
