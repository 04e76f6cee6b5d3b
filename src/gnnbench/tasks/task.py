"""What the trainer needs of a task, and all that the tasks share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.data.dataset import SPLITS, Dataset, Labels, fingerprint
from gnnbench.errors import UserError, did_you_mean
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder, make_encoder
from gnnbench.tasks.features import moments, standardized, with_default_features
from gnnbench.tasks.splits import Split
from gnnbench.tasks.targets import Classes, Flags, Target, Values

Factory = Callable[..., nn.Module]


@dataclass(frozen=True)
class Setup:
    """What a run chooses, whatever its task."""

    split: Split | None  # None where a trained model is only to predict
    seed: int
    device: torch.device
    metric: str | None = None
    batch_size: int | None = None
    transform: Callable[[Dataset], Dataset] = lambda data: data
    augment: Sequence[Callable[[Dataset, np.random.Generator], Dataset]] = ()
    fitted: dict[str, Any] = field(default_factory=dict)  # JSON: filled by training, and given back to predict


class Examples(NamedTuple):
    items: ndarray  # positions of nodes, edges, graphs or windows; or pairs of nodes
    y: ndarray


class Batch(NamedTuple):
    view: View
    head: tuple[Any, ...] = ()  # the head's arguments after the nodes' states
    encoder: tuple[Any, ...] = ()  # the encoder's after the view


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.encoder(batch.view, *batch.encoder), *batch.head)


class Task(ABC):
    """Subclasses set `graph`, `target` and `examples` (by split), and say how items become a batch."""

    graph: Graph
    target: Target
    examples: dict[str, Examples]
    fixed_examples = True  # whether `train_examples` is the same every epoch
    disjoint_batches = False  # whether no node is in two batches of an epoch

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def network(self, model: Factory) -> Network: ...

    @abstractmethod
    def batch(self, graph: Graph, items: ndarray) -> Batch:
        """A batch for which the network gives a row per item, in order."""

    def train_batches(self) -> Iterator[tuple[Batch, Tensor]]:
        """An epoch's batches, with their targets."""
        size = self.setup.batch_size
        if size is None and self.fixed_examples and not self.setup.augment:
            yield self._full_batch
            return
        (items, y), graph = self.train_examples(), None
        # Batches of equal size: a last one of a single item would upset batch norm.
        chunks: Any = np.array_split(torch.randperm(len(y)).numpy(), math.ceil(len(y) / size)) if size else [...]
        for chunk in chunks:
            if graph is None or not self.disjoint_batches:
                graph = self.augmented()
            yield self.batch(graph, items[chunk]), self.encoded(y[chunk])

    def train_examples(self) -> Examples:
        return self.examples["train"]

    def augmented(self) -> Graph:
        data = self.graph.data
        for step in self.setup.augment:
            data = step(data, fresh_generator())
        return self.graph if data is self.graph.data else Graph(data, self.setup.device)

    def baselines(self) -> dict[str, ndarray]:
        """The outputs of simple methods for `eval_items`, to be scored beside the model."""
        return {}

    def batches(self, items: ndarray) -> Iterator[Batch]:
        """Batches to predict `items`. With no gradients to keep they can be larger than in training."""
        size = 4 * self.setup.batch_size if self.setup.batch_size else len(items)
        return (self.batch(self.graph, items[start : start + size]) for start in range(0, len(items), size))

    @cached_property
    def eval_items(self) -> ndarray:
        """The three splits end to end."""
        return np.concatenate([examples.items for examples in self.examples.values()])

    @cached_property
    def eval_batches(self) -> Iterable[Batch]:
        return list(self.batches(self.eval_items))

    def loss(self, network: Network, batch: Batch, y: Tensor) -> Tensor:
        loss = self.target.loss(network(batch), y)
        return loss if network.encoder.penalty is None else loss + network.encoder.penalty

    def scores(self, out: Tensor, metrics: list[str]) -> tuple[dict[str, dict[str, float]], float]:
        """From the outputs for `eval_batches`: the scores of each split, and the validation loss."""
        parts = dict(zip(SPLITS, out.split([len(examples.y) for examples in self.examples.values()]), strict=True))
        scores = {
            name: {
                metric: self.target.score(metric, part.numpy(force=True), self.examples[name].y) for metric in metrics
            }
            for name, part in parts.items()
        }
        return scores, self.target.loss(parts["val"], self._val_y).item()

    @property
    def metrics(self) -> list[str]:
        return self.target.metrics

    @cached_property
    def metric(self) -> str:
        """The metric that is logged, and that selects the epoch."""
        metric, known = self.setup.metric or self.metrics[0], self.metrics
        if metric not in known:
            raise UserError(
                f"metric={metric} does not suit this target, which has {', '.join(known)}.{did_you_mean(metric, known)}"
            )
        return metric

    @property
    def fingerprint(self) -> str:
        return fingerprint(*(examples.items for examples in self.examples.values()))

    def encoded(self, y: ndarray) -> Tensor:
        return torch.from_numpy(self.target.encode(y)).to(self.setup.device)

    def make_encoder(self, model: Factory, out_channels: int, **facts: int) -> Encoder:
        data: Any = self.graph.data
        edge_dim = None if data.edge_attr is None else data.edge_attr.shape[1]
        return make_encoder(model, data.x.shape[1], out_channels, edge_dim=edge_dim, num_nodes=data.num_nodes, **facts)

    def fit(self, name: str, compute: Callable[[], Any]) -> Any:
        """What training computed under this name."""
        if name not in self.setup.fitted:
            self.setup.fitted[name] = compute()
        return self.setup.fitted[name]

    def split(self, strata: ndarray, given: ndarray | None, what: str) -> list[ndarray]:
        if self.setup.split is None:
            return [np.zeros(0, np.int64)] * 3
        parts = self.setup.split(strata, given, self.setup.seed)
        for name, part in zip(SPLITS, parts, strict=True):
            if not len(part):
                raise UserError(f"The split leaves no {name} items among {np.sum(strata >= 0)} {what}. Change split.")
        return list(parts)

    def use_labels(self, labels: Labels) -> None:
        """Set `examples` and `target`."""
        strata = np.full(len(labels.y), -1)
        strata[labels.known] = labels.y[labels.known] if labels.kind == "classes" else 0
        parts = self.split(strata, labels.splits, f"labelled {labels.level}s")
        self.examples = {name: Examples(part, labels.y[part]) for name, part in zip(SPLITS, parts, strict=True)}
        if labels.kind == "values":
            self.target = Values(len(labels.names), **self.fit("target", lambda: moments(labels.y[parts[0]])))
        else:
            self.target = (Classes if labels.kind == "classes" else Flags)(len(labels.names))

    def use_graph(self, data: Dataset, seen: Callable[[Dataset], ndarray] | None = None) -> None:
        """Set `graph`. Scaling is fitted on the nodes that `seen` marks, or else on all."""
        data = with_default_features(self.setup.transform(data))
        nodes = np.ones(data.num_nodes, bool) if seen is None else seen(data)
        x: Any = data.x
        attr: Any = data.edge_attr
        if data.unscaled is not None and data.unscaled.any():
            rows = np.flatnonzero(nodes[: data.num_nodes - data.num_virtual])
            x = standardized(x, data.unscaled, self.fit("x", lambda: moments(x[:, data.unscaled][rows])))
        if attr is not None and data.edge_unscaled is not None and data.edge_unscaled.any():
            scale = self.fit("edge_attr", lambda: moments(attr[nodes[data.edge_index[1]]][:, data.edge_unscaled]))
            attr = standardized(attr, data.edge_unscaled, scale)
        self.graph = Graph(replace(data, x=x, edge_attr=attr), self.setup.device)

    @cached_property
    def _full_batch(self) -> tuple[Batch, Tensor]:
        return self.batch(self.graph, self.examples["train"].items), self.encoded(self.examples["train"].y)

    @cached_property
    def _val_y(self) -> Tensor:
        return self.encoded(self.examples["val"].y)


def fresh_generator() -> np.random.Generator:
    """Seeded from torch's, which stays the only random state that a run has to seed or save."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def labels_on(level: str, data: Dataset) -> Labels:
    if data.labels is None or data.labels.level != level:
        has = "no labels" if data.labels is None else f"labels on {data.labels.level}s (task={data.labels.level})"
        raise UserError(f"task={level} needs labels on {level}s, and this data has {has}.")
    return data.labels
