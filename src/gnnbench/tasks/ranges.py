"""Where the values of each numeric feature lie. A run stores this, so that `predict` can compare new data with it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features
from gnnbench.sizes import row_blocks
from gnnbench.tasks.columns import count_known, quantiles, sample, without_zeros
from gnnbench.tasks.features import dense
from gnnbench.tree import Tree

# A larger dense matrix is summarised only in its unscaled columns, as a sparse one always is.
MAX_COLUMNS = 1024
MAX_CELLS = 2**26


class Ranges(NamedTuple):
    """A value for each column, or NaN where it has none. `least` and `most` are exact, and the rest from a sample."""

    least: ndarray
    most: ndarray
    gaps: ndarray  # their share of the rows
    num_values: ndarray  # that are not zero; the fields below are about those alone
    low: ndarray  # the 5th percentile
    median: ndarray
    high: ndarray  # the 95th percentile
    size: ndarray  # the median of the absolute values


class FeatureArray(NamedTuple):
    name: str
    values: Features
    unscaled: ndarray | None
    column_names: list[str] | None


def feature_arrays(data: Dataset) -> Iterator[FeatureArray]:
    if data.x is not None:
        yield FeatureArray("x", data.x, data.unscaled, data.x_names)
    if data.edge_attr is not None:
        yield FeatureArray("edge_attr", data.edge_attr, data.edge_unscaled, data.edge_attr_names)
    if data.edge_weight is not None:
        name = data.encoding.get("weight") or "edge_weight"
        yield FeatureArray("edge_weight", data.edge_weight[:, None], None, [name])


def stored_ranges(data: Dataset) -> Tree:
    """As JSON, by array: its `width`, the `columns` that are summarised, and their `ranges`."""
    stored = {}
    for array in feature_arrays(data):
        num_rows, width = array.values.shape
        columns = _numeric_columns(array)
        if num_rows and len(columns):
            ranges = ranges_of(array.values, columns)._asdict()
            lists = {name: _as_json(values) for name, values in ranges.items()}
            stored[array.name] = {"width": width, "columns": columns.tolist(), "ranges": lists}
    return stored


def _as_json(values: ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def read_ranges(of_array: Tree) -> Ranges:
    return Ranges(**{name: np.array(row, np.float64) for name, row in of_array["ranges"].items()})


def ranges_of(x: Features, columns: ndarray) -> Ranges:
    num_rows, width = x.shape
    least = np.full(len(columns), np.nan)
    most = np.full(len(columns), np.nan)
    for rows in row_blocks(num_rows, len(columns)):
        block = dense(x[rows] if len(columns) == width else x[rows][:, columns])
        least = np.fmin(least, np.fmin.reduce(block))
        most = np.fmax(most, np.fmax.reduce(block))

    values = sample(x, np.arange(num_rows), columns)
    not_zero = without_zeros(values)
    low, median, high = quantiles(not_zero, 0.05, 0.5, 0.95)
    [size] = quantiles(abs(not_zero), 0.5)
    return Ranges(least, most, np.isnan(values).mean(axis=0), count_known(not_zero), low, median, high, size)


def _numeric_columns(array: FeatureArray) -> ndarray:
    num_rows, width = array.values.shape
    if isinstance(array.values, ndarray) and width <= MAX_COLUMNS and num_rows * width <= MAX_CELLS:
        return np.arange(width)
    return np.zeros(0, np.int64) if array.unscaled is None else np.flatnonzero(array.unscaled)
