"""The kinds of thing to predict: each has its output width, its loss and its metrics."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F
from numpy import ndarray
from scipy.special import expit, log_softmax, softmax
from torch import Tensor

from gnnbench.sizes import row_blocks
from gnnbench.tasks import metrics


@dataclass
class Target(ABC):
    channels: int

    @property
    @abstractmethod
    def metrics(self) -> list[str]:
        """The usual one comes first."""

    @abstractmethod
    def loss(self, out: Tensor, y: Tensor) -> Tensor: ...

    @abstractmethod
    def score(self, metric: str, out: ndarray, y: ndarray) -> float: ...

    @abstractmethod
    def decode(self, out: ndarray) -> ndarray:
        """The network's outputs as probabilities, or in the data's units."""

    def encode(self, y: ndarray) -> ndarray:
        """Labels as the loss takes them."""
        return y


class Classes(Target):
    @property
    def metrics(self) -> list[str]:
        return ["accuracy", "f1_macro", "roc_auc", *(["average_precision"] if self.channels == 2 else [])]

    def loss(self, out: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(out, y)

    def score(self, metric: str, out: ndarray, y: ndarray) -> float:
        function = getattr(metrics, metric)
        if metric in ("accuracy", "f1_macro"):
            return function(out.argmax(axis=1), y)
        if self.channels == 2:
            return function(out[:, 1] - out[:, 0], y == 1)
        # A class with no example has no score.
        classes = np.unique(y)
        columns = _log_probabilities(out, classes)
        return _mean([function(column, y == k) for k, column in zip(classes, columns, strict=True)])

    def decode(self, out: ndarray) -> ndarray:
        return softmax(out, axis=1)


class Flags(Target):
    """Several yes-or-no labels at once. Scores are means over the labels."""

    @property
    def metrics(self) -> list[str]:
        return ["roc_auc", "average_precision", "f1_macro", "accuracy"]

    def loss(self, out: Tensor, y: Tensor) -> Tensor:
        return _where_known(F.binary_cross_entropy_with_logits, out, y)

    def score(self, metric: str, out: ndarray, y: ndarray) -> float:
        function = metrics.f1 if metric == "f1_macro" else getattr(metrics, metric)
        predicted = out > 0 if metric in ("accuracy", "f1_macro") else out
        return _by_column(lambda column, truth: function(column, truth == 1), predicted, y)

    def decode(self, out: ndarray) -> ndarray:
        return expit(out)


class Links(Flags):
    @property
    def metrics(self) -> list[str]:
        return ["roc_auc", "average_precision", "mrr", "hits@10", "hits@50"]

    def loss(self, out: Tensor, y: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(out, y)

    def score(self, metric: str, out: ndarray, y: ndarray) -> float:
        name, *k = metric.split("@")
        return getattr(metrics, name)(out[:, 0], y[:, 0] == 1, *map(int, k))


@dataclass
class Values(Target):
    """Regression. The network works in standard units; scores are in the data's, as means over the columns."""

    mean: list[float]
    std: list[float]

    @property
    def metrics(self) -> list[str]:
        return ["rmse", "mae", "r2"]

    def loss(self, out: Tensor, y: Tensor) -> Tensor:
        return _where_known(F.mse_loss, out, y)

    def score(self, metric: str, out: ndarray, y: ndarray) -> float:
        width = len(self.mean)
        return _by_column(getattr(metrics, metric), self.decode(out).reshape(-1, width), y.reshape(-1, width))

    def decode(self, out: ndarray) -> ndarray:
        return out * np.array(self.std, np.float32) + np.array(self.mean, np.float32)

    def encode(self, y: ndarray) -> ndarray:
        return (y - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)


def _log_probabilities(out: ndarray, classes: ndarray) -> Iterator[ndarray]:
    """These columns of the log-softmax of `out`, one at a time: the whole, in double precision, may not fit."""
    top_logit = out.max(axis=1).astype(np.float64)
    top_log_probability = np.empty(len(out))
    for rows in row_blocks(*out.shape):
        top_log_probability[rows] = log_softmax(out[rows].astype(np.float64), axis=1).max(axis=1)
    for k in classes:
        yield out[:, k] - top_logit + top_log_probability


def _where_known(loss: Callable[..., Tensor], out: Tensor, y: Tensor) -> Tensor:
    assert out.shape == y.shape, "a loss must never broadcast"
    known = ~y.isnan()
    return (loss(out, y.nan_to_num(), reduction="none") * known).sum() / known.sum().clamp(min=1)


def _by_column(function: Callable[[ndarray, ndarray], float], out: ndarray, y: ndarray) -> float:
    columns = zip(out.T, y.T, ~np.isnan(y.T), strict=True)
    return _mean([function(column[known], truth[known]) for column, truth, known in columns if known.any()])


def _mean(scores: list[float]) -> float:
    defined = [score for score in scores if not math.isnan(score)]
    return sum(defined) / len(defined) if defined else math.nan
