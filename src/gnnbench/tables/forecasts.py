"""A row for each window and node, in standard units. It gives that node's forecast for every step ahead."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.tables.one_graph import OneGraphTable
from gnnbench.tables.seasons import Seasons
from gnnbench.tables.table import Scope
from gnnbench.tasks.forecast import ForecastTask

MOST_LAGS = 24
NUM_RECENT = 3  # the steps that are also read at the neighbours, and beside their seasonal means
CELLS_AT_ONCE = 2**20  # windows times nodes times steps


class ForecastTable(OneGraphTable[ForecastTask]):
    def __init__(self, task: ForecastTask, fitted: dict[str, ndarray] | None = None) -> None:
        super().__init__(task, fitted)
        self.rows_per_item = len(self.seen_nodes)
        self.seasons = Seasons(self)

    def rows(self, items: ndarray, scope: Scope, training: bool = False) -> ndarray:
        return np.vstack([self._rows(block, scope) for block in self.blocks(items)])

    def blocks(self, items: ndarray) -> list[ndarray]:
        """Split `items` into parts whose rows take little memory."""
        span = self.task.window + self.task.horizon
        cells_per_item = span * max(self.rows_per_item, span)  # the seasons compare each step with each other
        size = max(CELLS_AT_ONCE // cells_per_item, 1)
        return [items[start : start + size] for start in range(0, len(items), size)]

    def windows(self, items: ndarray) -> ndarray:
        """Return [items, N, window], for the real nodes."""
        return self.task.windows[items, : self.rows_per_item]

    def _rows(self, items: ndarray, scope: Scope) -> ndarray:
        windows = self.windows(items)
        lags = windows[..., -MOST_LAGS:]
        seasonal = self.seasons.means(items, num_past=lags.shape[2])
        usual, ahead = np.split(seasonal, [lags.shape[2]], axis=3)
        recent = _recent(lags)
        surprises = _recent(lags - usual[-1])

        # Each group is [items, N, F], or has one row for all the items or for all the nodes.
        groups = [lags, _statistics(windows), surprises, ahead[0, ..., :1], *ahead[1:]]
        groups += [self.task.calendar_inputs(items)[:, :1], self.columns.own[None, : self.rows_per_item]]
        if scope != "own":
            groups.append(self.columns.log_degree[None, : self.rows_per_item])
            groups += [_gathered(mean, recent) - recent for mean in self._neighbours_means]
        if scope in ("portable", "all"):
            nearby = _gathered(self._neighbours_means[0], surprises)
            groups += [nearby, _gathered(self._neighbours_means[0], nearby), surprises.mean(axis=1, keepdims=True)]
        shape = windows.shape[:2]
        columns = np.concatenate([np.broadcast_to(group, (*shape, group.shape[2])) for group in groups], axis=2)
        return columns.reshape(-1, columns.shape[2]).astype(np.float32, copy=False)

    @cached_property
    def _neighbours_means(self) -> list[sp.csr_array]:
        neighbours = self.columns.neighbours
        real = slice(self.rows_per_item)
        return [mean[real, real] for mean in (neighbours.mean, *neighbours.directed_means)]


def _recent(values: ndarray) -> ndarray:
    """The last few steps, and the mean of all."""
    return np.concatenate([values[..., -NUM_RECENT:], values.mean(axis=2, keepdims=True)], axis=2)


def _statistics(windows: ndarray) -> ndarray:
    last = windows[..., -1]
    mean = windows.mean(axis=2)
    short_mean = windows[..., -NUM_RECENT:].mean(axis=2)
    levels = [mean, short_mean, np.median(windows, axis=2), windows.min(axis=2), windows.max(axis=2)]
    changes = [last - mean, last - short_mean, short_mean - mean, windows.std(axis=2)]
    return np.stack(levels + changes, axis=2)


def _gathered(mean: sp.csr_array, values: ndarray) -> ndarray:
    """The mean over each node's neighbours of `values` [items, N, F]."""
    by_node = values.swapaxes(0, 1)
    return (mean @ by_node.reshape(len(by_node), -1)).reshape(by_node.shape).swapaxes(0, 1)
