"""Labels on nodes."""

from functools import cached_property

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import NodeSettings
from gnnbench.transforms.augment import without_nodes


class NodeTask(LabelledTask):
    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: NodeSettings) -> None:
        super().__init__(options, fitted)
        self.settings = settings
        data = self._use_labels(data, "node")
        # The inductive graph is prepared first, so that the scaling is fitted on it.
        self._inductive_data = self._without_held_out_nodes(data) if options.inductive else None
        self.data = self._prepared(data, self._in_training_graphs)

    @property
    def train_data(self) -> Dataset:
        return self._inductive_data or self.data

    @cached_property
    def seen_nodes(self) -> np.ndarray:
        """The real nodes on whose features anything may be fitted."""
        is_seen = self._in_training_graphs(self.data)[: self.data.num_nodes - self.data.num_virtual]
        if self.options.inductive:
            is_seen[self.examples["val"].items] = False
            is_seen[self.examples["test"].items] = False
        return np.flatnonzero(is_seen)

    def _in_training_graphs(self, data: Dataset) -> np.ndarray:
        """The nodes that scaling may be fitted on: all of them, except those of graphs that are held out whole."""
        split = self.options.split
        if data.batch is None or split is None or not split.safeguards:
            return np.ones(data.num_nodes, bool)
        return np.isin(data.batch, data.batch[self.examples["train"].items])

    def _without_held_out_nodes(self, data: Dataset) -> Dataset:
        seen = np.ones(data.num_nodes, bool)
        seen[self.examples["val"].items] = False
        seen[self.examples["test"].items] = False
        prepared = self._prepared(without_nodes(data, seen), lambda new: np.pad(seen, (0, new.num_virtual)))
        # Scaling has turned the hidden rows' zeros into outliers, which batch norm would see. So hide them again.
        seen_or_virtual = np.pad(seen, (0, prepared.num_virtual), constant_values=True)
        return without_nodes(prepared, seen_or_virtual)
