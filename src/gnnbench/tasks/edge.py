"""Labels on given edges, and what that shares with predicting links."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.graph.graph import Graph
from gnnbench.models.heads import PairMLP, PairProduct
from gnnbench.tasks.batch import Batch, Factory, Network
from gnnbench.tasks.features import prepared_graph, standardized
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.task import Task

PAIRS_AT_ONCE = 2**18


class PairTask(Task):
    """A task with an output for pairs of nodes."""

    def pair_batch(self, graph: Graph, pairs: ndarray, attr: ndarray | None, training: bool, hide: bool) -> Batch:
        """With `hide`, a sampled batch passes no message between the two ends of a pair."""
        if training and self.setup.batch_size:
            nodes, pairs = np.unique(pairs, return_inverse=True)
            view = self.view(graph, nodes, training, hidden=pairs if hide else None)
        else:  # the pairs change from batch to batch, but the view need not
            view = self.everyone(graph)
        on_device = (None if array is None else torch.from_numpy(array).to(graph.device) for array in (pairs, attr))
        return Batch(view, tuple(on_device))

    def batches(self, items: ndarray) -> Iterator[Batch]:
        starts = range(0, len(items), PAIRS_AT_ONCE)
        return (self.batch(self.graph, items[start : start + PAIRS_AT_ONCE], False) for start in starts)


class EdgeTask(PairTask):
    """Messages pass along all edges; only the labels are split."""

    def __init__(self, data: Dataset, setup: Setup, channels: int, head: str) -> None:
        super().__init__(setup)
        self.channels, self.head = channels, head
        data = self.use_labels(data, "edge")
        assert data.labels is not None and data.labels.pairs is not None
        self.graph = prepared_graph(data, setup)
        self.pairs, self.attr = np.ascontiguousarray(data.labels.pairs.T), data.labels.pair_attr
        if self.attr is not None and "edge_attr" in setup.fitted and data.edge_unscaled is not None:
            self.attr = standardized(self.attr, data.edge_unscaled, setup.fitted["edge_attr"])

    def network(self, model: Factory) -> Network:
        sizes = self.channels, self.target.channels, 0 if self.attr is None else self.attr.shape[1]
        head = PairProduct(*sizes) if self.head == "dot" else PairMLP(*sizes, self.graph.data.directed)
        return Network(self.make_encoder(model, self.channels), head)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        attr = None if self.attr is None else self.attr[items]
        return self.pair_batch(graph, self.pairs[items], attr, training, hide=False)
