"""Label propagation (Zhou et al. 2004): spread the training labels along the edges. It reads no features."""

import time
from pathlib import Path

import numpy as np
import safetensors.numpy
import scipy.sparse as sp
from numpy import ndarray
from scipy.special import logit

from gnnbench.atomic import replacing
from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.methods.method import History, Method, Progress
from gnnbench.models.settings import LabelPropagationSettings
from gnnbench.runs.files import damaged
from gnnbench.sizes import check_memory
from gnnbench.tasks.targets import Classes, Flags
from gnnbench.tasks.task import Task
from gnnbench.transforms.ids import positions_now

MIN_PROBABILITY = 1e-6  # keeps the logits finite
BYTES_PER_OUTPUT = 6 * 8  # a few arrays of [N, C] doubles


class LabelPropagation(Method):
    """Its fitted state is the training nodes and their labels. On new data it finds those nodes by their ids."""

    def __init__(self, task: Task, config: JobConfig, settings: LabelPropagationSettings) -> None:
        super().__init__(task, config)
        self.settings = settings

    def fit(self, folder: Path, progress: Progress) -> History:
        start = time.perf_counter()
        self.nodes, self.y = self.task.examples["train"]
        self.outputs = self._propagate()
        return History(seconds=time.perf_counter() - start)

    def predict(self, items: ndarray) -> ndarray:
        return self.outputs[items]

    def save(self, folder: Path) -> None:
        with replacing(folder / "weights.safetensors") as partial:
            partial.write_bytes(safetensors.numpy.save({"nodes": self.nodes, "y": np.ascontiguousarray(self.y)}))

    def load(self, folder: Path) -> None:
        try:
            saved = safetensors.numpy.load_file(folder / "weights.safetensors")
        except safetensors.SafetensorError as error:
            raise damaged(folder / "weights.safetensors") from error
        nodes = _find_again(saved["nodes"], self.task.data)
        self.nodes = nodes[nodes >= 0]
        self.y = saved["y"][nodes >= 0]
        self.outputs = self._propagate()

    def _propagate(self) -> ndarray:
        """Each node's weighted mean of the labels that reach it. A node that none reaches gets their plain mean."""
        data, target = self.task.data, self.task.target
        check_memory(
            f"Propagating {target.channels:,} classes or values over {data.num_nodes:,} nodes",
            data.num_nodes * target.channels * BYTES_PER_OUTPUT,
            "Merge rare classes, or use a machine with more memory.",
        )
        if isinstance(target, Classes):
            labels = (self.y[:, None] == np.arange(target.channels)).astype(np.float64)
            is_known = np.ones((len(labels), 1), bool)
        else:
            labels = np.nan_to_num(target.encode(self.y))
            is_known = ~np.isnan(self.y)

        adjacency = _normalized_adjacency(data)
        totals = self._spread(labels, adjacency)
        weights = self._spread(is_known, adjacency)
        plain_mean = labels.sum(axis=0) / is_known.sum(axis=0).clip(min=1)
        means = np.divide(totals, weights, out=np.tile(plain_mean, (data.num_nodes, 1)), where=weights > 0)

        if isinstance(target, Classes):
            means = np.log(means.clip(min=MIN_PROBABILITY))
        elif isinstance(target, Flags):
            means = logit(means.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
        return means.astype(np.float32)

    def _spread(self, values: ndarray, adjacency: sp.csr_array) -> ndarray:
        """From `values` at the labelled nodes, repeat: F = alpha * S F + (1 - alpha) * Y."""
        start = np.zeros((adjacency.shape[0], values.shape[1]))
        start[self.nodes] = values
        alpha = self.settings.alpha
        spread = start
        for _ in range(self.settings.hops):
            spread = alpha * (adjacency @ spread) + (1 - alpha) * start
        return spread


def _normalized_adjacency(data: Dataset) -> sp.csr_array:
    """D^-1/2 A D^-1/2, with the edges' weights. A label spreads both ways along a directed edge."""
    weights = np.ones(data.edge_index.shape[1]) if data.edge_weight is None else data.edge_weight.astype(np.float64)
    adjacency = sp.csr_array((weights, tuple(data.edge_index)), shape=(data.num_nodes, data.num_nodes))
    if data.directed:
        adjacency = adjacency + adjacency.T
    degrees = adjacency.sum(axis=1)
    scale = sp.diags_array(np.divide(1, np.sqrt(degrees), out=np.zeros_like(degrees), where=degrees > 0))
    return sp.csr_array(scale @ adjacency @ scale)


def _find_again(nodes: ndarray, data: Dataset) -> ndarray:
    """Where some nodes of the training data are in this data, with -1 for any that is gone."""
    positions = positions_now(data)
    if (positions >= 0).any() and (positions[nodes] >= 0).any():
        return positions[nodes]
    raise UserError(
        "Label propagation starts from the training nodes, and finds none of them in this data. "
        "It needs their ids, or else the same nodes in the same order."
    )
