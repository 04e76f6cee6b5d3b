"""Labels on whole graphs."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.features import Fitted, with_default_features
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import GraphSettings


class GraphTask(LabelledTask):
    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: GraphSettings) -> None:
        super().__init__(options, fitted)
        self.settings = settings
        data = self._use_labels(data, "graph")
        if options.needs_features and _has_only_graph_features(data):
            data = _with_degrees(data)
        assert data.batch is not None
        self.graph_of_node = data.batch  # of the real nodes; a transform may add virtual ones after them
        self.data = self._prepared(data, self._in_training_graphs)

    def _in_training_graphs(self, data: Dataset) -> ndarray:
        return np.isin(np.asarray(data.batch), self.examples["train"].items)


def _has_only_graph_features(data: Dataset) -> bool:
    """Whether all of `x` is from a table of graphs, and so is the same for all the nodes of a graph."""
    has_node_features = data.smiles is not None or bool(data.encoding.get("node_features"))
    return data.x is not None and bool(data.encoding.get("graph_features")) and not has_node_features


def _with_degrees(data: Dataset) -> Dataset:
    """Add the features that the nodes would have got if their graphs had none."""
    assert data.unscaled is not None and data.x_names is not None
    degrees = with_default_features(replace(data, x=None)).x
    assert degrees is not None
    width = degrees.shape[1]
    return replace(
        data,
        x=sp.hstack([sp.csr_array(data.x), degrees], format="csr"),
        unscaled=np.concatenate([data.unscaled, np.zeros(width, bool)]),
        x_names=data.x_names + ["degree"] * width,
    )
