"""What the trainer needs of a task, and all that the tasks share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from gnnbench.data.dataset import SPLITS, Dataset, fingerprint
from gnnbench.errors import UserError, did_you_mean
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import Sampler
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder, make_encoder
from gnnbench.tasks.batch import Batch, Examples, Factory, Network
from gnnbench.tasks.copies import copy_keys
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import moments
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.targets import Classes, Flags, Target, Values


class Task(ABC):
    """Subclasses set `graph`, `target` and `examples` (by split), and say how items become a batch."""

    graph: Graph
    target: Target
    examples: dict[str, Examples]
    fixed_examples = True  # whether `train_examples` is the same every epoch
    disjoint_batches = False  # whether no node is in two batches of an epoch
    graphs_per_step = 1.0  # how much of `graph` a training step works on

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._everyone: View | None = None

    @abstractmethod
    def network(self, model: Factory) -> Network: ...

    @abstractmethod
    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        """A batch for which the network gives a row per item, in order."""

    def train_examples(self, rng: np.random.Generator) -> Examples:
        return self.examples["train"]

    def train_batches(self, epoch: int, rank: int = 0, ranks: int = 1) -> Iterator[tuple[Batch, Tensor, float]]:
        """One process's part of an epoch: batches, their targets, and their weights in the mean over processes."""
        size = self.setup.batch_size
        if size is None and self.fixed_examples and not self.setup.augment:
            yield *self._full_batch, 1
            return
        rng = np.random.default_rng([self.setup.seed, epoch])  # the same in every process
        (items, y), graph = self.train_examples(rng), None
        if size is None:
            yield self.batch(self.augmented(), items, True), self.encoded(y), 1
            return
        # Batches of equal size: a last one of a single item would upset batch norm.
        for chunk in np.array_split(rng.permutation(len(y)), min(math.ceil(len(y) / size / ranks), len(y) // ranks)):
            # A graph that needs sampling is too large to copy at every step.
            if graph is None or not (self.disjoint_batches or self.setup.fanout):
                graph = self.augmented()
            own = chunk[rank::ranks]
            yield self.batch(graph, items[own], True), self.encoded(y[own]), ranks * len(own) / len(chunk)

    def batches(self, items: ndarray) -> Iterator[Batch]:
        """Batches to predict `items`. With no gradients to keep they can be larger than in training."""
        size = 4 * self.setup.batch_size if self.setup.batch_size and not self.setup.fanout else len(items)
        return (self.batch(self.graph, items[start : start + size], False) for start in range(0, len(items), size))

    @cached_property
    def eval_items(self) -> ndarray:
        """The three splits end to end."""
        return np.concatenate([examples.items for examples in self.examples.values()])

    @cached_property
    def eval_batches(self) -> Iterable[Batch]:
        return list(self.batches(self.eval_items))

    def loss(self, network: Any, batch: Batch, y: Tensor) -> Tensor:
        return self.target.loss(network(batch), y)

    def scores(self, out: Tensor, metrics: list[str]) -> tuple[dict[str, dict[str, float]], float]:
        """From the outputs for `eval_items`: the scores of each split, and the validation loss."""
        values, start, scores = out.numpy(force=True), 0, {}
        for name, (_, y) in self.examples.items():
            scores[name] = {metric: self.target.score(metric, values[start : start + len(y)], y) for metric in metrics}
            start += len(y)
        start = len(self.examples["train"].y)
        return scores, self.target.loss(out[start : start + len(self._val_y)], self._val_y).item()

    def baselines(self) -> dict[str, ndarray]:
        """The outputs of simple methods for `eval_items`, to be scored beside the model."""
        return {}

    @property
    def metrics(self) -> list[str]:
        return self.target.metrics

    @cached_property
    def metric(self) -> str:
        """The metric that is logged, and that selects the epoch."""
        metric, known = self.setup.metric or self.metrics[0], self.metrics
        if metric not in known:
            hint = did_you_mean(metric, known)
            raise UserError(f"metric={metric} does not suit this target, which has {', '.join(known)}.{hint}")
        return metric

    @property
    def fingerprint(self) -> str:
        return fingerprint(*(examples.items for examples in self.examples.values()))

    @property
    def train_graph(self) -> Graph:
        return self.graph

    def view(self, graph: Graph, nodes: ndarray, training: bool, hidden: ndarray | None = None) -> View:
        """With a fan-out, training samples (never along the `hidden` pairs) and evaluation goes layer by layer."""
        if self.setup.fanout and training:
            return View(graph, nodes, sampler=Sampler(self.setup.fanout, self.setup.replace, fresh_generator(), hidden))
        return View(graph, nodes, by_layer=bool(self.setup.fanout))

    def everyone(self, graph: Graph) -> View:
        """An exact view of all the real nodes. It is kept for as long as the graph stays the same."""
        if self._everyone is None or self._everyone.graph is not graph:
            self._everyone = self.view(graph, np.arange(graph.num_nodes - graph.data.num_virtual), training=False)
        return self._everyone

    def encoded(self, y: ndarray) -> Tensor:
        return torch.from_numpy(self.target.encode(y)).to(self.setup.device)

    def make_encoder(self, model: Factory, out_channels: int, **facts: int) -> Encoder:
        data: Any = self.graph.data
        edge_dim = None if data.edge_attr is None else data.edge_attr.shape[1]
        return make_encoder(model, data.x.shape[1], out_channels, edge_dim=edge_dim, num_nodes=data.num_nodes, **facts)

    def use_labels(self, data: Dataset, level: str) -> Dataset:
        """Set `examples` and `target`, and give back the data without any features that leak."""
        labels = data.labels
        if labels is None or labels.level != level:
            has = "none (task=link needs none)" if labels is None else f"them on {labels.level}s (task={labels.level})"
            has = "a time series (task=forecast)" if data.series is not None else has
            raise UserError(f"task={level} needs labels on {level}s, and this data has {has}.")
        strata = np.full(len(labels.y), -1)
        strata[labels.known] = labels.y[labels.known] if labels.kind == "classes" else 0
        if self.setup.split and labels.kind == "classes" and np.count_nonzero(np.bincount(strata + 1)[1:]) < 2:
            raise UserError(
                "The labels have fewer than two classes. Number them from 0: a negative one means no label."
            )
        items = Items(f"labelled {level}s", strata, labels.splits, labels.y, lambda: copy_keys(data, labels))
        parts = self.setup.parts(items)
        self.examples = {name: Examples(part, labels.y[part]) for name, part in zip(SPLITS, parts, strict=True)}
        if labels.kind == "values":
            self.target = Values(len(labels.names), **self.setup.fit("target", lambda: moments(labels.y[parts[0]])))
        else:
            self.target = (Classes if labels.kind == "classes" else Flags)(len(labels.names))
        return self.setup.without_leaks(data, np.setdiff1d(labels.known, parts[2]))

    def augmented(self) -> Graph:
        data = self.train_graph.data
        for step in self.setup.augment:
            data = step(data, fresh_generator())
        return Graph(data, self.setup.device) if self.setup.augment else self.train_graph

    @cached_property
    def _full_batch(self) -> tuple[Batch, Tensor]:
        items, y = self.examples["train"]
        return self.batch(self.train_graph, items, True), self.encoded(y)

    @cached_property
    def _val_y(self) -> Tensor:
        return self.encoded(self.examples["val"].y)


def fresh_generator() -> np.random.Generator:
    """Seeded from torch's, which stays the only random state that a run has to seed or save."""
    return np.random.default_rng(int(torch.randint(2**62, ())))
