"""Choose on validation how probable a rare class must be for it to be predicted."""

import numpy as np
from numpy import ndarray

from gnnbench.tasks import metrics
from gnnbench.tasks.hard_targets import is_rare
from gnnbench.tasks.targets import Metric

EVEN = 0.5
MIN_RARE_ITEMS = 5  # with fewer in validation, the best threshold is luck
MOST_CANDIDATES = 200
# How often the rare answer may be predicted, as a multiple of its share. Without these bounds, a weak model's best
# threshold picks out one lucky item, or all of them.
LEAST_PREDICTED = 0.5
MOST_PREDICTED = 10
F1_CUTS = np.linspace(0, 0.9, 19)
POWERS = np.linspace(0, 1, 11)


def for_two(probability: ndarray, is_yes: ndarray, share: float, goal: Metric | None) -> float:
    """The probability of a yes above which it is predicted. `share` is that of the yeses in training.

    `goal` scores decisions, and greater is better. Without one it is the F1 score of the rare answer.
    """
    if share > EVEN:
        goal_of_noes = goal and (lambda predicted, y: goal(~predicted, ~y))
        return 1 - for_two(1 - probability, ~is_yes, 1 - share, goal_of_noes)
    levels = np.unique(probability)[::-1]
    if len(levels) < 2:
        return EVEN
    cuts = (levels[:-1] + levels[1:]) / 2
    shares_above = 1 - np.sort(probability).searchsorted(cuts, "right") / len(probability)
    as_often_as_in_training = cuts[np.abs(shares_above - share).argmin()]
    if np.count_nonzero(is_yes) < MIN_RARE_ITEMS:
        return float(as_often_as_in_training)

    cuts = cuts[(shares_above >= LEAST_PREDICTED * share) & (shares_above <= min(MOST_PREDICTED * share, EVEN))]
    candidates = [as_often_as_in_training, *cuts[:: len(cuts) // MOST_CANDIDATES + 1]]
    score = goal or metrics.f1
    return float(candidates[_best([score(probability > cut, is_yes) for cut in candidates])])


def for_flags(probabilities: ndarray, y: ndarray, shares: ndarray, goal: Metric | None) -> list[float]:
    """A label with no rare answer keeps an even threshold."""
    thresholds = []
    for probability, truth, share in zip(probabilities.T, y.T, shares, strict=True):
        known = ~np.isnan(truth)
        thresholds.append(for_two(probability[known], truth[known] == 1, share, goal) if is_rare(share) else EVEN)
    return thresholds


def for_f1(probabilities: ndarray, y: ndarray) -> list[float]:
    """For honest probabilities the best threshold is half the best F1 (Lipton et al. 2014), which is steadier than
    the threshold at which that was reached."""
    thresholds = []
    for probability, truth in zip(probabilities.T, y.T, strict=True):
        known = ~np.isnan(truth)
        scores = [metrics.f1(probability[known] > cut, truth[known] == 1) for cut in F1_CUTS]
        has_enough = np.count_nonzero(truth == 1) >= MIN_RARE_ITEMS
        thresholds.append(float(np.nanmax(scores)) / 2 if has_enough else EVEN)
    return thresholds


def for_classes(probabilities: ndarray, y: ndarray, shares: ndarray, goal: Metric | None) -> list[float]:
    """They add up to one. With more than two classes they are a power of the shares, so only one number is chosen."""
    if len(shares) == 2:
        goal_of_two = goal and (lambda predicted, truth: goal(predicted.astype(np.int64), truth.astype(np.int64)))
        threshold = for_two(probabilities[:, 1], y == 1, shares[1], goal_of_two)
        return [1 - threshold, threshold]
    score = goal or metrics.f1_macro
    candidates = [shares**power / np.sum(shares**power) for power in POWERS]
    return candidates[_best([score((probabilities / own).argmax(axis=1), y) for own in candidates])].tolist()


def _best(scores: list[float]) -> int:
    """The first of the greatest. An undefined score is the worst."""
    return int(np.nan_to_num(scores, nan=-np.inf).argmax())
