import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnbench.errors import UserError
from gnnbench.transforms import cycles


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 9), st.floats(0.2, 0.8), st.integers(3, 8), st.booleans(), st.integers(0))
def test_counts_match_networkx(step, dataset, size, density, max_length, directed, seed):
    graph = nx.gnp_random_graph(size, density / (1 + directed), seed, directed)
    expected = np.zeros((size, max_length - 2))
    for cycle in nx.simple_cycles(graph.to_undirected(), max_length):
        expected[cycle, len(cycle) - 3] += 1
    assert np.array_equal(step("cycle_counts", max_length=max_length)(dataset(graph)).x, expected)


def test_a_triangle_is_told_from_a_square(step, dataset):
    result = step("cycle_counts", max_length=4)(dataset(nx.cycle_graph(3), nx.cycle_graph(4)))
    assert result.x.tolist() == [[1, 0]] * 3 + [[0, 1]] * 4


def test_a_hub_costs_little(step, dataset):
    result = step("cycle_counts", max_work=100_000)(dataset(nx.wheel_graph(2001)))
    assert result.x[0].tolist() == [2000] * 4


def test_a_refusal_names_a_length_that_fits(step, dataset):
    data = dataset(nx.complete_graph(30))
    with pytest.raises(UserError, match=r"limit is 500,000.*max_length=5"):
        step("cycle_counts", max_length=9, max_work=500_000)(data)
    assert step("cycle_counts", max_length=5, max_work=500_000)(data).x[0, 2] == 29 * 28 * 27 * 26 / 2


def test_the_search_stops_when_the_forecast_was_wrong(step, dataset, monkeypatch):
    monkeypatch.setattr(cycles, "_forecast_work", lambda *_: np.zeros(1))
    with pytest.raises(UserError, match="stopped"):
        step("cycle_counts", max_length=20, max_work=1000)(dataset(nx.complete_graph(30)))
