"""A network for labels on graphs. A mini-batch is cut out of the one large graph that holds them all."""

import logging

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import ranges
from gnnbench.graph.view import View
from gnnbench.models.external import External
from gnnbench.models.heads import GraphHead
from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.hidden_states import input_of_last_layer
from gnnbench.networks.network import Batch, Network
from gnnbench.tasks.graph import GraphTask

log = logging.getLogger(__name__)


class GraphNetwork(Network):
    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states, batch.graph_of_node, batch.num_graphs, batch.view)


class SelfPoolingNetwork(Network):
    """A user's model that gives the output for each graph itself."""

    encoder: External

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder.unchecked_output(batch.view).reshape(batch.num_graphs, -1)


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
        if not self.options.model.target:  # a user's model
            pools_itself, channels = self.task.fitted.get_or_fit("model_output", lambda: self._try_model(channels))
            if pools_itself:
                log.info("The model pools for itself, so task.pool and the head after it are not used.")
                return SelfPoolingNetwork(self.build_encoder(self.task.target.channels), nn.Identity())
        head = GraphHead(channels, self.task.target.channels, settings.pool, settings.stages, settings.dropout)
        return GraphNetwork(self.build_encoder(channels), head)

    def _try_model(self, channels: int) -> tuple[bool, int]:
        """Whether the model gives a row for each graph rather than for each node, and how wide its rows are."""
        largest = np.argsort(np.diff(self.ptr))[-2:]
        view = self.batch(self.graph, largest, training=False).view
        device = self.options.device
        with torch.no_grad(), torch.random.fork_rng([device] if device.type == "cuda" else []):
            encoder = self.build_encoder(channels).to(device).eval()
            out = encoder.unchecked_output(view) if isinstance(encoder, External) else encoder(view)
        return len(out) == len(largest) != len(view.block.nodes), out.shape[1]

    def _training_nodes(self) -> ndarray | slice:
        items = self.task.examples["train"].items
        return self.nodes_by_graph[ranges(self.ptr, items)[1]] if len(items) else slice(None)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        sizes, positions = ranges(self.ptr, items)
        view = View(graph, self.nodes_by_graph[positions], closed=True)
        graph_of_node = np.repeat(np.arange(len(items)), sizes)
        return Batch(view, graph_of_node=self.on_device(graph_of_node), num_graphs=len(items))

    def embeddings(self, network: Network) -> Tensor:
        batches = self.batches(np.arange(self.num_graphs))
        if isinstance(network, SelfPoolingNetwork):
            return torch.cat([input_of_last_layer(network.encoder, batch.view, batch.num_graphs) for batch in batches])
        network.head.mlp = nn.Identity()
        return torch.cat([network(batch) for batch in batches])

    @property
    def graphs_per_step(self) -> float:
        batch_size = self.loader.batch_size or self.num_graphs
        return min(batch_size / self.num_graphs, 1)
