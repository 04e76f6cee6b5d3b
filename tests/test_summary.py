from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.summary import describe
from gnnbench.transforms.settings import VirtualNodeSettings
from gnnbench.transforms.structure import virtual_node

pytestmark = pytest.mark.filterwarnings("error")

# The path 0-1-2-3 with its first edge twice, and node 4 with only a self-loop.
DATA = Dataset(5, np.array([[0, 1, 1, 2, 2, 3, 0, 1, 4], [1, 0, 2, 1, 3, 2, 1, 0, 4]]))
CLASSES = Labels("node", "classes", np.array([0, 0, 1, -1, 0]), ["a", "b"])


def rows(data=DATA, **fields):
    return dict(describe(replace(data, **fields), {}))


def test_worked_example():
    assert describe(replace(DATA, labels=CLASSES), {"train": 2, "test": 1000}) == [
        ("Nodes", "5"),
        ("Edges", "3 undirected, plus 1 self-loop and 1 repeat"),
        ("Degree", "min 0, median 1, mean 1.2, max 2"),
        ("Components", "2; nodes in the largest: 4 (80.0%)"),
        ("Isolated nodes", "1 (20.0%)"),
        ("Node features", "none"),
        ("Labelled nodes", "4 (80.0%)"),
        ("Classes", "2"),
        ("  a", "3 (75.0%)"),
        ("  b", "1 (25.0%)"),
        ("Homophily", "50.0% of edges stay within a class (62.5% by chance)"),
        ("Split", "train 2, test 1,000"),
    ]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 20), st.integers(0))
def test_directed_counts_match_networkx(size, seed):
    graph = nx.gnp_random_graph(size, 0.08, seed, directed=True)
    found = rows(Dataset(size, np.array(graph.edges, np.int64).reshape(-1, 2).T, directed=True))
    assert found["Edges"] == f"{graph.number_of_edges()} directed"
    assert int(found["Components"].split()[0]) == nx.number_weakly_connected_components(graph)
    assert int(found["Isolated nodes"].split()[0]) == nx.number_of_isolates(graph)
    assert found["In-degree"].endswith(f"max {max(degree for _, degree in graph.in_degree)}")


def test_values_with_gaps():
    y = np.array([[1, np.nan], [1, np.nan], [np.nan, np.nan], [4, np.nan], [4, np.nan]], np.float32)
    assert rows(labels=Labels("node", "values", y, ["price", "empty"]))["  empty"] == "no values"
    found = rows(labels=Labels("node", "values", np.array([[0.0], [1], [0], [1], [8]]), ["price"]))
    assert found["  price"] == "min 0, median 1, mean 2, max 8"
    assert found["Homophily"].startswith("-1.00")


def test_graph_labels_edge_labels_and_series():
    flags = Labels("graph", "labels", np.array([[1], [np.nan]], np.float32), ["toxic"])
    found = rows(labels=flags, batch=np.array([1, 1, 1, 1, 0]))
    assert (found["Graphs"], found["  toxic"]) == ("2", "yes: 1 (100.0%)")
    kinds = Labels("edge", "classes", np.array([1, -1]), ["a", "b"], pairs=DATA.edge_index[:, 1:3])
    assert rows(labels=kinds)["Labelled edges"] == "1 (50.0%)"
    assert rows(series=np.array([[1, 2, 3, 4, np.nan]] * 2))["Series"] == "2 steps; gaps: 2 (20.0%)"


def test_virtual_nodes_do_not_count_for_homophily():
    data = replace(DATA, labels=CLASSES)
    assert rows(virtual_node(data, settings=VirtualNodeSettings()))["Homophily"] == rows(data)["Homophily"]


def test_many_classes_and_no_edges():
    labels = Labels("node", "classes", np.array([99, 99, 3]), [str(i) for i in range(100)])
    found = rows(Dataset(3, np.zeros((2, 0), np.int64), labels=labels))
    assert found["  99"] == "2 (66.7%)"
    assert found["Homophily"].startswith("not defined")
    assert len(found) < 25
