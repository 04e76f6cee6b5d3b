"""Logistic or ridge regression, for all of a target's channels at once and with gaps in the labels."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from gnnbench.tasks.targets import Classes, Flags, Target

PENALTY = 10.0  # on half the squared weights, against the summed loss: scikit-learn's C=0.1
LARGEST_STANDARD_VALUE = 10  # an outlier among the features would otherwise be one among the predictions
TOLERANCE = 1e-6


class Linear(NamedTuple):
    mean: ndarray  # [F]
    std: ndarray  # [F]
    weights: ndarray  # [F + 1, channels], with the intercepts last

    def __call__(self, x: ndarray) -> ndarray:
        return _inputs(x, self.mean, self.std) @ self.weights


def fit_linear(x: ndarray, y: ndarray, target: Target, most_steps: int) -> Linear:
    mean = x.mean(axis=0, dtype=np.float64).astype(np.float32)
    std = x.std(axis=0, dtype=np.float64).astype(np.float32)
    std[std < 1e-6] = 1
    inputs = _inputs(x, mean, std)
    wanted = target.encode(y)
    shape = (inputs.shape[1], target.channels)

    def loss_and_gradient(flat: ndarray) -> tuple[float, ndarray]:
        weights = flat.reshape(shape)
        loss, slopes = _loss(inputs @ weights.astype(np.float32), wanted, target)
        gradient = (inputs.T @ slopes).astype(np.float64)
        gradient[:-1] += PENALTY * weights[:-1]
        return (loss + PENALTY * np.sum(weights[:-1] ** 2) / 2) / len(x), gradient.ravel() / len(x)

    options = {"maxiter": most_steps, "ftol": TOLERANCE}
    best = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return Linear(mean, std, best.x.reshape(shape).astype(np.float32))


def _inputs(x: ndarray, mean: ndarray, std: ndarray) -> ndarray:
    standard = ((x - mean) / std).clip(-LARGEST_STANDARD_VALUE, LARGEST_STANDARD_VALUE)
    return np.hstack([standard, np.ones((len(x), 1), np.float32)])


def _loss(outputs: ndarray, y: ndarray, target: Target) -> tuple[float, ndarray]:
    """The summed loss, and its slope in each output."""
    if isinstance(target, Classes):
        rows = np.arange(len(y))
        log_probabilities = log_softmax(outputs, axis=1)
        slopes = np.exp(log_probabilities)
        slopes[rows, y] -= 1
        return -log_probabilities[rows, y].sum(dtype=np.float64), slopes
    if isinstance(target, Flags):
        losses = np.logaddexp(0, outputs) - y * outputs
        slopes = expit(outputs) - y
    else:
        slopes = outputs - y
        losses = slopes**2 / 2
    return np.nansum(losses, dtype=np.float64), np.nan_to_num(slopes)
