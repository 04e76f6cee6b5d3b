"""The kinds of thing to predict, each with its width and its metrics.

A method's `outputs` are logits for classes and for yes-or-no labels, and standard units for values.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np
from numpy import ndarray
from scipy.special import expit, log_softmax, softmax

from gnnbench.sizes import row_blocks
from gnnbench.tasks import metrics

Metric = Callable[[ndarray, ndarray], float]

OF_CLASSES: dict[str, Metric] = {"accuracy": metrics.accuracy, "f1_macro": metrics.f1_macro}
OF_DECISIONS: dict[str, Metric] = {"f1_macro": metrics.f1, "accuracy": metrics.accuracy}
OF_RANKINGS: dict[str, Metric] = {"roc_auc": metrics.roc_auc, "average_precision": metrics.average_precision}
OF_VALUES: dict[str, Metric] = {"rmse": metrics.rmse, "mae": metrics.mae, "r2": metrics.r2}
FURTHER = ("f1_micro", "mcc", "log_loss")  # of classes, and of yes-or-no labels


class Calibration(TypedDict):
    """A straight line for each channel of the outputs. None of them falls, so no ranking is reversed."""

    slopes: list[float]
    intercepts: list[float]


@dataclass
class Target(ABC):
    channels: int
    # These two are fitted on validation, after the method is. Scores and decoded outputs then go through them.
    calibration: Calibration | None = field(default=None, kw_only=True)
    thresholds: list[float] | None = field(default=None, kw_only=True)  # a probability for each class or label

    @property
    @abstractmethod
    def metrics(self) -> list[str]:
        """The usual one comes first."""

    @abstractmethod
    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        """NaN where the metric is undefined."""

    @abstractmethod
    def decode(self, outputs: ndarray) -> ndarray:
        """The outputs as probabilities, or in the data's units."""

    def encode(self, y: ndarray) -> ndarray:
        """The labels as a loss takes them."""
        return y

    def calibrated(self, outputs: ndarray) -> ndarray:
        if self.calibration is None:
            return outputs
        return outputs * np.array(self.calibration["slopes"]) + np.array(self.calibration["intercepts"])


@dataclass
class Classes(Target):
    """One class for each item."""

    positive: int = 1  # of two classes, the one whose ranking is scored

    @property
    def metrics(self) -> list[str]:
        rankings = [*OF_RANKINGS] if self.channels == 2 else ["roc_auc"]
        return [*OF_CLASSES, *rankings, *FURTHER]

    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        if metric == "log_loss":
            return metrics.log_loss(self.calibrated(outputs), y)
        if metric == "mcc":
            return metrics.mcc(self.decisions(outputs), y)
        if metric == "f1_micro":  # each mistake is one false positive and one false negative
            metric = "accuracy"
        if metric in OF_CLASSES:
            return OF_CLASSES[metric](self.decisions(outputs), y)
        function = OF_RANKINGS[metric]
        outputs = self.calibrated(outputs)
        if self.channels == 2:
            return function(outputs[:, self.positive] - outputs[:, 1 - self.positive], y == self.positive)
        classes = np.unique(y)  # a class with no example has no score
        columns = _log_probabilities(outputs, classes)
        return _mean([function(column, y == k) for k, column in zip(classes, columns, strict=True)])

    def decode(self, outputs: ndarray) -> ndarray:
        return softmax(self.calibrated(outputs), axis=1)

    def decisions(self, outputs: ndarray) -> ndarray:
        return outputs.argmax(axis=1) if self.thresholds is None else self.decide(self.decode(outputs))

    def decide(self, probabilities: ndarray) -> ndarray:
        """The class whose probability is greatest in proportion to its threshold."""
        if self.thresholds is None:
            return probabilities.argmax(axis=1)
        return (probabilities / np.array(self.thresholds)).argmax(axis=1)


class Flags(Target):
    """Several yes-or-no labels for each item. A score is the mean over the labels, but `f1_micro` pools them."""

    @property
    def metrics(self) -> list[str]:
        return [*OF_RANKINGS, *OF_DECISIONS, *FURTHER]

    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        if metric == "f1_micro":
            known = ~np.isnan(y)
            return metrics.f1(self.decisions(outputs)[known], y[known] == 1)
        function: Metric
        if metric == "log_loss":
            function, predicted = metrics.binary_log_loss, self.calibrated(outputs)
        elif metric == "mcc":
            function, predicted = metrics.mcc, self.decisions(outputs)
        elif metric in OF_DECISIONS:
            function, predicted = OF_DECISIONS[metric], self.decisions(outputs)
        else:
            function, predicted = OF_RANKINGS[metric], outputs
        return mean_over_columns(lambda column, truth: function(column, truth == 1), predicted, y)

    def decode(self, outputs: ndarray) -> ndarray:
        return expit(self.calibrated(outputs))

    def decisions(self, outputs: ndarray) -> ndarray:
        return outputs > 0 if self.thresholds is None else self.decide(self.decode(outputs))

    def decide(self, probabilities: ndarray) -> ndarray:
        return probabilities > (0.5 if self.thresholds is None else np.array(self.thresholds))


class Links(Flags):
    """Whether a pair of nodes is linked."""

    @property
    def metrics(self) -> list[str]:
        return [*OF_RANKINGS, "mrr", "hits@10", "hits@50"]

    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        scores = outputs[:, 0]
        is_link = y[:, 0] == 1
        if metric.startswith("hits@"):
            return metrics.hits(scores, is_link, k=int(metric.removeprefix("hits@")))
        if metric == "mrr":
            return metrics.mrr(scores, is_link)
        return OF_RANKINGS[metric](scores, is_link)


@dataclass
class Values(Target):
    """Numbers to regress. A score is in the data's units, and is the mean over the columns."""

    mean: list[float]
    std: list[float]
    lowest: float | None = None  # that a decoded value may be
    highest: float | None = None

    @property
    def metrics(self) -> list[str]:
        return [*OF_VALUES]

    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        width = len(self.mean)
        return mean_over_columns(OF_VALUES[metric], self.decode(outputs).reshape(-1, width), y.reshape(-1, width))

    def decode(self, outputs: ndarray) -> ndarray:
        values = outputs * np.array(self.std, np.float32) + np.array(self.mean, np.float32)
        if self.lowest is None and self.highest is None:
            return values
        return values.clip(self.lowest, self.highest)

    def encode(self, y: ndarray) -> ndarray:
        return (y - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)


def _log_probabilities(logits: ndarray, classes: ndarray) -> Iterator[ndarray]:
    """These columns of the log-softmax, one at a time: the whole of it, in double precision, may not fit."""
    top_logit = logits.max(axis=1).astype(np.float64)
    top_log_probability = np.empty(len(logits))
    for rows in row_blocks(*logits.shape):
        top_log_probability[rows] = log_softmax(logits[rows].astype(np.float64), axis=1).max(axis=1)
    for k in classes:
        yield logits[:, k] - top_logit + top_log_probability


def mean_over_columns(function: Metric, predicted: ndarray, y: ndarray) -> float:
    """Each column is scored on the rows where its label is known."""
    scores = []
    for column, truth in zip(predicted.T, y.T, strict=True):
        known = ~np.isnan(truth)
        if known.any():
            scores.append(function(column[known], truth[known]))
    return _mean(scores)


def _mean(scores: list[float]) -> float:
    defined = [score for score in scores if not math.isnan(score)]
    return sum(defined) / len(defined) if defined else math.nan
