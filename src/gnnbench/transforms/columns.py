"""Adding feature columns to a data set."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset, Features


def append_columns(data: Dataset, columns: Features, *, unscaled: bool) -> Dataset:
    """Put `columns` [N, K] after the features. The result is sparse if either part is."""
    x = columns.astype(np.float32)
    if data.x is not None and (sp.issparse(data.x) or sp.issparse(x)):
        x = sp.hstack([sp.csr_array(data.x), sp.csr_array(x)], format="csr")
    elif data.x is not None:
        x = np.hstack([data.x, x])
    if data.unscaled is None and not unscaled:
        return replace(data, x=x)
    old = np.zeros(x.shape[1] - columns.shape[1], bool) if data.unscaled is None else data.unscaled
    return replace(data, x=x, unscaled=np.concatenate([old, np.full(columns.shape[1], unscaled)]))


def one_hot_rows(positions: np.ndarray, width: int) -> sp.csr_array:
    """Sparse [N, width], with a one in each row."""
    count = len(positions)
    return sp.csr_array((np.ones(count, np.float32), positions, np.arange(count + 1)), shape=(count, width))


def blank_row(width: int, unscaled: np.ndarray | None) -> np.ndarray:
    """Features [1, width] for a node or an edge that a transform adds.

    Zero may be far out of range in a column that has its own units, so those get a gap.
    """
    row = np.zeros((1, width), np.float32)
    if unscaled is not None:
        row[0, unscaled] = np.nan
    return row
