"""Changed data keeps everything but what is being taken away."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from planted import random_pairs

from gnnbench.data.dataset import Dataset
from gnnbench.explain.changes import shuffled
from gnnbench.explain.columns import Column, Group, grouped, user_columns
from gnnbench.explain.rewiring import rewired, with_nodes_moved
from gnnbench.explain.search import strongest_members


def two_graphs(directed=False):
    """The even and the odd nodes. Each edge has a weight of its own, and node 0 has a loop."""
    pairs = random_pairs(np.random.default_rng(0), 200, 600, groups=2)
    weights = np.arange(1, pairs.shape[1] + 1, dtype=np.float32)
    if not directed:
        pairs, weights = np.hstack([pairs, pairs[::-1]]), np.tile(weights, 2)
    edge_index = np.hstack([pairs, [[0], [0]]])
    return Dataset(200, edge_index, edge_weight=np.append(weights, 0.5), directed=directed, batch=np.arange(200) % 2)


def weights_by_edge(data):
    return dict(zip(map(tuple, data.edge_index.T.tolist()), data.edge_weight.tolist(), strict=True))


def is_symmetric(edges):
    return all(edges[b, a] == weight for (a, b), weight in edges.items())


@pytest.mark.parametrize("directed", [False, True])
def test_rewiring_keeps_degrees_graphs_and_weights(directed):
    data = two_graphs(directed)
    changed = rewired(data, np.random.default_rng(0))
    edges = weights_by_edge(changed)
    assert np.array_equal(np.sort(changed.edge_index), np.sort(data.edge_index))
    assert len(edges) == data.num_edges and [a for a, b in edges if a == b] == [0]
    assert all(a % 2 == b % 2 for a, b in edges)
    assert sorted(changed.edge_weight) == sorted(data.edge_weight)
    assert directed or is_symmetric(edges)
    assert len(edges.keys() & weights_by_edge(data).keys()) < 0.15 * len(edges)


def test_edges_between_two_types_stay_between_them():
    pairs = random_pairs(np.random.default_rng(0), 100, 600)
    pairs = pairs[:, pairs.sum(axis=0) % 2 == 1]
    data = Dataset(100, np.hstack([pairs, pairs[::-1]]), node_type=np.arange(100) % 2)
    for change in (rewired, with_nodes_moved):
        assert (change(data, np.random.default_rng(0)).edge_index.sum(axis=0) % 2 == 1).all()


@pytest.mark.parametrize("edges", [[[0], [0]], [[0, 1], [1, 0]]])
def test_a_graph_with_nothing_to_swap_stays(edges):
    changed = rewired(Dataset(2, np.array(edges)), np.random.default_rng(0))
    assert sorted(changed.edge_index.T.tolist()) == np.array(edges).T.tolist()


def test_moving_nodes_deals_the_degrees_out_again():
    data = two_graphs()
    moved = with_nodes_moved(data, np.random.default_rng(0))
    before, after = (np.bincount(each.edge_index[0], minlength=200) for each in (data, moved))
    assert sorted(before[::2]) == sorted(after[::2]) and (before != after).mean() > 0.7


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_columns_features_are_shuffled_together(form):
    x = np.arange(600, dtype=np.float32).reshape(200, 3)
    x[5, 1] = np.nan
    data = replace(two_graphs(), x=form(x), x_names=["a", "b", "a"])
    changed = sp.csr_array(shuffled(data, Group(user_columns(data)[:1]), np.random.default_rng(0)).x).toarray()
    np.testing.assert_equal(changed[:, 1], x[:, 1])
    assert (changed[:, 2] == changed[:, 0] + 2).all()
    assert sorted(changed[:, 0]) == sorted(x[:, 0]) and (changed[:, 0] != x[:, 0]).mean() > 0.9


def test_both_ways_of_an_edge_get_the_same_value():
    data = two_graphs()
    changed = shuffled(data, Group(user_columns(data)), np.random.default_rng(0))
    assert is_symmetric(weights_by_edge(changed)) and (changed.edge_weight != data.edge_weight).mean() > 0.9


def test_families_are_grouped_before_other_columns():
    names = ["age", *(f"e{k}" for k in range(50)), "q1", "q2", "town"]
    columns = [Column(name, "node", "x", [k]) for k, name in enumerate(names)]
    assert len(grouped(columns, 54)) == 54
    assert [group.name for group in grouped(columns, 5)] == ["age", "e0 to e49 (50 columns)", "q1", "q2", "town"]
    assert [group.name for group in grouped(columns, 2)] == ["age to e49 (51 columns)", "q1 to town (3 columns)"]


def test_halving_finds_the_strong_among_thousands():
    strengths = np.full(4000, 1e-4)
    strengths[[123, 3000]] = 2, 1
    calls = []

    def strength_of(members):
        calls.append(members)
        return strengths[list(members)].sum()

    assert strongest_members([(range(4000), strengths.sum())], strength_of, passes=50, floor=0.02) == [123, 3000]
    assert len(calls) <= 50
