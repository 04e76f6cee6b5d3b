"""Adding feature columns to a data set."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset, Features


def append_columns(data: Dataset, columns: Features, *, unscaled: bool) -> Dataset:
    """Put `columns` [N, K] after the features, and mark them for standardising if they are `unscaled`."""
    x = _side_by_side(data.x, columns.astype(np.float32))
    if data.unscaled is None and not unscaled:
        return replace(data, x=x)
    num_added = columns.shape[1]
    old_marks = np.zeros(x.shape[1] - num_added, bool) if data.unscaled is None else data.unscaled
    new_marks = np.full(num_added, unscaled)
    return replace(data, x=x, unscaled=np.concatenate([old_marks, new_marks]))


def _side_by_side(left: Features | None, right: Features) -> Features:
    """Join two sets of columns. The result is sparse if either of them is."""
    if left is None:
        return right
    if sp.issparse(left) or sp.issparse(right):
        return sp.hstack([sp.csr_array(left), sp.csr_array(right)], format="csr")
    return np.hstack([left, right])


def one_hot_rows(positions: np.ndarray, width: int) -> sp.csr_array:
    """Return a sparse matrix [N, width] in which row i has a one in column `positions[i]`."""
    num_rows = len(positions)
    ones = np.ones(num_rows, np.float32)
    return sp.csr_array((ones, positions, np.arange(num_rows + 1)), shape=(num_rows, width))
