import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.preprocessing import normalize as oracle

from gnnbench.data.dataset import Dataset

X = np.array([[-1, 3, 0], [0, 0, 0], [1e-3, 0, 1e-3], [-2, 2, 0]], np.float32)


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_negative_values_small_sums_and_empty_rows(step, form):
    data = Dataset(4, np.zeros((2, 0), int), form(np.c_[X, [5, np.nan, 7, 8]]), unscaled=np.arange(4) == 3)
    out = sp.csr_array(step("normalize")(data).x).toarray()
    assert out[:, :3] == pytest.approx(oracle(X, "l1"))
    assert out[:, 3] == pytest.approx([5, np.nan, 7, 8], nan_ok=True)
