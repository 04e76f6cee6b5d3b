"""Labels on given edges."""

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.features import Fitted, standardized
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import EdgeSettings
from gnnbench.tasks.skew import on_log_scales


class EdgeTask(LabelledTask):
    """Every split sees all the edges, unless the split is by time. Only their labels are held out."""

    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: EdgeSettings) -> None:
        super().__init__(options, fitted)
        self.settings = settings
        data = self._use_labels(data, "edge")
        if self.periods:
            self._prepare_periods(self.periods)
        else:
            self.data = self._prepared(data)

        assert self.labels.pairs is not None
        self.pairs = np.ascontiguousarray(self.labels.pairs.T)  # [M, 2]
        self.pair_attr = self.labels.pair_attr  # [M, D]: the labelled edges' own features
        if self.pair_attr is not None and data.edge_unscaled is not None and "edge_attr" in fitted.values:
            pair_attr = on_log_scales(self.pair_attr, "edge_attr", fitted)
            self.pair_attr = standardized(pair_attr, data.edge_unscaled, fitted.values["edge_attr"])
