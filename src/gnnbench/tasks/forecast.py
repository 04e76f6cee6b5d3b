"""Predict each node's next `horizon` values from the last `window`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view
from torch import nn

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.tasks.batch import Batch, Examples, Factory, Network
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import moments, prepared_graph
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.targets import Values
from gnnbench.tasks.task import Task


class ForecastTask(Task):
    """An item is the step at which a window starts. Its target is [N * horizon], node by node."""

    def __init__(self, data: Dataset, setup: Setup, window: int, horizon: int) -> None:
        super().__init__(setup)
        if data.series is None:
            raise UserError(
                "task=forecast needs a time series on each node: give dataset.series, or try dataset=synthetic_series."
            )
        self.window, self.horizon, series = window, horizon, data.series
        parts = setup.parts(Items("time steps", np.zeros(len(series), np.int64), in_time_order=True))
        if (np.diff(np.concatenate(parts)) != 1).any():
            raise UserError("task=forecast needs split=time: any other would train on the future.")
        self.examples = {name: self._examples(series, name, part) for name, part in zip(SPLITS, parts, strict=True)}
        self.target = Values(horizon, **setup.fit("target", lambda: moments(series[parts[0]].reshape(-1, 1))))
        self.graph = prepared_graph(setup.without_leaks(replace(data, labels=None), parts[0][:0]), setup)
        # A gap in a window holds the last known value. The virtual node has only gaps.
        last_known = np.maximum.accumulate(np.where(np.isnan(series), 0, np.arange(len(series))[:, None]))
        filled = np.nan_to_num(self.target.encode(np.take_along_axis(series, last_known, axis=0)))
        if len(series) < window:
            raise UserError(f"The series has {len(series)} steps, fewer than task.window={window}.")
        self.windows = sliding_window_view(np.pad(filled, [(0, 0), (0, self.graph.data.num_virtual)]), window, axis=0)
        self.graphs_per_step = setup.batch_size or len(self.examples["train"].y)
        self._copies = lru_cache(maxsize=4)(_copies)

    def network(self, model: Factory) -> Network:
        return Network(self.make_encoder(model, self.horizon, window=self.window), nn.Flatten())

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        return Batch(self._copies(graph, len(items)), encoder=(torch.from_numpy(self.windows[items]).to(graph.device),))

    @property
    def eval_batches(self) -> Iterable[Batch]:
        """Not kept: together they hold the series `window` times over."""
        return self.batches(self.eval_items)

    def baselines(self) -> dict[str, ndarray]:
        """The last value, and one least-squares autoregression for all nodes, on the same windows."""
        windows = self.windows[:, : self.graph.num_nodes - self.graph.data.num_virtual]
        gram, moment = (
            np.zeros((self.horizon, self.window + 1, self.window + 1)),
            np.zeros((self.horizon, self.window + 1)),
        )
        for start, y in zip(*self.examples["train"], strict=True):
            x, y = np.c_[windows[start], np.ones(windows.shape[1])], self.target.encode(y).reshape(-1, self.horizon)
            gram += (x.T * ~np.isnan(y.T)[:, None]) @ x
            moment += np.nan_to_num(y.T) @ x
        weights = (np.linalg.pinv(gram) @ moment[..., None])[..., 0].T.astype(np.float32)
        return {
            "last value": windows[self.eval_items, :, -1].repeat(self.horizon, axis=1),
            "linear": np.stack([(windows[start] @ weights[:-1] + weights[-1]).ravel() for start in self.eval_items]),
        }

    def _examples(self, series: ndarray, name: str, steps: ndarray) -> Examples:
        """The windows that lie wholly inside `steps`, with their horizons."""
        starts = steps[: max(len(steps) - self.window - self.horizon + 1, 0)]
        if len(steps) and not len(starts):
            raise UserError(
                f"The {name} part has {len(steps)} steps, too few for task.window={self.window} and "
                f"task.horizon={self.horizon}. Shorten those, or change split.val and split.test."
            )
        y = series[starts[:, None] + self.window + np.arange(self.horizon)]
        return Examples(starts, y.transpose(0, 2, 1).reshape(len(starts), series.shape[1] * self.horizon))


def _copies(graph: Graph, count: int) -> View:
    """The graph `count` times side by side, with the real nodes wanted. Features are those of one copy."""
    size, copy = graph.num_nodes, np.arange(count)
    tiled = replace(
        graph.data,
        num_nodes=size * count,
        edge_index=(graph.edge_index[:, None] + copy[:, None] * size).reshape(2, -1),
        edge_weight=None if graph.edge_weight is None else np.tile(graph.edge_weight, count),
        edge_attr=None if graph.edge_attr is None else np.tile(graph.edge_attr, (count, 1)),
        batch=copy.repeat(size),
    )
    return View(Graph(tiled, graph.device), (copy[:, None] * size + np.arange(size - graph.data.num_virtual)).ravel())
