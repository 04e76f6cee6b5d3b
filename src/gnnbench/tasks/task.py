"""What every task offers to a method, and the steps that the tasks share."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import SPLITS, Dataset, fingerprint
from gnnbench.errors import UserError, did_you_mean
from gnnbench.runs.records import LOWER_IS_BETTER
from gnnbench.tasks.dividing import Items, divide
from gnnbench.tasks.features import Fitted, id_runs, scaled, unseen_columns, with_default_features
from gnnbench.tasks.hard_targets import Adaptation
from gnnbench.tasks.leaks import find_leaks, without_columns, without_leaks
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.skew import unskewed
from gnnbench.tasks.splits import Parts
from gnnbench.tasks.targets import Target
from gnnbench.transforms.augment import without_nodes

NO_ITEMS = np.zeros(0, np.int64)
SomeTask = TypeVar("SomeTask", bound="Task")

SplitScores = dict[str, dict[str, float]]  # by split, and then by metric


class Examples(NamedTuple):
    items: ndarray  # positions of nodes, edges, graphs or windows; or pairs of nodes
    y: ndarray


class Task:
    """One run's learning problem. A subclass sets the three attributes below when it is built."""

    data: Dataset  # transformed and scaled: all that a prediction may read, apart from labels
    target: Target
    examples: dict[str, Examples]  # by split
    has_fixed_examples = True  # whether `train_examples` gives the same ones every time
    nodes_of_past: ndarray | None = None  # of a split by time, bool [N]: those that there are in `train_data`
    validation_end: int | None = None  # and the time from which on validation sees no edge
    _train_data: Dataset | None = None
    _val_data: Dataset | None = None  # of a split by time: what there is before the test period

    def __init__(self, options: TaskOptions, fitted: Fitted) -> None:
        self.options = options
        self.fitted = fitted
        self.adaptation = Adaptation()

    @property
    def train_data(self) -> Dataset:
        """The part of `data` that training may see."""
        return self._train_data or self.data

    def before_test(self) -> Self:
        """The task that a method is fitted on. Split by time, it has nothing of the test period, not even its items."""
        if self._val_data is None:
            return self
        items, y = self.examples["test"]
        earlier = self.with_examples({"test": Examples(items[:0], y[:0])})
        earlier.data = self._val_data
        earlier._val_data = None
        return earlier

    def with_examples(self, examples: dict[str, Examples]) -> Self:
        """A copy with other examples in the splits that are named."""
        own = copy.copy(self)
        own.examples = self.examples | examples
        vars(own).pop("eval_items", None)
        return own

    def with_graphs(self, change: Callable[[Dataset], Dataset]) -> Self:
        """A copy in which `data` has been changed, and before it `train_data` if that is another."""
        own = copy.copy(self)
        own._train_data = self._train_data and change(self._train_data)
        own.data = change(self.data)
        return own

    @property
    def scored_splits(self) -> list[str]:
        """The held-out splits that have items."""
        return [split for split in SPLITS[1:] if len(self.examples[split].y)]

    def train_examples(self, rng: np.random.Generator) -> Examples:
        return self.examples["train"]

    @cached_property
    def eval_items(self) -> ndarray:
        """The items of the three splits, end to end."""
        return np.concatenate([examples.items for examples in self.examples.values()])

    def rows_of(self, split: str) -> slice:
        """Where a split's items are among `eval_items`."""
        earlier = SPLITS[: SPLITS.index(split)]
        start = sum(len(self.examples[name].y) for name in earlier)
        return slice(start, start + len(self.examples[split].y))

    def scores(self, outputs: ndarray, metrics: Sequence[str]) -> SplitScores:
        """Score a method's outputs for `eval_items`."""
        scores = {}
        for split, examples in self.examples.items():
            own_outputs = outputs[self.rows_of(split)]
            scores[split] = {metric: self.score(metric, own_outputs, examples.y) for metric in metrics}
        return scores

    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        if not len(y):
            return math.nan
        if metric in self.options.own_metrics:
            return self.options.own_metrics[metric].score(self.target, outputs, y)
        return self.target.score(metric, outputs, y)

    def baselines(self) -> dict[str, ndarray]:
        """The outputs of simple methods for `eval_items`, to be scored beside the model."""
        return {}

    @property
    def metrics(self) -> list[str]:
        return [*self.target.metrics, *self.options.own_metrics]

    @cached_property
    def metric(self) -> str:
        """The metric that is logged every epoch, and that selects the best one."""
        return self._suitable(self.options.metric or self.usual_metric)

    @property
    def usual_metric(self) -> str:
        return self.adaptation.get("metric") or self.metrics[0]

    @cached_property
    def logged_metrics(self) -> list[str]:
        return list(dict.fromkeys([self.metric, *map(self._suitable, self.options.log_metrics)]))

    @property
    def lower_is_better(self) -> bool:
        """For `metric`."""
        own = self.options.own_metrics.get(self.metric)
        return own.lower_is_better if own else self.metric in LOWER_IS_BETTER

    def _suitable(self, metric: str) -> str:
        if metric not in self.metrics:
            hint = did_you_mean(metric, self.metrics)
            raise UserError(f"metric={metric} does not suit this target, which has {', '.join(self.metrics)}.{hint}")
        return metric

    @property
    def split_fingerprint(self) -> str:
        return fingerprint(*(examples.items for examples in self.examples.values()))

    def _split(self, items: Items, seed: int | None = None) -> Parts:
        """`seed` stands in for the run's own."""
        if self.options.split is None:
            return NO_ITEMS, NO_ITEMS, NO_ITEMS
        own_split = self.options.own_split and partial(self.options.own_split, items)
        return divide(items, self.options.split, self.options.split_seed if seed is None else seed, own_split)

    def _without_leaks(self, data: Dataset, readable_items: ndarray = NO_ITEMS) -> Dataset:
        """Leave out the features that give labels away, judging by the labels of `readable_items`."""
        leaks = self.fitted.get_or_fit("leaks", lambda: find_leaks(data, readable_items, self.options.keep_features))
        return without_leaks(data, leaks)

    def _without_unseen(self, data: Dataset, nodes: ndarray | None = None, edges: ndarray | None = None) -> Dataset:
        """Leave out the columns, such as later categories, that are empty in the `nodes` and `edges` of the past."""
        if nodes is not None and edges is not None:
            unseen = {"x": unseen_columns(data.x, nodes), "edge_attr": unseen_columns(data.edge_attr, edges)}
            self.fitted.values.setdefault("unseen", unseen)
        return without_columns(data, self.fitted.values["unseen"]) if "unseen" in self.fitted.values else data

    def _prepare_periods(self, periods: Sequence[tuple[Dataset, ndarray]]) -> None:
        """Each split's graph, with the nodes [N] that there are in it. All that is fitted comes from the first."""
        self.nodes_of_past = periods[0][1]
        self._train_data, self._val_data, self.data = (self._prepared_part(*period) for period in periods)

    def _prepared_part(self, data: Dataset, seen: ndarray) -> Dataset:
        """As `_prepared`, with the nodes that `seen` [N] does not mark left blank and without edges."""
        prepared = self._prepared(without_nodes(data, seen), lambda new: np.pad(seen, (0, new.num_virtual)))
        # Scaling has turned the hidden rows' zeros into outliers, which batch norm would see. So hide them again.
        seen_or_virtual = np.pad(seen, (0, prepared.num_virtual), constant_values=True)
        return without_nodes(prepared, seen_or_virtual)

    def _prepared(self, data: Dataset, seen_nodes: Callable[[Dataset], ndarray] | None = None) -> Dataset:
        """Transform the data and scale it. The scaling is fitted on the nodes that `seen_nodes` marks, or on all."""
        seen_nodes = seen_nodes or _all_nodes
        data = unskewed(data, seen_nodes(data), self.fitted)
        if data.types is not None or "unseen" in self.fitted.values:
            runs = self.fitted.get_or_fit("id_runs", lambda: id_runs(data, seen_nodes(data)))
            data = replace(data, encoding=data.encoding | {"id_runs": runs})
        data = self.options.transform(data)
        if self.options.needs_features:
            data = with_default_features(data)
        return scaled(data, seen_nodes(data), self.fitted)


def _all_nodes(data: Dataset) -> ndarray:
    return np.ones(data.num_nodes, bool)
