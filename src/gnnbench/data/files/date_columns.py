"""A column of dates as features: a time, and its calendar parts."""

import numpy as np

from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.feature_matrix import FeatureMatrix
from gnnbench.data.files.request import Request
from gnnbench.data.files.table import Table


def fit_dates(table: Table, column: int, request: Request, is_stated: bool) -> ColumnEncoding | None:
    """Return how to encode a column of dates, or None for any other. With `is_stated` it must hold dates."""
    return None


def read_seconds(table: Table, column: int, encoding: ColumnEncoding) -> np.ndarray:
    """Return float64 [R]: seconds since 1970, with NaN for gaps."""
    raise NotImplementedError


def encode_dates(table: Table, column: int | None, encoding: ColumnEncoding) -> FeatureMatrix:
    """Return the features of a column of dates, or gaps of that width for None."""
    raise NotImplementedError
