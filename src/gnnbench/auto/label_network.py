"""A residual network for nodes that reads the known labels beside the features (after Shi et al. 2021)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.auto.member import MemberNetwork, training_config
from gnnbench.config.job import JobConfig
from gnnbench.fast.dense import linear
from gnnbench.graph.graph import Graph
from gnnbench.graph.sparse import Matrix, Sparse
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable, Activation
from gnnbench.networks.adapter import NetworkOptions, Step
from gnnbench.networks.network import Batch, Network
from gnnbench.networks.node import NodeAdapter
from gnnbench.tables.known_labels import NUM_FOLDS
from gnnbench.tables.nodes import NodeColumns, NodeTable
from gnnbench.tables.table import MOST_ROWS_FOR_SCALE, NUM_COMPONENTS
from gnnbench.tasks.features import dense
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Examples

STEPS_PER_EPOCH = 3  # each hides a third of the training labels, and learns to predict them from the rest
TELEPORT = 0.15
PROBE_SHARE = 0.05  # of the training labels, which the curves' training score is measured on while they are hidden


@dataclass(frozen=True)
class Shape:
    """A deep network keeps a node's state apart from its neighbours'. A smooth one averages them, as APPNP does."""

    style: Literal["deep", "smooth"]
    width: int
    depth: int
    dropout: float = 0.5
    input_dropout: float = 0.5  # of wide features
    reduces: bool = False  # wide features to their principal components
    reads_labels: bool = True
    reads_coordinates: bool = False  # they help where labels form communities, and elsewhere are learnt by heart


class Dense(nn.Linear):
    def forward(self, x: Matrix, add_to: Tensor | None = None) -> Tensor:
        return linear(x, self.weight, self.bias, add_to)


class DeepLayer(Accelerable, nn.Module):
    def __init__(self, shape: Shape, num_matrices: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(shape.width)
        self.own = Dense(shape.width, shape.width)
        self.gathered = nn.ModuleList(Dense(shape.width, shape.width, bias=False) for _ in range(num_matrices))
        self.activation = Activation("relu", shape.dropout)

    def forward(self, states: Tensor, first_states: Tensor, matrices: list[Sparse]) -> Tensor:
        normed = self.norm(states)
        mixed = self.own(normed)
        for matrix, project in zip(matrices, self.gathered, strict=True):
            mixed = project(matrix @ normed, add_to=mixed)
        return states + self.activation(mixed)


class SmoothLayer(nn.Module):
    def forward(self, states: Tensor, first_states: Tensor, matrices: list[Sparse]) -> Tensor:
        return torch.lerp(matrices[0] @ states, first_states, TELEPORT)


@dataclass(frozen=True)
class Inputs:
    """What the network reads of one graph."""

    x: Matrix | None
    numbers: Tensor  # [N, F]: about the structure
    matrices: list[Sparse]  # that gather from the neighbours
    mean: Sparse
    degree: Tensor  # [N, 1]


class LabelEncoder(Accelerable, Encoder):
    def __init__(self, shape: Shape, inputs: Inputs, label_width: int) -> None:
        super().__init__()
        is_wide = inputs.x is not None and inputs.x.shape[1] >= NUM_COMPONENTS
        self.input_dropout = nn.Dropout(shape.input_dropout if is_wide else 0)
        self.embed_features = None if inputs.x is None else nn.Linear(inputs.x.shape[1], shape.width)
        self.embed_numbers = Dense(inputs.numbers.shape[1], shape.width, bias=False)
        self.embed_labels = Dense(3 * label_width, shape.width, bias=False) if label_width else None
        self.activation = Activation("relu", shape.dropout)
        is_deep = shape.style == "deep"
        layers = (DeepLayer(shape, len(inputs.matrices)) if is_deep else SmoothLayer() for _ in range(shape.depth))
        self.layers = nn.ModuleList(layers)
        self.last = nn.LayerNorm(shape.width) if is_deep else nn.Dropout(shape.dropout)

    def forward(self, nodes: Tensor, inputs: Inputs, labels: Tensor | None) -> Tensor:
        """`labels` is [N, C + 1]: the shown labels, each followed by a one."""
        states = self.embed_numbers(inputs.numbers)
        if self.embed_features is not None:
            states = states + self.embed_features(self.input_dropout(inputs.x))
        if self.embed_labels is not None and labels is not None:
            one_hop = inputs.mean @ labels
            two_hops = inputs.mean @ one_hop
            means = [_mean_label(shares, inputs.degree) for shares in (one_hop, two_hops)]
            states = self.embed_labels(torch.cat([labels, *means], dim=1), add_to=states)
        first_states = self.activation(states)
        states = first_states
        for layer in self.layers:
            states = layer(states, first_states, inputs.matrices)
        return self.last(states.index_select(0, nodes))


def _mean_label(shares: Tensor, degree: Tensor) -> Tensor:
    """The mean of the labels that are shown, and how far to trust it. Neither depends much on how many are."""
    counts = shares * degree
    return counts / (counts[:, -1:] + 0.5)


class LabelNetwork(Network):
    inputs: dict[Graph, Inputs]

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(batch.rows, self.inputs[batch.view.graph], batch.labels)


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

    def _passes(self, items: ndarray) -> Iterator[tuple[ndarray, Batch]]:
        """Yield positions in `items`, with their batch: one for the unlabelled nodes, and one for each fold."""
        fold_of_node = np.full(self.graph.num_nodes, -1)
        if self.known is not None:
            fold_of_node[self.known.nodes] = self.known.folds
        for fold in range(-1, NUM_FOLDS):
            positions = np.flatnonzero(fold_of_node[items] == fold)
            if len(positions):
                yield positions, self._batch(self.graph, items[positions], np.flatnonzero(fold_of_node == fold))

    def embeddings(self, network: Network) -> Tensor:
        return self.in_passes(network.encode, np.arange(self.graph.num_nodes - self.graph.data.num_virtual))

    def in_passes(self, function: Callable[[Batch], Tensor], items: ndarray) -> Tensor:
        positions, batches = zip(*self._passes(items), strict=True)
        return torch.cat(list(map(function, batches)))[self.on_device(np.argsort(np.concatenate(positions)))]

    def _batch(self, graph: Graph, items: ndarray, hidden: ndarray | None = None) -> Batch:
        labels = None
        if self.known is not None:
            is_shown = ~np.isin(self.known.nodes, hidden if hidden is not None else [])
            labels = self.on_device(self.known.shown(graph.num_nodes, is_shown))
        return Batch(View(graph, items), rows=self.on_device(items), labels=labels)

    def _inputs(self, graph: Graph, columns: NodeColumns) -> Inputs:
        neighbours = columns.neighbours
        numbers = _numbers(columns, self.shape)
        trained_on = self.table.training_columns
        scale = self.table.scale(
            f"numbers{numbers.shape[1]}", lambda: _numbers(trained_on, self.shape)[self.task.seen_nodes]
        )
        first = neighbours.mean if self.shape.style == "deep" else _with_self_loops(neighbours.both_ways)
        return Inputs(
            x=None if graph.data.x is None else self._features(columns),
            numbers=self.on_device(scale(numbers)),
            matrices=[self._sparse(matrix) for matrix in (first, *neighbours.directed_means[:1])],
            mean=self._sparse(neighbours.mean),
            degree=self.on_device(neighbours.degree[:, None]),
        )

    def _features(self, columns: NodeColumns) -> Matrix:
        """Dense ones are standardised, as those of PyG objects come in any units."""
        trained_on = self.table.training_columns
        x, training_x = (own.own if self.shape.reduces else own.data.x for own in (columns, trained_on))
        assert x is not None and training_x is not None
        is_sparse = self.table.get_or_fit("sparse", lambda: np.array([self.train_graph.has_sparse_features]))[0]
        if is_sparse and not self.shape.reduces:
            return self._sparse(sp.csr_array(x))
        seen = self.task.seen_nodes[:: len(self.task.seen_nodes) // MOST_ROWS_FOR_SCALE + 1]
        scale = self.table.scale(f"features{x.shape[1]}", lambda: dense(training_x[seen]))
        return self.on_device(scale(dense(x)))

    def _sparse(self, matrix: sp.csr_array) -> Sparse:
        return Sparse.of(matrix, self.options.device)


class LabelMethod(MemberNetwork):
    adapter: LabelAdapter

    @torch.no_grad()
    def predict(self, items: ndarray) -> ndarray:
        return self.adapter.in_passes(self.network.eval(), items).numpy(force=True)


def label_network(
    task: NodeTask,
    config: JobConfig,
    table: NodeTable,
    epochs: int,
    lr: float = 0.01,
    weight_decay: float = 0.1,
    l2: float = 0.0,
    patience: int | None = None,
    **shape: Any,
) -> LabelMethod:
    items, y = task.examples["train"]
    step = round(1 / PROBE_SHARE)
    scored = task.with_examples({"train": Examples(items[::step], y[::step])})
    config = training_config(config, epochs, lr, weight_decay, patience=patience, l2=l2)
    return LabelMethod(task, config, lambda options: LabelAdapter(scored, options, table, Shape(**shape)))


def _numbers(columns: NodeColumns, shape: Shape) -> ndarray:
    groups = [columns.log_degree, columns.structure]
    return np.hstack([*groups, columns.coordinates] if shape.reads_coordinates else groups)


def _with_self_loops(adjacency: sp.csr_array) -> sp.csr_array:
    """GCN's matrix, with a loop as heavy as a usual edge."""
    loop = adjacency.data.mean() if adjacency.nnz else 1
    looped = adjacency + loop * sp.eye_array(adjacency.shape[0], dtype=np.float32)
    scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
    return sp.csr_array(scale @ looped @ scale)
