"""The forecasting members that are no networks: simple rules, linear models, and trees that correct a linear model."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy import ndarray

from gnnbench.auto.member import Kind
from gnnbench.auto.samples import sampled
from gnnbench.config.job import JobConfig
from gnnbench.methods.arrays import load_arrays, save_arrays
from gnnbench.methods.method import History, Method, Progress
from gnnbench.methods.trees import TreeOptions, Trees
from gnnbench.tables.forecasts import ForecastTable
from gnnbench.tables.table import Scope
from gnnbench.tasks.forecast import ForecastTask
from gnnbench.tasks.targets import Values
from gnnbench.tasks.task import Examples

FILE = "linear.safetensors"
MOST_LINEAR_ROWS = 1_000_000


class Rule(Method):
    """A forecast that has nothing to learn."""

    def __init__(
        self, task: ForecastTask, config: JobConfig, table: ForecastTable, rule: Literal["last", "seasonal"]
    ) -> None:
        super().__init__(task, config)
        self.table = table
        self.rule = rule

    def fit(self, folder: Path, progress: Progress) -> History:
        return History(seconds=0.0)

    def predict(self, items: ndarray) -> ndarray:
        return _in_blocks(self._predict, self.table, items)

    def save(self, folder: Path) -> None:
        """The table has the seasonal means."""

    def load(self, folder: Path) -> None:
        """The table has the seasonal means."""

    def _predict(self, items: ndarray) -> ndarray:
        if self.rule == "seasonal":
            return self.table.seasons.means(items, num_past=0)[-1]
        return self.table.windows(items)[..., -1:].repeat(self.table.task.horizon, axis=2)


class Linear(Method):
    """One ridge regression for all the nodes, on the table's rows. With no scope it reads the window alone."""

    weights: ndarray  # [F + 1, horizon], with the intercepts last

    def __init__(
        self,
        task: ForecastTask,
        config: JobConfig,
        table: ForecastTable,
        scope: Scope | None,
        penalty: float = 0.0,
        forgetting: float = 0.0,
    ) -> None:
        super().__init__(task, config)
        self.table = table
        self.scope = scope
        self.penalty = penalty  # on the weights of columns in standard units, beside the mean squared error
        self.forgetting = forgetting  # the first training window weighs exp(-forgetting) as much as the last

    def fit(self, folder: Path, progress: Progress) -> History:
        start = time.perf_counter()
        most_items = MOST_LINEAR_ROWS // self.table.rows_per_item + 1
        items, y = sampled(self.task, most_items, 0, 0).examples["train"]
        horizon = self.task.target.channels
        width = self._inputs(items[:1]).shape[1]
        grams = np.zeros((horizon, width, width))
        moments = np.zeros((horizon, width))
        root_weights = np.exp(self.forgetting * np.linspace(-1, 0, len(items))) ** 0.5
        for block in self.table.blocks(np.arange(len(items))):
            scales = root_weights[block].repeat(self.table.rows_per_item)
            x = self._inputs(items[block]) * scales[:, None]
            targets = self.task.target.encode(y[block]).reshape(-1, horizon).T * scales
            grams += x.T @ x
            for step, is_gap in enumerate(np.isnan(targets)):
                grams[step] -= x[is_gap].T @ x[is_gap]
            moments += np.nan_to_num(targets) @ x
        solutions = [self._solve(gram, moment) for gram, moment in zip(grams, moments, strict=True)]
        self.weights = np.column_stack(solutions).astype(np.float32)
        return History(seconds=time.perf_counter() - start)

    def predict(self, items: ndarray) -> ndarray:
        return _in_blocks(lambda block: self._inputs(block) @ self.weights, self.table, items)

    def save(self, folder: Path) -> None:
        save_arrays({"weights": self.weights}, folder / FILE)

    def load(self, folder: Path) -> None:
        self.weights = load_arrays(folder / FILE)["weights"]

    def _inputs(self, items: ndarray) -> ndarray:
        if self.scope is None:
            x = self.table.windows(items).reshape(-1, self.table.task.window)
        else:
            x = self.table.rows(items, self.scope)
        return np.hstack([x, np.ones((len(x), 1), np.float32)])

    def _solve(self, gram: ndarray, moment: ndarray) -> ndarray:
        count = gram[-1, -1] or 1
        spread = np.diag(gram) - gram[-1] ** 2 / count  # each column's sum of squares around its mean
        return np.linalg.lstsq(gram + np.diag(self.penalty * spread), moment, rcond=1e-10)[0]


class CorrectingTrees(Method):
    """Trees that learn what a linear model gets wrong. Alone, they could not follow a series to a new level."""

    def __init__(
        self, task: ForecastTask, config: JobConfig, table: ForecastTable, penalty: float, **options: Any
    ) -> None:
        super().__init__(task, config)
        tree_options = TreeOptions(**options)
        most_items = tree_options.most_rows // table.rows_per_item + 1
        self.errors = sampled(task, most_items, most_items, 0)  # `fit` puts the errors in place of its targets
        self.linear = Linear(task, config, table, tree_options.scope, penalty)
        self.trees = Trees(self.errors, config, table, tree_options)

    def fit(self, folder: Path, progress: Progress) -> History:
        start = time.perf_counter()
        self.linear.fit(folder, progress)
        target = self.task.target
        assert isinstance(target, Values)
        for split in ("train", "val"):
            items, y = self.errors.examples[split]
            self.errors.examples[split] = Examples(items, y - np.float32(target.std[0]) * self.linear.predict(items))
        self.trees.fit(folder, progress)
        return History(seconds=time.perf_counter() - start)

    def predict(self, items: ndarray) -> ndarray:
        return self.linear.predict(items) + self.trees.predict(items)

    def save(self, folder: Path) -> None:
        self.linear.save(folder)
        self.trees.save(folder)

    def load(self, folder: Path) -> None:
        self.linear.load(folder)
        self.trees.load(folder)


def _in_blocks(predict: Callable[[ndarray], ndarray], table: ForecastTable, items: ndarray) -> ndarray:
    return np.vstack([predict(block).reshape(len(block), -1) for block in table.blocks(items)])


KINDS: dict[str, Kind] = {"forecast rule": Rule, "linear forecast": Linear, "correcting trees": CorrectingTrees}
