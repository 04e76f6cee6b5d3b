from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from kit import CPU, dataset, graphs
from scipy.stats import chisquare

from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import Sampler, neighbourhood
from gnnbench.graph.operators import neighbours


@given(graphs, st.integers(0, 4))
def test_nodes_come_in_order_of_distance(data, hops):
    targets = np.arange(data.num_nodes)[::9]
    block, sizes = neighbourhood(Graph(data, CPU), targets, hops)
    oracle = nx.DiGraph(data.edge_index[::-1].T.tolist())
    oracle.add_nodes_from(range(data.num_nodes))
    for distance, size in enumerate(sizes):
        within = nx.multi_source_dijkstra_path_length(oracle, targets.tolist(), cutoff=distance)
        assert sorted(block.nodes[:size]) == sorted(within)
    expanded = np.isin(data.edge_index[1], block.nodes[: sizes[-2] if hops else 0])
    assert sorted(block.nodes[block.edge_index].reshape(2, -1).T.tolist()) == sorted(
        data.edge_index.T[expanded].tolist()
    )


def star(leaves):
    return Graph(dataset([(leaf, 0) for leaf in range(1, leaves + 1)], np.zeros((leaves + 1, 1))), CPU)


def draw(graph, fanout, replace, rng):
    block, _ = neighbourhood(graph, np.array([0]), 1, Sampler([fanout], replace, rng))
    return tuple(sorted(block.nodes[block.source].tolist()))


def test_every_subset_of_the_neighbours_is_as_likely():
    graph, rng = star(6), np.random.default_rng(0)
    counts = Counter(draw(graph, 3, False, rng) for _ in range(4000))
    assert set(counts) == set(combinations(range(1, 7), 3)) and chisquare(list(counts.values())).pvalue > 0.01


def test_a_node_with_few_neighbours_keeps_them_all():
    rng = np.random.default_rng(0)
    assert draw(star(3), 5, False, rng) == (1, 2, 3) and draw(star(0), 5, True, rng) == ()
    filled = [draw(star(3), 5, True, rng) for _ in range(20)]
    assert all(len(drawn) == 5 and set(drawn) == {1, 2, 3} for drawn in filled) and len(set(filled)) > 2


def test_a_sample_stands_for_all_the_neighbours():
    block, _ = neighbourhood(star(12), np.array([0]), 1, Sampler([3], False, np.random.default_rng(0)))
    assert [block.matrix(neighbours, aggr).values.sum().item() for aggr in ("mean", "sum")] == [1, 12]
