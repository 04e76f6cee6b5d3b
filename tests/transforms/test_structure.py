from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from gnnbench.data.dataset import Labels
from gnnbench.errors import UserError


def edges(data):
    return sorted(map(tuple, data.edge_index.T.tolist()))


@pytest.mark.parametrize("directed", [False, True])
def test_two_hop_edges_match_distances(step, dataset, directed):
    graph = nx.gnp_random_graph(20, 0.12, 0, directed)
    near = [(a, b) for a, found in nx.all_pairs_shortest_path_length(graph, 2) for b in found if a != b]
    assert edges(step("two_hop_edges")(dataset(graph))) == sorted(near)


def test_complete_graph_stays_inside_each_graph(step, dataset):
    result = step("complete_graph")(dataset(nx.path_graph(4), nx.empty_graph(3)))
    assert edges(result) == edges(dataset(nx.complete_graph(4), nx.complete_graph(3)))


@pytest.mark.parametrize("name", ["two_hop_edges", "complete_graph"])
def test_too_many_edges_are_refused(step, dataset, name):
    with pytest.raises(UserError, match=rf"20,000,000.*transform.{name}.max_edges"):
        step(name)(dataset(nx.star_graph(5000)))


def test_new_edges_have_weight_one_and_blank_features(step, dataset):
    data = dataset(
        nx.path_graph(3),
        edge_weight=np.full(4, 5, np.float32),
        edge_attr=np.full((4, 2), 3, np.float32),
        edge_unscaled=np.array([False, True]),
    )
    result = step("two_hop_edges")(data)
    assert np.array_equal(result.edge_index[:, :4], data.edge_index)
    assert result.edge_weight.tolist() == [5, 5, 5, 5, 1, 1]
    np.testing.assert_array_equal(result.edge_attr, [[3, 3]] * 4 + [[0, np.nan]] * 2)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_virtual_nodes_come_last_and_have_no_labels(step, dataset, form):
    data = replace(
        dataset(nx.empty_graph(3)),
        x=form(np.ones((3, 2), np.float32)),
        unscaled=np.array([False, True]),
        batch=np.array([1, 0, 1]),
        labels=Labels("node", "classes", np.zeros(3, np.int64), ["a"]),
    )
    result = step("virtual_node")(data)
    assert (result.num_nodes, result.num_virtual, result.batch.tolist()) == (5, 2, [1, 0, 1, 0, 1])
    assert edges(result) == [(0, 4), (1, 3), (2, 4), (3, 1), (4, 0), (4, 2)]
    np.testing.assert_array_equal(sp.csr_array(result.x).toarray()[3:], [[0, np.nan]] * 2)
    assert result.labels is data.labels
