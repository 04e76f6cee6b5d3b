"""What the table of every task offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Features
from gnnbench.tasks.features import dense
from gnnbench.tasks.task import Task

# Each scope has the columns of those before it.
Scope = Literal[
    "own",  # the item's own features, and nothing that comes from the edges
    "neighbours",  # degrees and means over the neighbours, as a simple baseline would add
    "portable",  # all else that any graph has
    "all",  # also what belongs to the nodes of training: their labels, and their places in the graph
]
SomeTask = TypeVar("SomeTask", bound=Task, covariant=True)

MOST_PLAIN_COLUMNS = 128  # more are reduced
NUM_COMPONENTS = 64
MOST_ROWS_FOR_COMPONENTS = 50_000
MOST_ROWS_FOR_SCALE = 20_000
LARGEST_STANDARD_VALUE = 6
MIN_FILLED_SHARE = 0.5  # of a column that stays as it is beside the components of sparse ones


class Scale(NamedTuple):
    """Brings columns to standard units, within bounds that keep an outlier from swamping a network."""

    mean: ndarray
    std: ndarray

    def __call__(self, x: ndarray) -> ndarray:
        return ((x - self.mean) / self.std).clip(-LARGEST_STANDARD_VALUE, LARGEST_STANDARD_VALUE)

    @property
    def width(self) -> int:
        return len(self.mean)


class Table(ABC, Generic[SomeTask]):
    rows_per_item = 1

    def __init__(self, task: SomeTask, fitted: dict[str, ndarray] | None = None) -> None:
        """`fitted` is that of the table on which a method was trained. The task may then be on other data."""
        self.task = task
        self.fitted = {} if fitted is None else fitted

    @abstractmethod
    def rows(self, items: ndarray, scope: Scope, training: bool = False) -> ndarray:
        """Return float32 [items * rows_per_item, F], with no gaps. Each row is to give `target.channels` outputs.

        In `training`, the rows come from the part of the data that training may see.
        """

    def prepare(self, scope: Scope) -> None:
        """Do now the work that every later call of `rows` shares, so that `fitted` is complete."""
        self.rows(self.task.examples["train"].items[:1], scope, training=True)
        self.rows(self.task.examples["val"].items[:1], scope)

    @property
    def knows_nodes(self) -> bool:
        """Whether the data has enough of the nodes of training for the scope "all"."""
        return True

    def get_or_fit(self, name: str, fit: Callable[[], ndarray]) -> ndarray:
        if name not in self.fitted:
            self.fitted[name] = np.ascontiguousarray(fit())
        return self.fitted[name]

    def scale(self, name: str, training_rows: Callable[[], ndarray]) -> Scale:
        def fit() -> ndarray:
            rows = training_rows().astype(np.float64)
            std = rows.std(axis=0)
            return np.stack([rows.mean(axis=0), np.where(std > 1e-6, std, 1)]).astype(np.float32)

        return Scale(*self.get_or_fit(f"scale.{name}", fit))

    def reduced(self, name: str, x: Features, seen_rows: Callable[[], ndarray]) -> ndarray:
        """Return `x` as a dense array. If it is wide, return its first principal components and a few full columns."""
        if x.shape[1] <= MOST_PLAIN_COLUMNS:
            return dense(x)

        def sample() -> Features:
            rows = seen_rows()
            return x[rows[:: len(rows) // MOST_ROWS_FOR_COMPONENTS + 1]]

        plain = self.get_or_fit(f"{name}.plain", lambda: _plain_columns(sample()))
        components = self.get_or_fit(f"{name}.components", lambda: _components(sample(), plain))
        return np.hstack([dense(x[:, plain]), x @ components])


def _plain_columns(x: Features) -> ndarray:
    """Return the few measurements among many sparse columns, such as an age beside a bag of words."""
    is_filled = np.asarray((x != 0).sum(axis=0)) >= MIN_FILLED_SHARE * x.shape[0]
    return np.flatnonzero(is_filled) if is_filled.sum() <= NUM_COMPONENTS else np.zeros(0, np.int64)


def _components(x: Features, plain: ndarray) -> ndarray:
    """Return [F, K]. Rare words weigh more than common ones, as in TF-IDF."""
    from sklearn.utils.extmath import randomized_svd

    counts = np.asarray((x != 0).sum(axis=0))
    weights = np.log((1 + x.shape[0]) / (1 + counts)).astype(np.float32) + 1
    weights[plain] = 0
    weighted = x @ sp.diags_array(weights) if sp.issparse(x) else x * weights
    _, _, directions = randomized_svd(weighted, min(NUM_COMPONENTS, *x.shape), n_iter=3, random_state=0)
    return (directions.T * weights[:, None]).astype(np.float32)
