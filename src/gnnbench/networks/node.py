"""A network for labels on nodes: the encoder's states are the outputs, unless `task.channels` adds a linear head."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.networks.adapter import Adapter, NetworkOptions, Step, fresh_generator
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
        self._epoch = 0
        has_its_nodes = options.loader.batch_size is None or self.consistency.sample is not None
        is_possible = has_its_nodes and not task.options.inductive and isinstance(task.target, Classes)
        if self.consistency.weight and not is_possible:
            raise UserError(
                "task.consistency is for classes, with no inductive split. "
                "It needs loader=full, or a number of nodes for each step in task.consistency.sample."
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

    def train_steps(self, epoch: int, rank: int = 0, num_ranks: int = 1) -> Iterator[Step]:
        self._epoch = epoch
        return super().train_steps(epoch, rank, num_ranks)

    def loss(self, network: nn.Module, step: Step) -> Tensor:
        if not self.consistency.weight:
            return super().loss(network, step)
        labelled, unlabelled = self._random_passes(network, step.batch.view.nodes)
        if step.batch.rows is not None:
            labelled = labelled.index_select(1, step.batch.rows)
        supervised = self.target_loss(labelled.flatten(0, 1), step.y.repeat(self.consistency.draws))
        return supervised + self._consistency_weight * disagreement(unlabelled, self.consistency)

    def _random_passes(self, network: nn.Module, labelled: ndarray) -> tuple[Tensor, Tensor]:
        """The outputs [draws, nodes, C] for the `labelled` nodes, and for the nodes on which they should agree."""
        draws = range(self.consistency.draws)
        if self.consistency.sample is None:
            passes = torch.stack([network(Batch(self.all_nodes(self.augmented_graph()))) for _ in draws])
            return passes.index_select(1, self.on_device(labelled)), passes
        num_real = self.graph.num_nodes - self.graph.data.num_virtual
        sample = fresh_generator().choice(num_real, min(self.consistency.sample, num_real), replace=False)
        nodes = np.concatenate([labelled, sample])
        passes = torch.stack([network(self.batch(self.augmented_graph(), nodes, training=True)) for _ in draws])
        return passes[:, : len(labelled)], passes[:, len(labelled) :]

    @property
    def _consistency_weight(self) -> float:
        if self._epoch < self.consistency.warmup:
            return self.consistency.weight * self._epoch / self.consistency.warmup
        return self.consistency.weight

    @property
    def _eval_batch_size(self) -> int | None:
        """With a sample for consistency, the batches are small for the sake of training, and not of memory."""
        return None if self.consistency.sample else super()._eval_batch_size

    def embeddings(self, network: Network) -> Tensor:
        if self.task.settings.channels:
            return network.encoder(self.all_nodes(self.graph))
        return last_hidden_states(network.encoder, self.all_nodes(self.graph))
