"""A head reads the states of a pair's two ends: the network for labelled edges, and the base of that for links."""

import numpy as np
from numpy import ndarray
from torch import Tensor

from gnnbench.graph.graph import Graph
from gnnbench.models.heads import PairMLP, PairProduct
from gnnbench.networks.adapter import Adapter, SomeTask
from gnnbench.networks.network import Batch, Network
from gnnbench.tasks.edge import EdgeTask

PAIRS_AT_ONCE = 2**18


class PairNetwork(Network):
    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states, batch.pairs, batch.pair_attr)


class PairAdapter(Adapter[SomeTask]):
    hides_pairs = False  # whether a sampled batch passes no message between the two ends of its own pairs

    def embeddings(self, network: Network) -> Tensor:
        return network.encoder(self.all_nodes(self.graph))

    def _pair_batch(self, graph: Graph, pairs: ndarray, attr: ndarray | None, training: bool) -> Batch:
        if training and self.loader.batch_size:
            nodes, pairs = np.unique(pairs, return_inverse=True)
            view = self.view(graph, nodes, training, hidden_pairs=pairs if self.hides_pairs else None)
        else:  # the pairs change from batch to batch, but the view need not
            view = self.all_nodes(graph)
        return Batch(view, pairs=self.on_device(pairs), pair_attr=None if attr is None else self.on_device(attr))

    @property
    def _eval_batch_size(self) -> int:
        return PAIRS_AT_ONCE


class EdgeAdapter(PairAdapter[EdgeTask]):
    def build_network(self) -> Network:
        task = self.task
        channels = task.settings.channels or self.options.model.width
        edge_dim = 0 if task.pair_attr is None else task.pair_attr.shape[1]
        if task.settings.head == "dot":
            head = PairProduct(channels, task.target.channels, edge_dim)
            return PairNetwork(self.build_encoder(channels), head)
        mlp = PairMLP(channels, task.target.channels, edge_dim, task.data.has_ordered_pairs)
        return PairNetwork(self.build_encoder(channels), mlp)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        attr = None
        if self.task.pair_attr is not None:
            attr = self.task.pair_attr[items]
            graph.names_read.add("edge_attr")
        return self._pair_batch(graph, self.task.pairs[items], attr, training)
