"""Ways to divide items (nodes, edges, graphs or time steps) into training, validation and test sets.

Each takes the items' `strata` [M] (a class, or -1 for no label), the splits that came with the data,
and the run's seed. It returns the positions of the three sets.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.errors import UserError
from gnnbench.tasks.settings import (
    KFoldSettings,
    PerClassSettings,
    RandomSettings,
    SharesSettings,
    SplitSettings,
    TimeSettings,
)

Parts = tuple[ndarray, ndarray, ndarray]

ROUNDING = 1e-9  # shares such as 0.1 and 0.2 do not add up exactly


class _Shuffled(NamedTuple):
    """The labelled items, class by class, in a random order within each class."""

    items: ndarray
    place_in_class: ndarray
    class_size: ndarray


def public(strata: ndarray, given: ndarray | None, seed: int, settings: SplitSettings) -> Parts:
    """The data's own split. Where it has several, the seeds take them in turn."""
    if given is None:
        raise UserError("This data has no split of its own for this task. Use split=random or split=kfold.")
    part_of_item = np.where(strata >= 0, given[seed % len(given)], -1)
    train, val, test = (np.flatnonzero(part_of_item == part) for part in range(3))
    return train, val, test


def random(strata: ndarray, given: ndarray | None, seed: int, settings: RandomSettings) -> Parts:
    """Stratified shares. With no `train` share, training takes the rest."""
    val, test = checked_shares(settings)
    return stratified(strata, seed, val, test, settings.train)


def auto(strata: ndarray, given: ndarray | None, seed: int, settings: RandomSettings) -> Parts:
    """The data's own split if it has one, and a random one otherwise."""
    split = random if given is None else public
    return split(strata, given, seed, settings)


def per_class(strata: ndarray, given: ndarray | None, seed: int, settings: PerClassSettings) -> Parts:
    """So many items of each class for training and for validation, and the rest for testing."""
    items, place, class_size = _shuffle(strata, seed)
    # A class too small for that is divided in the same proportions, with as many to test as to validate.
    scale = np.minimum(class_size / (settings.train + 2 * settings.val), 1)
    is_train = place < settings.train * scale
    is_test = place >= (settings.train + settings.val) * scale
    return np.sort(items[is_train]), np.sort(items[~is_train & ~is_test]), np.sort(items[is_test])


def kfold(strata: ndarray, given: ndarray | None, seed: int, settings: KFoldSettings) -> Parts:
    """Seeds 0 to folds - 1 test on each stratified fold in turn. The next seeds shuffle the folds anew."""
    repetition, fold = divmod(seed, settings.folds)
    test = _shuffle(strata, repetition).items[fold :: settings.folds]
    outside_fold = strata.copy()
    outside_fold[test] = -1
    train, val, _ = stratified(outside_fold, seed, val=settings.val, test=0)
    return train, val, np.sort(test)


def time(strata: ndarray, given: ndarray | None, seed: int, settings: TimeSettings) -> Parts:
    """The earliest items train, and the latest test."""
    val, test = _shares(settings)
    items = np.flatnonzero(strata >= 0)
    val_start = int(max(1 - val - test, 0) * len(items) + ROUNDING)
    test_start = int(max(1 - test, 0) * len(items) + ROUNDING)
    return items[:val_start], items[val_start:test_start], items[test_start:]


def stratified(strata: ndarray, seed: int, val: float, test: float, train: float | None = None) -> Parts:
    """Random shares of the labelled items, each with the classes in their true proportions."""
    items, place, class_size = _shuffle(strata, seed)
    # Spread each class evenly over one order, and start it with one item of each, so that training sees them all.
    position = np.where(place == 0, 0, (place + 0.5) / class_size)
    order = items[np.argsort(position, kind="stable")]

    num_val = round(val * len(order))
    num_test = round(test * len(order))
    val_start = max(len(order) - num_val - num_test, 0)
    test_start = val_start + num_val
    train_end = val_start if train is None else min(round(train * len(order)), val_start)
    return np.sort(order[:train_end]), np.sort(order[val_start:test_start]), np.sort(order[test_start:])


def checked_shares(settings: RandomSettings) -> tuple[float, float]:
    """The shares for validation and testing, which must leave room for the one for training."""
    val, test = _shares(settings)
    if val + test + (settings.train or 0) > 1 + ROUNDING:
        raise UserError(f"split.train={settings.train}, split.val={val} and split.test={test} add up to more than 1.")
    return val, test


def _shares(settings: SharesSettings) -> tuple[float, float]:
    assert settings.val is not None and settings.test is not None, "a job's config fills in the task's shares"
    return settings.val, settings.test


def _shuffle(strata: ndarray, seed: int) -> _Shuffled:
    items = np.random.default_rng(seed).permutation(np.flatnonzero(strata >= 0))
    items = items[np.argsort(strata[items], kind="stable")]
    classes = strata[items]
    sizes = np.bincount(classes)
    class_starts = sizes.cumsum() - sizes
    return _Shuffled(items, np.arange(len(items)) - class_starts[classes], sizes[classes])
