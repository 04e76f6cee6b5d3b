"""Labels on nodes."""

from functools import cached_property

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import NodeSettings


class NodeTask(LabelledTask):
    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: NodeSettings) -> None:
        super().__init__(options, fitted)
        self.settings = settings
        data = self._use_labels(data, "node")
        if self.periods:
            self._prepare_periods(self.periods)
            return
        if options.inductive:  # this graph is prepared first, so that the scaling is fitted on it
            self._train_data = self._prepared_part(data, ~self._is_held_out(data.num_nodes))
        self.data = self._prepared(data, self._in_training_graphs)

    @cached_property
    def seen_nodes(self) -> np.ndarray:
        """The real nodes on whose features anything may be fitted."""
        is_seen = self._in_training_graphs(self.data)[: self.data.num_nodes - self.data.num_virtual]
        if self.nodes_of_past is not None:
            is_seen = self.nodes_of_past
        elif self.options.inductive:
            is_seen &= ~self._is_held_out(len(is_seen))
        return np.flatnonzero(is_seen)

    def _in_training_graphs(self, data: Dataset) -> np.ndarray:
        """The nodes that scaling may be fitted on: all of them, except those of graphs that are held out whole."""
        split = self.options.split
        if data.batch is None or split is None or not split.safeguards:
            return np.ones(data.num_nodes, bool)
        return np.isin(data.batch, data.batch[self.examples["train"].items])

    def _is_held_out(self, num_nodes: int) -> np.ndarray:
        is_held_out = np.zeros(num_nodes, bool)
        is_held_out[self.examples["val"].items] = True
        is_held_out[self.examples["test"].items] = True
        return is_held_out
