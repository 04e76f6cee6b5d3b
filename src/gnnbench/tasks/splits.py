"""Ways to divide items (nodes, edges, graphs or time steps) into training, validation and test sets.

Each takes the items' `strata` [M] (a class, or -1 for no label), the splits that came with the data,
and the run's seed, and gives the positions of the three sets.
"""

import numpy as np
from numpy import ndarray

from gnnbench.errors import UserError

Parts = tuple[ndarray, ndarray, ndarray]


def public(strata: ndarray, given: ndarray | None, seed: int) -> Parts:
    """The data's own split. Where it has several, the seeds take them in turn."""
    if given is None:
        raise UserError("This data has no split of its own for this task. Use split=random or split=kfold.")
    train, val, test = (np.flatnonzero((given[seed % len(given)] == part) & (strata >= 0)) for part in range(3))
    return train, val, test


def random(strata: ndarray, given: ndarray | None, seed: int, train: float | None, val: float, test: float) -> Parts:
    """Stratified shares. With no `train`, training takes the rest."""
    if val + test + (train or 0) > 1 + 1e-9:
        raise UserError(f"split.train={train}, split.val={val} and split.test={test} add up to more than 1.")
    order = _stratified_order(strata, seed)
    return _cut(
        order, None if train is None else round(train * len(order)), round(val * len(order)), round(test * len(order))
    )


def auto(strata: ndarray, given: ndarray | None, seed: int, train: float | None, val: float, test: float) -> Parts:
    """The data's own split if it has one, and a random one otherwise."""
    return random(strata, given, seed, train, val, test) if given is None else public(strata, given, seed)


def per_class(strata: ndarray, given: ndarray | None, seed: int, train: int, val: int) -> Parts:
    """So many items of each class for training and for validation, and the rest for testing."""
    order, rank, count = _shuffled_within_strata(strata, seed)
    # A class too small for that is divided in the same proportions, with as many to test as to validate.
    scale = np.minimum(count / (train + 2 * val), 1)
    part = (rank >= train * scale).astype(int) + (rank >= (train + val) * scale)
    return np.sort(order[part == 0]), np.sort(order[part == 1]), np.sort(order[part == 2])


def kfold(strata: ndarray, given: ndarray | None, seed: int, folds: int, val: float) -> Parts:
    """Seeds 0 to folds - 1 test on each stratified fold in turn; the next seeds shuffle the folds anew.

    `val` is a share of what is outside the fold.
    """
    shuffle, fold = divmod(seed, folds)
    test = _shuffled_within_strata(strata, shuffle)[0][fold::folds]
    others = strata.copy()
    others[test] = -1
    order = _stratified_order(others, seed)
    return *_cut(order, None, round(val * len(order)), 0)[:2], np.sort(test)


def time(strata: ndarray, given: ndarray | None, seed: int, val: float, test: float) -> Parts:
    """The earliest items train, and the latest test."""
    items = np.flatnonzero(strata >= 0)
    val_start, test_start = (int(max(share, 0) * len(items) + 1e-9) for share in (1 - val - test, 1 - test))
    return items[:val_start], items[val_start:test_start], items[test_start:]


def _shuffled_within_strata(strata: ndarray, seed: int) -> tuple[ndarray, ndarray, ndarray]:
    """The labelled items, class by class; each one's place within its class; and the size of its class."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(strata >= 0))
    order = order[np.argsort(strata[order], kind="stable")]
    counts = np.bincount(strata[order])
    return order, np.arange(len(order)) - (counts.cumsum() - counts)[strata[order]], counts[strata[order]]


def _stratified_order(strata: ndarray, seed: int) -> ndarray:
    """An order in which every stretch has the classes' proportions, and which starts with one of each."""
    order, rank, count = _shuffled_within_strata(strata, seed)
    return order[np.argsort(np.where(rank == 0, 0, (rank + 0.5) / count), kind="stable")]


def _cut(order: ndarray, train: int | None, val: int, test: int) -> Parts:
    start = max(len(order) - val - test, 0)
    return np.sort(order[:start][:train]), np.sort(order[start : start + val]), np.sort(order[start + val :])
