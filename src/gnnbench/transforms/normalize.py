"""Row normalisation."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset


def normalize(data: Dataset) -> Dataset:
    """Divide each row by the sum of its absolute values. Columns that are yet to be scaled take no part."""
    x: Any = data.x
    if x is None:
        return data
    columns = np.ones(x.shape[1], bool) if data.unscaled is None else ~data.unscaled
    totals = abs(x[:, columns]).sum(axis=1)
    totals[totals == 0] = 1
    if not sp.issparse(x):
        return replace(data, x=np.where(columns, x / totals[:, None], x))
    values = np.where(columns[x.indices], x.data / np.repeat(totals, np.diff(x.indptr)), x.data)
    return replace(data, x=sp.csr_array((values, x.indices, x.indptr), x.shape))
