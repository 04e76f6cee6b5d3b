"""A network for labels on nodes: the encoder's states are the outputs, unless `task.channels` adds a linear head."""

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.networks.adapter import Adapter, NetworkOptions, Step
from gnnbench.networks.consistency import disagreement
from gnnbench.networks.hidden_states import last_hidden_states
from gnnbench.networks.network import Batch, Network
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.targets import Classes


class NodeNetwork(Network):
    def read_out(self, states: Tensor, batch: Batch) -> Tensor:
        return self.head(states if batch.rows is None else states.index_select(0, batch.rows))


class NodeAdapter(Adapter[NodeTask]):
    def __init__(self, task: NodeTask, options: NetworkOptions) -> None:
        super().__init__(task, options)
        self.consistency = task.settings.consistency
        sees_all_nodes = options.loader.batch_size is None and not task.options.inductive
        if self.consistency.weight and not (sees_all_nodes and isinstance(task.target, Classes)):
            raise UserError(
                "task.consistency is for classes, on all the nodes at once: loader=full and no inductive split."
            )

    def build_network(self) -> Network:
        if channels := self.task.settings.channels:
            return NodeNetwork(self.build_encoder(channels), nn.Linear(channels, self.task.target.channels))
        return NodeNetwork(self.build_encoder(self.task.target.channels), head=nn.Identity())

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        nodes, rows = np.unique(items, return_inverse=True)
        view = self.view(graph, nodes, training)
        if np.array_equal(nodes, items):
            return Batch(view)
        return Batch(view, rows=self.on_device(rows))

    def loss(self, network: nn.Module, step: Step) -> Tensor:
        if not self.consistency.weight:
            return super().loss(network, step)
        draws = self.consistency.draws
        passes = torch.stack([network(Batch(self.all_nodes(self.augmented_graph()))) for _ in range(draws)])
        labelled = passes.index_select(1, self.on_device(step.batch.view.nodes))
        if step.batch.rows is not None:
            labelled = labelled.index_select(1, step.batch.rows)
        supervised = self.target_loss(labelled.flatten(0, 1), step.y.repeat(draws))
        return supervised + self.consistency.weight * disagreement(passes, self.consistency.temperature)

    def embeddings(self, network: Network) -> Tensor:
        if self.task.settings.channels:
            return network.encoder(self.all_nodes(self.graph))
        return last_hidden_states(network.encoder, self.all_nodes(self.graph))
