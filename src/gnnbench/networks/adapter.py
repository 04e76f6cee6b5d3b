"""What the trainer needs in order to train a network on a task, whichever task that is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.graph.by_type import metadata
from gnnbench.graph.flipped import FlippedGraph
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import Sampler
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.external import make_encoder
from gnnbench.models.settings import ModelSettings
from gnnbench.networks.network import Batch, Network
from gnnbench.networks.objective import Objective
from gnnbench.networks.settings import ExtraLossSettings, LoaderSettings, LossSettings
from gnnbench.tasks.task import Task
from gnnbench.transforms.ids import own_ids

EVAL_BATCH_FACTOR = 4  # with no gradients to keep, a batch can be this many times larger than in training

SomeTask = TypeVar("SomeTask", bound=Task, covariant=True)
Augmentation = Callable[[Dataset, np.random.Generator], Dataset]


@dataclass(frozen=True)
class NetworkOptions:
    model: ModelSettings
    loader: LoaderSettings
    augmentations: Sequence[Augmentation]
    device: torch.device


class Step(NamedTuple):
    """The input for one training step."""

    batch: Batch
    y: Tensor
    weight: float = 1  # of this process's loss, in the mean over the processes


class Adapter(ABC, Generic[SomeTask]):
    """Turns a task's items into batches. A subclass builds the network, and the batch for some items."""

    has_disjoint_batches = False  # whether no node is in two batches of an epoch
    trains_on_whole_graph = True  # without a batch size, that is

    def __init__(self, task: SomeTask, options: NetworkOptions) -> None:
        self.task = task
        self.options = options
        self.loader = options.loader
        self.graph = Graph(task.data, options.device)
        self.train_graph = self.graph if task.train_data is task.data else Graph(task.train_data, options.device)
        self._all_nodes: View | None = None

    @abstractmethod
    def build_network(self) -> Network: ...

    @abstractmethod
    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        """A batch for which the network gives one row for each item, in order."""

    @abstractmethod
    def embeddings(self, network: Network) -> Tensor:
        """The last hidden state of each node or graph. The network may be taken apart for it."""

    @cached_property
    def target_loss(self) -> Objective:
        """The target's usual loss, until training puts the config's in its place."""
        return Objective(LossSettings(), ExtraLossSettings(), self.task, self.options.device)

    def loss(self, network: nn.Module, step: Step) -> Tensor:
        outputs = network(step.batch)
        self._check_width(outputs, step.y)
        return self.target_loss(outputs, step.y)

    def _check_width(self, outputs: Tensor, y: Tensor) -> None:
        """A user's model may not have taken its width from `out_channels`."""
        width = self.task.target.channels if y.dim() == 1 else y.shape[1]
        if outputs.shape[1:] != (width,):
            raise UserError(
                f"The model gives {list(outputs.shape[1:])} values for each item, and the target needs [{width}]. "
                "Give its constructor a parameter out_channels, and leave that out of its config."
            )

    def val_loss(self, outputs: Tensor) -> float:
        """From the outputs for the task's `eval_items`."""
        return self.target_loss.validate(outputs[self.task.rows_of("val")], self.val_y)

    def for_scores(self, network: Network, outputs: Tensor) -> ndarray:
        """An epoch's outputs for the task's `eval_items`, in the form that the task scores."""
        return outputs.numpy(force=True)

    @property
    def batch_size(self) -> int | None:
        """The examples in a training step, or None for all."""
        return self.loader.batch_size

    @property
    def graphs_per_step(self) -> float:
        """How many times the size of `graph` a training step works on."""
        return 1.0

    def train_steps(self, epoch: int, rank: int = 0, num_ranks: int = 1) -> Iterator[Step]:
        """One process's share of an epoch."""
        batch_size = self.batch_size
        graph_is_fixed = not (self.options.augmentations or self.train_graph.data.eigenvector_columns)
        if batch_size is None and self.task.has_fixed_examples and graph_is_fixed:
            yield self._fixed_step
            return
        rng = np.random.default_rng([self.task.options.seed, epoch])  # the same in every process
        items, y = self.task.train_examples(rng)
        if batch_size is None:
            yield Step(self.batch(self.augmented_graph(), items, training=True), self.encoded(y))
            return

        # The batches are of equal size, because a last one with a single item would upset batch norm.
        num_steps = min(math.ceil(len(y) / batch_size / num_ranks), len(y) // num_ranks)
        # A graph that needs sampling is too large to copy at every step.
        augments_each_step = not (self.has_disjoint_batches or self.loader.fanout)
        graph = None
        for shared in np.array_split(rng.permutation(len(y)), num_steps):
            if graph is None or augments_each_step:
                graph = self.augmented_graph()
            own = shared[rank::num_ranks]
            weight = num_ranks * len(own) / len(shared)
            yield Step(self.batch(graph, items[own], training=True), self.encoded(y[own]), weight)

    def batches(self, items: ndarray) -> Iterator[Batch]:
        """Batches to predict `items`."""
        size = self._eval_batch_size or len(items)
        for start in range(0, len(items), size):
            yield self.batch(self.graph, items[start : start + size], training=False)

    def eval_batches(self) -> Iterable[Batch]:
        return self._kept_eval_batches

    def view(self, graph: Graph, nodes: ndarray, training: bool, hidden_pairs: ndarray | None = None) -> View:
        """With a fan-out, training samples neighbours (never along `hidden_pairs`), and evaluation goes by layers."""
        fanout = self.loader.fanout
        if fanout and training:
            return View(graph, nodes, sampler=Sampler(fanout, self.loader.replace, fresh_generator(), hidden_pairs))
        return View(graph, nodes, by_layer=bool(fanout))

    def all_nodes(self, graph: Graph) -> View:
        """An exact view of all the real nodes. It is kept for as long as the graph stays the same."""
        if self._all_nodes is None or self._all_nodes.graph is not graph:
            nodes = np.arange(graph.num_nodes - graph.data.num_virtual)
            self._all_nodes = self.view(graph, nodes, training=False)
        return self._all_nodes

    def augmented_graph(self) -> Graph:
        graph = self.train_graph
        if self.options.augmentations:
            data = graph.data
            for augment in self.options.augmentations:
                data = augment(data, fresh_generator())
            graph = Graph(data, self.options.device)
        return FlippedGraph(graph) if graph.data.eigenvector_columns else graph

    def build_encoder(self, out_channels: int, **further_arguments: int) -> Encoder:
        data = self.task.data
        return make_encoder(
            self.options.model.factory(),
            0 if data.x is None else data.x.shape[1],
            out_channels,
            edge_dim=None if data.edge_attr is None else data.edge_attr.shape[1],
            num_nodes=data.num_nodes,
            num_relations=self._num_relations(),
            metadata=data.types and metadata(data.types),
            num_ids=None if self.options.model.reads_features else own_ids(data).shape[1],
            deg=self._degree_histogram(),
            **further_arguments,
        )

    def _num_relations(self) -> int | None:
        edge_type = self.task.data.edge_type
        if edge_type is None:
            return None
        num_named = 0 if self.task.data.types is None else len(self.task.data.types.relations)
        return self.task.fitted.get_or_fit("num_relations", lambda: max(int(edge_type.max(initial=0)) + 1, num_named))

    def _degree_histogram(self) -> Tensor:
        """How many of the nodes that training sees have each in-degree, as PNA needs it."""
        return torch.from_numpy(np.bincount(np.diff(self.train_graph.ptr)[self._training_nodes()]))

    def _training_nodes(self) -> ndarray | slice:
        return slice(None)

    def encoded(self, y: ndarray) -> Tensor:
        return self.on_device(self.task.target.encode(y))

    def on_device(self, array: ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.options.device)

    @property
    def _eval_batch_size(self) -> int | None:
        if self.loader.batch_size is None or self.loader.fanout:
            return None
        return EVAL_BATCH_FACTOR * self.loader.batch_size

    @cached_property
    def _kept_eval_batches(self) -> list[Batch]:
        return list(self.batches(self.task.eval_items))

    @cached_property
    def _fixed_step(self) -> Step:
        items, y = self.task.examples["train"]
        return Step(self.batch(self.train_graph, items, training=True), self.encoded(y))

    @cached_property
    def val_y(self) -> Tensor:
        return self.encoded(self.task.examples["val"].y)


def fresh_generator() -> np.random.Generator:
    """A generator seeded from torch's, which stays the only random state that a run has to seed or save."""
    return np.random.default_rng(int(torch.randint(2**62, ())))
