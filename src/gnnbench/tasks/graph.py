"""Labels on whole graphs."""

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import GraphSettings


class GraphTask(LabelledTask):
    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: GraphSettings) -> None:
        super().__init__(options, fitted)
        self.settings = settings
        data = self._use_labels(data, "graph")
        assert data.batch is not None
        self.graph_of_node = data.batch  # of the real nodes; a transform may add virtual ones after them
        self.data = self._prepared(data, self._in_training_graphs)

    def _in_training_graphs(self, data: Dataset) -> ndarray:
        return np.isin(np.asarray(data.batch), self.examples["train"].items)
