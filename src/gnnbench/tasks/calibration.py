"""Fit on validation the lines that turn a method's outputs into honest probabilities, or into medians."""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import log_softmax

from gnnbench.tasks.targets import Calibration
from gnnbench.tasks.value_scales import ScaledValues

MOST_CELLS = 1_000_000  # of the outputs to fit on
SLOPE_SPREAD = 2.0  # the standard deviation of the prior on the logarithm of the slope
INTERCEPT_SPREAD = 5.0
LOG_SLOPE_LIMIT = 6.0
VALUE_SLOPES = np.linspace(0, 2, 9)
VALUE_SHIFTS = np.linspace(-1, 1, 21)  # in standard units
MOST_VALUES = 20_000


def for_classes(logits: ndarray, y: ndarray, shares: ndarray) -> Calibration:
    """Platt's scaling, with one slope for all the classes. `shares` are theirs among the training labels.

    Each label is blurred toward those shares, by as much as one rare item weighs. So a handful of rare items that
    happen to come first give no certainty, and with none at all the probabilities stay near the shares.
    """
    step = logits.size // MOST_CELLS + 1
    logits = logits[::step].astype(np.float64)
    y = y[::step]
    items_per_rare_item = 1 / (1 - shares.max())
    blur = items_per_rare_item / (items_per_rare_item + len(y))
    wanted = np.tile(blur * shares, (len(y), 1))
    wanted[np.arange(len(y)), y] += 1 - blur
    centre = logits.mean(axis=0)
    centred = logits - centre

    def loss_and_gradient(parameters: ndarray) -> tuple[float, ndarray]:
        log_slope = parameters[0]
        shifts = parameters[1:]
        scaled = np.exp(log_slope) * centred
        log_probabilities = log_softmax(scaled + np.log(shares) + shifts, axis=1)
        errors = np.exp(log_probabilities) - wanted
        penalty = (log_slope / SLOPE_SPREAD) ** 2 / 2 + np.sum((shifts / INTERCEPT_SPREAD) ** 2) / 2
        slope_gradient = np.sum(errors * scaled) + log_slope / SLOPE_SPREAD**2
        shift_gradients = errors.sum(axis=0) + shifts / INTERCEPT_SPREAD**2
        return penalty - np.sum(wanted * log_probabilities), np.r_[slope_gradient, shift_gradients]

    bounds = [(-LOG_SLOPE_LIMIT, LOG_SLOPE_LIMIT), *[(None, None)] * len(shares)]
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    slope = float(np.exp(best[0]))
    intercepts = np.log(shares) + best[1:] - slope * centre
    return Calibration(slopes=[slope] * len(shares), intercepts=intercepts.tolist())


def for_flags(logits: ndarray, y: ndarray, shares: ndarray) -> Calibration:
    """Each label is calibrated as two classes. `shares` are those of the yeses."""
    calibration = Calibration(slopes=[1.0] * len(shares), intercepts=[0.0] * len(shares))
    for k, share in enumerate(shares):
        known = ~np.isnan(y[:, k])
        if not known.any():
            continue
        two_logits = np.stack([np.zeros(known.sum()), logits[known, k]], axis=1)
        of_two = for_classes(two_logits, y[known, k].astype(np.int64), np.array([1 - share, share]))
        calibration["slopes"][k] = of_two["slopes"][1]
        calibration["intercepts"][k] = of_two["intercepts"][1] - of_two["intercepts"][0]
    return calibration


def for_values(target: ScaledValues, outputs: ndarray, y: ndarray, train_y: ndarray) -> Calibration:
    """MAE wants the median. A method aims at a mean, which may be far from it, as it is among many zeros."""
    calibration = Calibration(slopes=[1.0] * target.channels, intercepts=[0.0] * target.channels)
    for k, column in enumerate(target.columns):
        known = np.flatnonzero(~np.isnan(y[:, k]))
        known = known[:: len(known) // MOST_VALUES + 1]
        if len(known) < 2 or np.isnan(train_y[:, k]).all():
            continue
        alone = replace(target, channels=1, mean=[target.mean[k]], std=[target.std[k]], columns=(column,))
        median = float(alone.encode(np.nanmedian(train_y[:, [k]], axis=0, keepdims=True)).item())
        slope, intercept = _line_of_least_error(alone, outputs[known][:, [k]], y[known][:, [k]], median)
        calibration["slopes"][k] = slope
        calibration["intercepts"][k] = intercept
    return calibration


def _line_of_least_error(target: ScaledValues, outputs: ndarray, y: ndarray, median: float) -> tuple[float, float]:
    """A slope of zero gives the median itself. The outputs stay as they are unless a line is clearly better.

    The errors are on the target's scale. The median is the same on both, but in the data's units a few huge values
    would decide the line, and it would send all the others to the lower limit.
    """
    wanted = target.encode(y)

    def errors(line: tuple[float, float]) -> ndarray:
        slope, intercept = line
        return np.abs(target.encode(target.decode(slope * outputs + intercept)) - wanted)

    centre = float(np.median(outputs))
    lines = [(float(slope), float(median + shift - slope * centre)) for slope in VALUE_SLOPES for shift in VALUE_SHIFTS]
    best = min(lines, key=lambda line: errors(line).mean())
    unchanged = (1.0, 0.0)
    gains = errors(unchanged) - errors(best)
    standard_error = gains.std() / np.sqrt(len(gains))
    return best if gains.mean() > standard_error else unchanged
