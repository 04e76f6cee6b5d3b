"""The names of a matrix's columns, and summaries of them that are quick on any amount of data."""

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Features

SAMPLE_CELLS = 2**20
MIN_SAMPLE_ROWS = 500
MAX_SAMPLE_ROWS = 30_000


def column_name(names: list[str] | None, array_name: str, column: int) -> str:
    return names[column] if names else f"{array_name}_{column}"


def sample(x: Features, rows: ndarray, columns: ndarray) -> ndarray:
    """Return the `columns` of some of the `rows`, always the same ones, as dense doubles."""
    size = int(np.clip(SAMPLE_CELLS // len(columns), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
    if len(rows) > size:
        rows = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    values = x[np.ix_(rows, columns)] if isinstance(x, ndarray) else x[rows][:, columns].toarray()
    return values.astype(np.float64)


def quantiles(values: ndarray, *shares: float) -> ndarray:
    """Return [shares, columns], ignoring NaN. NumPy's `nanquantile` is slow on many columns, as it loops over them."""
    in_order = np.sort(values, axis=0)  # NaN comes last
    last_row = (count_known(values) - 1).clip(min=0)
    rows = np.rint(np.outer(shares, last_row)).astype(np.int64)
    return np.take_along_axis(in_order, rows, axis=0)


def count_known(values: ndarray) -> ndarray:
    return np.count_nonzero(~np.isnan(values), axis=0)


def without_zeros(values: ndarray) -> ndarray:
    """Turn zeros into gaps. In counts and amounts they are often most of a column, and say nothing of its scale."""
    return np.where(values == 0, np.nan, values)
