"""Row normalisation."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.transforms.settings import NormalizeSettings


def normalize(data: Dataset, *, settings: NormalizeSettings) -> Dataset:
    """Divide each row by the sum of its absolute values. Columns that are yet to be standardised take no part."""
    x = data.x
    if x is None:
        return data
    takes_part = np.ones(x.shape[1], bool) if data.unscaled is None else ~data.unscaled
    row_sums = abs(x[:, takes_part]).sum(axis=1)
    row_sums[row_sums == 0] = 1
    if isinstance(x, np.ndarray):
        return replace(data, x=np.where(takes_part, x / row_sums[:, None], x))
    divided = x.data / np.repeat(row_sums, np.diff(x.indptr))
    values = np.where(takes_part[x.indices], divided, x.data)
    return replace(data, x=sp.csr_array((values, x.indices, x.indptr), x.shape))
