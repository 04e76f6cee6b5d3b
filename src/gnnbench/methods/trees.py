"""Boosted trees, from LightGBM, on the rows of a task's table."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xxhash
from numpy import ndarray

from gnnbench.config.job import JobConfig
from gnnbench.methods.arrays import load_arrays, save_arrays
from gnnbench.methods.method import History, Method, Progress
from gnnbench.runs.files import damaged
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.targets import Classes, Flags
from gnnbench.tasks.task import Task

if TYPE_CHECKING:
    import lightgbm

FILE = "trees.safetensors"  # with each booster as the bytes of LightGBM's own text format
ROWS_AT_ONCE = 2**16


@dataclass(frozen=True)
class TreeOptions:
    scope: Scope
    rounds: int = 100  # at most
    learning_rate: float = 0.1
    leaves: int = 31
    min_rows_in_leaf: int = 20
    column_share: float = 1.0  # of the columns that each tree may split on
    row_share: float = 1.0
    random_cuts: bool = False  # draw each threshold, as extra trees do
    l2: float = 0.0
    bins: int = 63
    most_rows: int = 200_000  # to train on
    loss: str = "l2"  # for values, by LightGBM's name


class Trees(Method):
    """One booster for classes, or one for each label or value. Each stops when its validation loss does."""

    boosters: list["lightgbm.Booster"]

    def __init__(self, task: Task, config: JobConfig, table: Table[Task], options: TreeOptions) -> None:
        super().__init__(task, config)
        self.table = table
        self.options = options
        self.threads = config.threads if isinstance(config.threads, int) else 1

    def fit(self, folder: Path, progress: Progress) -> History:
        start = time.perf_counter()
        x, y = self._sample("train", self.options.most_rows)
        val_x, val_y = self._sample("val", self.options.most_rows // 4)
        self.boosters = [self._boost(x, column, val_x, val_y[:, k]) for k, column in enumerate(y.T)]
        return History(seconds=time.perf_counter() - start)

    def predict(self, items: ndarray) -> ndarray:
        step = max(ROWS_AT_ONCE // self.table.rows_per_item, 1)
        parts = [self._predict(items[start : start + step]) for start in range(0, len(items), step)]
        return np.concatenate(parts)

    def save(self, folder: Path) -> None:
        arrays = {}
        for number, booster in enumerate(self.boosters):
            text = booster.model_to_string().encode()
            arrays[str(number)] = np.frombuffer(xxhash.xxh3_64_digest(text) + text, np.uint8)
        save_arrays(arrays, folder / FILE)

    def load(self, folder: Path) -> None:
        import lightgbm

        arrays = load_arrays(folder / FILE)
        self.boosters = []
        for number in range(len(arrays)):
            stored = arrays[str(number)].tobytes()
            checksum, text = stored[:8], stored[8:]
            if checksum != xxhash.xxh3_64_digest(text):  # LightGBM may end the process at a damaged model
                raise damaged(folder / FILE)
            self.boosters.append(lightgbm.Booster(model_str=text.decode()))

    def _predict(self, items: ndarray) -> ndarray:
        x = self._rows(items, training=False)
        columns = [booster.predict(x, raw_score=True, num_threads=self.threads) for booster in self.boosters]
        outputs = np.column_stack(columns).astype(np.float32)
        if isinstance(self.task.target, Classes) and outputs.shape[1] == 1:
            outputs = np.hstack([np.zeros_like(outputs), outputs])
        return outputs.reshape(len(items), -1)

    def _rows(self, items: ndarray, training: bool) -> ndarray:
        x = self.table.rows(items, self.options.scope, training)
        return x if x.shape[1] else np.zeros((len(x), 1), np.float32)

    def _sample(self, split: str, most_rows: int) -> tuple[ndarray, ndarray]:
        """Return rows [R, F], and what each booster is to learn [R, boosters]."""
        items, y = self.task.examples[split]
        most_items = max(most_rows // self.table.rows_per_item, 1)
        if len(items) > most_items:
            chosen = np.sort(np.random.default_rng(self.task.options.seed).choice(len(items), most_items, False))
            items = items[chosen]
            y = y[chosen]
        x = self._rows(items, training=split == "train")
        return x, self.task.target.encode(y).reshape(len(x), -1)

    def _boost(self, x: ndarray, y: ndarray, val_x: ndarray, val_y: ndarray) -> "lightgbm.Booster":
        import lightgbm  # a second to import

        parameters = self._parameters()
        train_set = lightgbm.Dataset(*_labelled(x, y), params=parameters)
        if np.isnan(val_y).all():
            return lightgbm.train(parameters, train_set, self.options.rounds // 2 + 1)
        val_set = lightgbm.Dataset(*_labelled(val_x, val_y), reference=train_set, params=parameters)
        stopping = lightgbm.early_stopping(patience_for(self.options.learning_rate), verbose=False)
        return lightgbm.train(parameters, train_set, self.options.rounds, [val_set], callbacks=[stopping])

    def _parameters(self) -> dict[str, object]:
        options = self.options
        target = self.task.target
        objective: dict[str, object] = {"objective": "binary" if isinstance(target, Flags | Classes) else options.loss}
        if isinstance(target, Classes) and target.channels > 2:
            objective = {"objective": "multiclass", "num_class": target.channels}
        return objective | {
            "learning_rate": options.learning_rate,
            "num_leaves": options.leaves,
            "min_data_in_leaf": options.min_rows_in_leaf,
            "feature_fraction": options.column_share,
            "bagging_fraction": options.row_share,
            "bagging_freq": 1,
            "extra_trees": options.random_cuts,
            "lambda_l2": options.l2,
            "max_bin": options.bins,
            "seed": self.task.options.seed % 2**31,
            "num_threads": self.threads,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }


def patience_for(learning_rate: float) -> int:
    return round(2 / learning_rate)


def _labelled(x: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
    """Return the rows whose label is known. A label that no row has is learnt as zero."""
    is_known = ~np.isnan(y)
    if is_known.all() or not is_known.any():
        return x, np.nan_to_num(y)
    return x[is_known], y[is_known]
