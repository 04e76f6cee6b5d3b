"""Scores in NumPy, cheap enough for every epoch. An undefined score is NaN."""

import numpy as np
from numpy import ndarray
from scipy.special import digamma, log_softmax

from gnnbench.sizes import row_blocks


def accuracy(predicted: ndarray, y: ndarray) -> float:
    return np.count_nonzero(predicted == y) / len(y)


def f1_macro(predicted: ndarray, y: ndarray) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    counts = np.bincount(np.concatenate([predicted, y]))
    right = np.bincount(y[predicted == y], minlength=len(counts))
    return float(np.mean(2 * right[counts > 0] / counts[counts > 0]))


def f1(predicted: ndarray, y: ndarray) -> float:
    count = np.count_nonzero(predicted) + np.count_nonzero(y)
    return 2 * np.count_nonzero(predicted & y) / count if count else np.nan


def mcc(predicted: ndarray, y: ndarray) -> float:
    """Matthews' correlation, for any number of classes. It is 0 if either side is constant, as in scikit-learn."""
    size = int(max(predicted.max(), y.max())) + 1
    predicted_shares = np.bincount(predicted, minlength=size) / len(y)
    true_shares = np.bincount(y, minlength=size) / len(y)
    covariance = accuracy(predicted, y) - predicted_shares @ true_shares
    variances = (1 - predicted_shares @ predicted_shares) * (1 - true_shares @ true_shares)
    return float(covariance / np.sqrt(variances)) if variances > 0 else 0.0


def log_loss(logits: ndarray, y: ndarray) -> float:
    """Of logits [M, C] and classes [M]."""
    total = 0.0
    for rows in row_blocks(*logits.shape):
        log_probabilities = log_softmax(logits[rows].astype(np.float64), axis=1)
        total -= np.take_along_axis(log_probabilities, y[rows, None], axis=1).sum()
    return total / len(y)


def binary_log_loss(logit: ndarray, y: ndarray) -> float:
    return float(np.logaddexp(0, np.where(y, -logit, logit).astype(np.float64)).mean())


def _rivals(score: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
    """For each positive, from the lowest up: how many negatives score higher, and how many the same."""
    positives = np.sort(score[y])
    negatives = np.sort(score[~y])
    lower = negatives.searchsorted(positives, "left")
    not_higher = negatives.searchsorted(positives, "right")
    return len(negatives) - not_higher, not_higher - lower


def roc_auc(score: ndarray, y: ndarray) -> float:
    if y.all() or not y.any():
        return np.nan
    higher, tied = _rivals(score, y)
    negatives_above = higher.mean() + tied.mean() / 2
    return 1 - negatives_above / np.count_nonzero(~y)


def average_precision(score: ndarray, y: ndarray) -> float:
    if not y.any():
        return np.nan
    positives = np.sort(score[y])
    higher, tied = _rivals(score, y)
    true_positives = len(positives) - positives.searchsorted(positives)  # with each positive's score as the threshold
    return float(np.mean(true_positives / (true_positives + higher + tied)))


def mrr(score: ndarray, y: ndarray) -> float:
    """Each positive is ranked among all the negatives. Ties count as the mean over the ways to break them."""
    higher, tied = _rivals(score, y)
    # The sum of 1 / rank over the ranks from higher + 1 to higher + tied + 1.
    reciprocal_ranks = digamma(higher + tied + 2) - digamma(higher + 1)
    return float(np.mean(reciprocal_ranks / (tied + 1)))


def hits(score: ndarray, y: ndarray, k: int) -> float:
    """The share of positives that rank in the top k, with ranks and ties as in `mrr`."""
    higher, tied = _rivals(score, y)
    return float(np.clip((k - higher) / (tied + 1), 0, 1).mean())


def rmse(predicted: ndarray, y: ndarray) -> float:
    return float(np.sqrt(np.square(predicted - y).mean(dtype=np.float64)))


def mae(predicted: ndarray, y: ndarray) -> float:
    return float(np.abs(predicted - y).mean(dtype=np.float64))


def r2(predicted: ndarray, y: ndarray) -> float:
    variance = y.var(dtype=np.float64)
    return 1 - rmse(predicted, y) ** 2 / variance if variance else np.nan
