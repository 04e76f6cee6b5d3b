"""Weigh the members' outputs so that their blend does best on validation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from gnnbench.tasks.targets import Classes, Flags, Target

MOST_ROWS = 50_000
MIN_WEIGHT = 0.02  # of the total: a member with less is dropped, and need not be stored or run
PULL = 10.0  # toward equal weights, in validation rows: among few rows, the best member is partly luck
HUBER_WIDTH = 0.05  # in standard units; it rounds the corner of the absolute error


@dataclass(frozen=True)
class Blend:
    """A weighted sum of outputs. For logits the weights need not add up to one, and so they also calibrate."""

    weights: dict[str, float]  # by the name of the member

    def __call__(self, outputs: Iterable[ndarray]) -> ndarray:
        """`outputs` are those of the members in `weights`, in that order."""
        total = np.zeros((), np.float32)
        for weight, own in zip(self.weights.values(), outputs, strict=True):
            total = total + np.float32(weight) * own
        return total


def fit_blend(outputs: dict[str, ndarray], y: ndarray, target: Target, by_absolute_error: bool) -> Blend:
    """`outputs` and `y` are for the validation items."""
    step = y.size // MOST_ROWS // max(target.channels, 1) + 1
    y = target.encode(y[::step])
    names = list(outputs)
    while True:
        stacked = np.stack([outputs[name][::step] for name in names]).astype(np.float64)
        weights = _best_weights(stacked, y, target, by_absolute_error)
        is_kept = weights >= MIN_WEIGHT * weights.sum()
        if is_kept.all():
            return Blend(dict(zip(names, weights.tolist(), strict=True)))
        names = [name for name, kept in zip(names, is_kept, strict=True) if kept]


def _best_weights(outputs: ndarray, y: ndarray, target: Target, by_absolute_error: bool) -> ndarray:
    """`outputs` is [members, items, width]."""
    count = len(outputs)
    equal = np.full(count, 1 / count)
    is_known = np.ones((len(y), 1), bool) if isinstance(target, Classes) else ~np.isnan(y)
    num_known = max(int(is_known.sum()), 1)
    num_rows = outputs[0].size // target.channels  # a forecast has one for each window and node
    pull = PULL / num_rows
    # The loss of values has no natural unit, so it is measured against that of equal weights.
    unit = 1.0
    if not isinstance(target, Classes | Flags):
        unit = max(_loss(np.tensordot(equal, outputs, 1), y, target, by_absolute_error)[0] / num_known, 1e-12)

    def objective(weights: ndarray) -> tuple[float, ndarray]:
        loss, slopes = _loss(np.tensordot(weights, outputs, 1), y, target, by_absolute_error)
        gradient = np.tensordot(outputs, slopes, 2) / num_known / unit
        return loss / num_known / unit + pull * np.sum((weights - equal) ** 2), gradient + 2 * pull * (weights - equal)

    adds_up_to_one: Sequence[dict[str, object]] = []
    if not isinstance(target, Classes | Flags):
        adds_up_to_one = [{"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}]
    bounds = [(1e-6, None)] * count
    return minimize(objective, equal, jac=True, method="SLSQP", bounds=bounds, constraints=adds_up_to_one).x


def _loss(outputs: ndarray, y: ndarray, target: Target, by_absolute_error: bool) -> tuple[float, ndarray]:
    """Return the total loss, and its slope in each output."""
    if isinstance(target, Classes):
        rows = np.arange(len(y))
        slopes = softmax(outputs, axis=1)
        slopes[rows, y] -= 1
        return -log_softmax(outputs, axis=1)[rows, y].sum(), slopes
    if isinstance(target, Flags):
        losses = np.logaddexp(0, outputs) - y * outputs
        slopes = expit(outputs) - y
    elif by_absolute_error:
        losses = np.hypot(outputs - y, HUBER_WIDTH)
        slopes = (outputs - y) / losses
    else:
        losses = (outputs - y) ** 2
        slopes = 2 * (outputs - y)
    return np.nansum(losses), np.nan_to_num(slopes)
