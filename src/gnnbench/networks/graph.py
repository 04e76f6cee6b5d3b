"""A network for labels on graphs. A mini-batch is cut out of the one large graph that holds them all."""

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import ranges
from gnnbench.graph.view import View
from gnnbench.models.heads import GraphHead
from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.network import Batch, Network
from gnnbench.tasks.graph import GraphTask


class GraphNetwork(Network):
    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states, batch.graph_of_node, batch.num_graphs, batch.view)


class GraphAdapter(Adapter[GraphTask]):
    has_disjoint_batches = True

    def __init__(self, task: GraphTask, options: NetworkOptions) -> None:
        super().__init__(task, options)
        self.num_graphs = len(task.labels.y)
        # Graph g has the nodes `nodes_by_graph[ptr[g]:ptr[g + 1]]`.
        self.nodes_by_graph = np.argsort(task.graph_of_node, kind="stable")
        sizes = np.bincount(task.graph_of_node, minlength=self.num_graphs)
        self.ptr = np.concatenate([[0], sizes.cumsum()])

    def build_network(self) -> Network:
        settings = self.task.settings
        channels = settings.channels or self.options.model.width
        head = GraphHead(channels, self.task.target.channels, settings.pool, settings.stages, settings.dropout)
        return GraphNetwork(self.build_encoder(channels), head)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        sizes, positions = ranges(self.ptr, items)
        view = View(graph, self.nodes_by_graph[positions], closed=True)
        graph_of_node = np.repeat(np.arange(len(items)), sizes)
        return Batch(view, graph_of_node=self.on_device(graph_of_node), num_graphs=len(items))

    def embeddings(self, network: Network) -> Tensor:
        network.head.mlp = nn.Identity()
        return torch.cat([network(batch) for batch in self.batches(np.arange(self.num_graphs))])

    @property
    def graphs_per_step(self) -> float:
        batch_size = self.loader.batch_size or self.num_graphs
        return min(batch_size / self.num_graphs, 1)
