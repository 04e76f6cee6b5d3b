import logging
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency
from gnnbench.transforms.sampled_paths import estimate_centralities

ORACLES = {
    "betweenness": nx.betweenness_centrality,
    "closeness": nx.closeness_centrality,
    "pagerank": lambda graph: nx.pagerank(graph, tol=1e-10, max_iter=1000),
    "eigenvector_centrality": lambda graph: nx.eigenvector_centrality(graph, tol=1e-8, max_iter=100_000),
    "clustering": lambda graph: nx.clustering(graph.to_undirected()),
}


def expected(name, graph):
    values = ORACLES[name](graph)
    return np.array([values[node] for node in graph])


@pytest.mark.parametrize("name", ORACLES)
@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(sizes=st.lists(st.integers(1, 9), min_size=1, max_size=3), directed=st.booleans(), seed=st.integers(0))
def test_each_graph_of_a_shuffled_untidy_set_matches_networkx(step, dataset, name, sizes, directed, seed):
    graphs = [nx.gnp_random_graph(size, 0.35, seed + i, directed) for i, size in enumerate(sizes)]
    data = dataset(*graphs)
    label = np.random.default_rng(seed).permutation(data.num_nodes)
    edges = label[np.hstack([data.edge_index, data.edge_index, [[0], [0]]])]
    batch = None if data.batch is None else data.batch[np.argsort(label)]
    result = step(name)(replace(data, edge_index=edges, batch=batch))
    assert result.x[label, 0] == pytest.approx(np.concatenate([expected(name, g) for g in graphs]), abs=1e-4)
    assert result.unscaled.tolist() == [True]


@pytest.mark.parametrize("directed", [False, True])
def test_sampling_every_source_is_exact(dataset, directed):
    graph = nx.gnp_random_graph(40, 0.06, 1, directed)
    for name, values in estimate_centralities(adjacency(dataset(graph)), np.arange(40)).items():
        assert values == pytest.approx(expected(name, graph))


@pytest.mark.parametrize("name", ["betweenness", "closeness", "eigenvector_centrality"])
def test_estimates_are_close_repeatable_and_announced_even_from_the_cache(step, dataset, name, caplog, tmp_path):
    graph = nx.barabasi_albert_graph(200, 2, seed=0)
    data, transform = dataset(graph), step(name, max_work=80_000)
    with caplog.at_level(logging.INFO):
        results = [transform(data, cache_dir=folder).x[:, 0] for folder in (None, tmp_path, tmp_path)]
    assert caplog.text.count(f"{name} is estimated") == 3
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])
    exact = expected(name, graph)
    assert np.linalg.norm(results[0] - exact) < 0.15 * np.linalg.norm(exact)


def test_more_shortest_paths_than_a_float_holds(step, dataset):
    diamonds = nx.empty_graph(3301, nx.DiGraph)
    for top in range(0, 3300, 3):
        diamonds.add_edges_from([(top, top + 1), (top, top + 2), (top + 1, top + 3), (top + 2, top + 3)])
    values = step("betweenness")(dataset(diamonds)).x[:, 0]
    assert values[1650] == pytest.approx(1650 * 1650 / (3300 * 3299))


def test_too_few_sources_are_refused_with_the_limit(step, dataset):
    with pytest.raises(UserError, match=r"limit is 500\b.*transform.closeness.max_work"):
        step("closeness", max_work=500)(dataset(nx.path_graph(100)))
