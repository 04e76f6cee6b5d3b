"""A residual network for nodes that reads the known labels beside the features (after Shi et al. 2021)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.sparse as sp
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset
from gnnbench.graph.graph import Graph
from gnnbench.graph.sparse import Sparse
from gnnbench.graph.view import View
from gnnbench.methods.network import NetworkMethod
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable, Activation
from gnnbench.networks.adapter import NetworkOptions, Step
from gnnbench.networks.network import Batch, Network
from gnnbench.networks.node import NodeAdapter
from gnnbench.tables.known_labels import NUM_FOLDS
from gnnbench.tables.nodes import NodeColumns, NodeTable
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Examples
from gnnbench.training import trainer

STEPS_PER_EPOCH = 3  # each hides a third of the training labels, and learns to predict them from the rest
PROBE_SHARE = 0.05  # of the training labels, which the curves' training score is measured on while they are hidden
LARGEST_INPUT = 5.0  # in standard units


@dataclass(frozen=True)
class Shape:
    width: int
    depth: int
    mixing: Literal["separate", "smooth"]  # a node's state beside its neighbours' mean, or averaged with them
    dropout: float
    input_dropout: float
    reads_labels: bool  # and the coordinates of the training graph's nodes


class Layer(Accelerable, nn.Module):
    def __init__(self, shape: Shape, num_matrices: int) -> None:
        super().__init__()
        self.keeps_own = shape.mixing == "separate"
        self.norm = nn.LayerNorm(shape.width)
        self.mix = nn.Linear(shape.width * (num_matrices + self.keeps_own), shape.width)
        self.activation = Activation("relu", shape.dropout)
        self.out = nn.Linear(shape.width, shape.width) if self.keeps_own else nn.Identity()

    def forward(self, states: Tensor, matrices: list[Sparse]) -> Tensor:
        normed = self.norm(states)
        parts = [matrix @ normed for matrix in matrices]
        if self.keeps_own:
            return states + self.out(self.activation(self.mix(torch.cat([normed, *parts], dim=1))))
        return (parts[0] + self.activation(self.mix(torch.cat(parts, dim=1)))) if len(parts) else states


@dataclass(frozen=True)
class Inputs:
    """What the network reads of one graph."""

    graph: Graph
    numbers: Tensor  # [N, F]: about the structure
    matrices: list[Sparse]  # that gather from the neighbours
    mean: Sparse
    degree: Tensor  # [N, 1]


class LabelEncoder(Accelerable, Encoder):
    def __init__(self, shape: Shape, inputs: Inputs, label_width: int) -> None:
        super().__init__()
        assert inputs.graph.data.x is not None
        self.input_dropout = nn.Dropout(shape.input_dropout if inputs.graph.has_sparse_features else 0)
        self.embed_features = nn.Linear(inputs.graph.data.x.shape[1], shape.width)
        self.embed_numbers = nn.Linear(inputs.numbers.shape[1], shape.width, bias=False)
        self.embed_labels = nn.Linear(3 * label_width, shape.width, bias=False) if label_width else None
        self.activation = Activation("relu", shape.dropout)
        self.layers = nn.ModuleList(Layer(shape, len(inputs.matrices)) for _ in range(shape.depth))
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, view: View, inputs: Inputs, labels: Tensor | None) -> Tensor:
        """`labels` is [N, C + 1]: the shown labels, each followed by a one."""
        whole = view.inputs(sparse=self.fast)
        states = self.embed_features(self.input_dropout(whole.x)) + self.embed_numbers(inputs.numbers)
        if self.embed_labels is not None and labels is not None:
            one_hop = inputs.mean @ labels
            two_hops = inputs.mean @ one_hop
            means = [_mean_label(shares, inputs.degree) for shares in (one_hop, two_hops)]
            states = states + self.embed_labels(torch.cat([labels, *means], dim=1))
        states = self.activation(states)
        for layer in self.layers:
            states = layer(states, inputs.matrices)
        return self.norm(whole.wanted(states))


def _mean_label(shares: Tensor, degree: Tensor) -> Tensor:
    """The mean of the labels that are shown, and how far to trust it. Neither depends much on how many are."""
    counts = shares * degree
    return counts / (counts[:, -1:] + 0.5)


class LabelNetwork(Network):
    inputs: dict[Graph, Inputs]

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.view, self.inputs[batch.view.graph], batch.labels)


class LabelAdapter(NodeAdapter):
    """No node is shown its own label: neither in a training step, nor when it is predicted afterwards."""

    def __init__(self, task: NodeTask, options: NetworkOptions, table: NodeTable, shape: Shape) -> None:
        super().__init__(task, options)
        self.table = table
        self.shape = shape
        self.known = table.known_labels if shape.reads_labels else None
        self.inputs = {self.graph: self._inputs(self.graph, table.columns)}
        if self.train_graph is not self.graph:
            self.inputs[self.train_graph] = self._inputs(self.train_graph, table.training_columns)

    def build_network(self) -> Network:
        label_width = 0 if self.known is None else self.known.values.shape[1] + 1
        encoder = LabelEncoder(self.shape, self.inputs[self.graph], label_width)
        network = LabelNetwork(encoder, nn.Linear(self.shape.width, self.task.target.channels))
        network.inputs = self.inputs
        return network

    def train_steps(self, epoch: int, rank: int = 0, num_ranks: int = 1) -> Iterator[Step]:
        items, y = self.table.task.examples["train"]
        order = np.random.default_rng([self.task.options.seed, epoch]).permutation(len(items))
        if self.known is None:
            yield from [Step(self._batch(self.train_graph, items), self.encoded(y))] * STEPS_PER_EPOCH
            return
        for rows in np.array_split(order, min(STEPS_PER_EPOCH, len(order))):
            yield Step(self._batch(self.graph, items[rows], hidden=items[rows]), self.encoded(y[rows]))

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        return self._batch(graph, items, hidden=items)

    def passes(self, items: ndarray) -> Iterator[tuple[ndarray, Batch]]:
        """Yield positions in `items`, with their batch: one for the unlabelled nodes, and one for each fold."""
        fold_of_node = np.full(self.graph.num_nodes, -1)
        if self.known is not None:
            fold_of_node[self.known.nodes] = self.known.folds
        for fold in range(-1, NUM_FOLDS):
            positions = np.flatnonzero(fold_of_node[items] == fold)
            if len(positions):
                yield positions, self._batch(self.graph, items[positions], np.flatnonzero(fold_of_node == fold))

    def _batch(self, graph: Graph, items: ndarray, hidden: ndarray | None = None) -> Batch:
        labels = None
        if self.known is not None:
            is_shown = ~np.isin(self.known.nodes, hidden if hidden is not None else [])
            labels = self.on_device(self.known.shown(graph.num_nodes, is_shown))
        return Batch(self._view_of(graph, items), labels=labels)

    def _view_of(self, graph: Graph, items: ndarray) -> View:
        """A view of the whole graph, which shares its features with the others."""
        view = View(graph, items)
        return view

    def _inputs(self, graph: Graph, columns: NodeColumns) -> Inputs:
        neighbours = columns.neighbours
        numbers = np.hstack([columns.log_degree, columns.structure, *([columns.coordinates] * self.shape.reads_labels)])
        smooth = _with_self_loops(neighbours.both_ways)
        first = neighbours.mean if self.shape.mixing == "separate" else smooth
        return Inputs(
            graph=graph,
            numbers=self.on_device(self.table.standardised(f"numbers{numbers.shape[1]}", numbers)),
            matrices=[self._sparse(matrix) for matrix in (first, *neighbours.directed_means[:1])],
            mean=self._sparse(neighbours.mean),
            degree=self.on_device(neighbours.degree[:, None]),
        )

    def _sparse(self, matrix: sp.csr_array) -> Sparse:
        values = matrix.data.astype(np.float32)
        return Sparse.from_csr(matrix.indptr, matrix.indices, values, matrix.shape[1], self.options.device)


def _with_self_loops(adjacency: sp.csr_array) -> sp.csr_array:
    """GCN's matrix, with a loop as heavy as a usual edge."""
    loop = adjacency.data.mean() if adjacency.nnz else 1
    looped = adjacency + loop * sp.eye_array(adjacency.shape[0], dtype=np.float32)
    scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
    return sp.csr_array(scale @ looped @ scale)
