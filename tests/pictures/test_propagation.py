from dataclasses import replace

import numpy as np
import pytest

from gnnbench.data.dataset import Dataset
from gnnbench.pictures.propagation import is_tiny, propagate

X = np.array([[-1.3, 2.2], [0.6, -1.1], [2.0, 1.4], [5.1, 1.2]])
FOUR = Dataset(4, np.array([[0, 1, 1, 2, 2, 2, 3, 3], [2, 2, 3, 3, 0, 1, 1, 2]]))


def test_worked_values():
    summed = propagate(FOUR, X, self_loops=False, normalisation=None)
    assert summed == pytest.approx(np.array([[2.0, 1.4], [7.1, 2.6], [4.4, 2.3], [2.6, 0.3]]))
    third = [0, 1 / 3, 1 / 3, 1 / 3]
    row = propagate(FOUR, np.eye(4), self_loops=True, normalisation="row")
    assert row == pytest.approx(np.array([[0.5, 0, 0.5, 0], third, [0.25] * 4, third]))
    odd = [0, 0.333333, 0.288675, 0.333333]
    expected = np.array([[0.5, 0, 0.353553, 0], odd, [0.353553, 0.288675, 0.25, 0.288675], odd])
    symmetric = propagate(FOUR, np.eye(4), self_loops=True, normalisation="symmetric")
    assert symmetric == pytest.approx(expected, abs=1e-6)


def test_messages_follow_directions_and_weights_and_gaps_stay_local():
    chain = Dataset(3, np.array([[0, 1], [1, 2]]), edge_weight=np.array([2, 3], np.float32), directed=True)
    x = np.array([[1], [10], [np.nan]])
    assert propagate(chain, x, self_loops=False, normalisation=None).tolist() == [[0], [2], [30]]
    assert propagate(chain, x, self_loops=False, normalisation="row").tolist() == [[0], [1], [10]]


def test_only_one_small_graph_is_tiny():
    assert is_tiny(FOUR)
    assert not is_tiny(replace(FOUR, num_nodes=17))
    assert not is_tiny(replace(FOUR, num_nodes=5, batch=np.array([0, 0, 0, 0, 1])))
