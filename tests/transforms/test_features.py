from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError


def test_only_raw_values_are_flagged(step, dataset):
    data = step("constant")(dataset(nx.path_graph(3), x=np.full((3, 1), 7, np.float32)))
    data = step("degree", one_hot=True, max_degree=1)(step("degree")(data))
    assert data.x.tolist() == [[7, 1, 1, 0, 1], [7, 1, 2, 0, 1], [7, 1, 1, 0, 1]]
    assert data.unscaled.tolist() == [False, False, True, False, False]


def test_directed_degrees_are_in_then_out_without_loops_or_repeats(step):
    data = Dataset(3, np.array([[0, 0, 0, 2], [1, 1, 2, 2]]), directed=True)
    assert step("degree")(data).x.tolist() == [[0, 2], [1, 0], [1, 0]]
    assert step("degree", one_hot=True)(data).x.shape == (3, 130)


def test_degree_centrality_uses_each_graphs_size(step, dataset):
    graphs = [nx.star_graph(4), nx.path_graph(3)]
    expected = [value for graph in graphs for value in nx.degree_centrality(graph).values()]
    assert step("degree_centrality")(dataset(*graphs)).x[:, 0] == pytest.approx(expected)


def test_one_hot_ids_are_sparse_and_start_again_in_each_graph(step, dataset):
    data = replace(dataset(nx.empty_graph(5)), batch=np.array([1, 0, 1, 1, 0]))
    assert np.array_equal(step("one_hot_id", width=None)(data).x.toarray(), np.eye(3)[[0, 0, 1, 2, 1]])
    assert step("one_hot_id", width=8)(data).x.shape == (5, 8)
    with pytest.raises(UserError, match="at least 3"):
        step("one_hot_id", width=2)(data)


def test_standardize_flags_every_column_unless_that_is_too_dense(step, dataset):
    data = dataset(nx.path_graph(3), x=sp.eye_array(3, format="csr", dtype=np.float32))
    assert step("standardize")(data).unscaled.all()
    with pytest.raises(UserError, match="limit is 8"):
        step("standardize", max_values=8)(data)
    with pytest.raises(UserError, match="has none"):
        step("standardize")(replace(data, x=None))
