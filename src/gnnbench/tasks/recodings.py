"""Tests of whether a column is only a row number, or only the target in another form.

A feature that merely predicts the target well passes both.
"""

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Features
from gnnbench.tasks.features import dense

MIN_ROWS = 20  # among fewer, a column may follow the target by chance
MIN_UNUSUAL_ROWS = 5  # likewise if fewer rows than this differ from its commonest value
MAX_EXCEPTIONS = 0.03  # the share of rows in which a copy may be out of date, or mistyped
MIN_CONTINUOUS_VALUES = 50
MAX_ROW_NUMBER_SPAN = 10  # times the rows: a filtered table keeps the numbers that its rows had


def row_number_columns(x: Features) -> list[int]:
    """The columns of whole numbers that lie close together and never repeat, as no measurement would."""
    num_rows = x.shape[0]
    if num_rows < MIN_ROWS:
        return []
    top = dense(x[:MIN_ROWS])
    is_whole = (top == np.round(top)).all(axis=0)
    is_distinct = (np.diff(np.sort(top, axis=0), axis=0) > 0).all(axis=0)
    found = []
    for column in np.flatnonzero(is_whole & is_distinct):
        values = np.sort(dense(x[:, [column]])[:, 0])
        counts_up = (values == np.round(values)).all() and (np.diff(values) > 0).all()
        if counts_up and values[-1] - values[0] < MAX_ROW_NUMBER_SPAN * num_rows:
            found.append(int(column))
    return found


def may_recode(x: Features, y: ndarray) -> ndarray:
    """Bool [F]: a quick look at all the columns at once. The rows must be in the order of `y`."""
    steps = x[1:] - x[:-1]
    if is_classes(y):
        shuffled = x[np.random.default_rng(0).permutation(len(y))]
        changes_by_chance = _count(abs(shuffled[1:] - shuffled[:-1]) > 0)
        changes_within_classes = _count(abs(steps[y[1:] == y[:-1]]) > 0)
        has_gaps = _count(x != x) > 0
        return (4 * changes_within_classes < changes_by_chance) | has_gaps
    rises, falls = _count(steps > 0), _count(steps < 0)
    return 2 * np.minimum(rises, falls) < np.maximum(rises, falls)


def recodes(column: ndarray, y: ndarray, is_category: bool = False) -> bool:
    """Whether `y` alone settles the column's value, wherever it has one. The rows must be in the order of `y`."""
    known = ~np.isnan(column)
    column, y = column[known], y[known]
    if is_classes(y):
        shares_its_class = np.bincount(y, minlength=1)[y] > 1
        column, y = column[shares_its_class], y[shares_its_class]
    if len(y) < MIN_ROWS:
        return False
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    unusual_rows = len(y) - counts.max()
    if unusual_rows < MIN_UNUSUAL_ROWS:
        return False
    if is_classes(y):
        return _exceptions_within_classes(codes, y) <= MAX_EXCEPTIONS * unusual_rows
    if is_category:  # bands of the target: each is one stretch of the rows
        return np.count_nonzero(np.diff(codes)) == len(counts) - 1
    return _is_monotonic(codes, y)


def is_classes(y: ndarray) -> bool:
    return y.dtype.kind == "i"


def _count(marks: Features) -> ndarray:
    return np.asarray(marks.sum(axis=0))


def _exceptions_within_classes(codes: ndarray, y: ndarray) -> int:
    """The number of rows that lack the commonest code of their class."""
    table = sp.csr_array((np.ones(len(y), np.int64), (y, codes)))
    return len(y) - int(table.max(axis=1).sum())


def _is_monotonic(codes: ndarray, y: ndarray) -> bool:
    """True of another unit, a logarithm, a rank, a rounding and a threshold of `y`."""
    # A continuous target may itself be the rounded one. A target of few values must settle the column exactly.
    is_continuous = len(np.unique(y)) >= MIN_CONTINUOUS_VALUES
    for rising in (codes, -codes):
        steps = np.diff(rising[np.lexsort((rising, y))] if is_continuous else rising)
        if np.count_nonzero(steps < 0) <= MAX_EXCEPTIONS * np.count_nonzero(steps > 0):
            return True
    return False
