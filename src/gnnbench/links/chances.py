"""From a method's scores to the chance that a pair turns out to be a link.

A method learns against about one non-link for each link, where the graph has thousands. So its own probabilities
are near 1 for every suggestion. These are fitted to how often the suggestions came true on validation.
"""

from typing import TypedDict

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import expit, logit

QUANTILES = [0.02, 0.5, 0.9, 0.995]  # of the suggestions' scores: the knots of the curve
MIN_RISE = 0.01  # from knot to knot, so that the curve keeps the order of the scores
BENDING = 2.0  # the penalty on the squared differences between rises
OUTER_SLOPE = 0.25  # beyond the knots, as a share of the mean slope between them


class Curve(TypedDict):
    """Straight lines between knots."""

    scores: list[float]
    logits: list[float]
    base_rate: float  # the chance of any possible pair


def fit_curve(scores: ndarray, came_true: ndarray, random_scores: ndarray, base_rate: float, horizon: float) -> Curve:
    """`scores` are those of suggestions, and `random_scores` those of non-links. `horizon` is the ratio of the links
    to be foretold to those in validation."""
    knots = np.unique(np.quantile(scores.astype(np.float64), QUANTILES)) if len(scores) else np.zeros(1)
    logits = _rising_logits(knots, scores, came_true) + np.log(horizon)
    base_rate = float(np.clip(base_rate * horizon, 1e-12, 0.5))
    typical = float(np.median(random_scores))
    if typical < knots[0]:  # a typical pair is no likelier than the mean of all
        knots = np.append(typical, knots)
        logits = np.append(min(logit(base_rate), logits[0] - MIN_RISE), logits)
    return Curve(scores=knots.tolist(), logits=logits.tolist(), base_rate=base_rate)


def chances(scores: ndarray, curve: Curve) -> ndarray:
    knots, logits = np.array(curve["scores"]), np.array(curve["logits"])
    slope = OUTER_SLOPE * (np.ptp(logits) / np.ptp(knots) if len(knots) > 1 else MIN_RISE)
    beyond = scores - scores.clip(knots[0], knots[-1])
    return expit(np.interp(scores, knots, logits) + slope * beyond)


def _rising_logits(knots: ndarray, scores: ndarray, came_true: ndarray) -> ndarray:
    """Logistic regression on how far each score has come along each stretch between two knots."""
    along = ((scores[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    inputs = np.column_stack([np.ones(len(scores)), along])
    wanted = (came_true * len(scores) + 0.5) / (len(scores) + 1)  # so that no hits at all give no chance of 0

    def loss_and_gradient(weights: ndarray) -> tuple[float, ndarray]:
        logits = inputs @ weights
        bends = np.diff(weights[1:])
        gradient = inputs.T @ (expit(logits) - wanted)
        gradient[1:] += BENDING * (np.append(0, bends) - np.append(bends, 0))[: len(weights) - 1]
        return np.sum(np.logaddexp(0, logits) - wanted * logits) + BENDING * bends @ bends / 2, gradient

    bounds = [(-30, 30)] + [(MIN_RISE, 10)] * (len(knots) - 1)
    start = np.append(-3.0, np.full(len(knots) - 1, 0.5))
    return np.cumsum(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
