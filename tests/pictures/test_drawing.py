from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from matplotlib.figure import Figure
from matplotlib.text import Text

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.pictures.colours import by_class
from gnnbench.pictures.confusion import draw_confusion
from gnnbench.pictures.graph import draw_graph
from gnnbench.pictures.layout import node_positions
from gnnbench.pictures.propagation import draw_propagation
from gnnbench.transforms.settings import VirtualNodeSettings
from gnnbench.transforms.structure import virtual_node

pytestmark = pytest.mark.filterwarnings("error")

NAMES = [r"$\oops{$", "東京 हिन्दी", "long\n" * 100, "_first"]
DATA = Dataset(4, np.array([[0, 1, 1, 2], [1, 0, 2, 1]]), node_ids=np.array(NAMES))
CLASSES = Labels("node", "classes", np.array([0, 1, 3, -1]), NAMES)


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    """Draw a picture, and give the texts that were in it."""
    texts, save = [], Figure.savefig

    def spy(figure, path):
        save(figure, path, dpi=40)
        texts.extend(text.get_text() for text in figure.findobj(Text))

    def draw(function, *arguments):
        function(*arguments, tmp_path / "picture.png")
        assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
        return texts

    monkeypatch.setattr(Figure, "savefig", spy)
    return draw


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (replace(DATA, labels=CLASSES, node_ids=None), "_first"),
        (virtual_node(replace(DATA, labels=CLASSES), settings=VirtualNodeSettings()), "4 nodes"),
        (
            replace(DATA, directed=True, labels=replace(CLASSES, level="edge", pairs=DATA.edge_index)),
            "no label",
        ),
        (replace(DATA, labels=Labels("node", "labels", np.array([[0], [1], [np.nan], [1]]), ["a"])), "yes"),
        (replace(DATA, series=np.array([[1, 2, 3, np.nan]])), "Mean of the series"),
        (Dataset(1, np.zeros((2, 0), np.int64)), "1 node"),
        (
            replace(DATA, batch=np.array([1, 1, 1, 0]), labels=Labels("graph", "values", np.eye(2), NAMES[:2])),
            "Graph 1: 3 nodes",
        ),
    ],
)
def test_every_kind_of_data_set_is_drawn(drawn, data, text):
    assert text in drawn(draw_graph, data)


@pytest.mark.parametrize("build", [nx.star_graph, nx.empty_graph])
def test_a_large_graph_is_cut_to_a_neighbourhood(drawn, build):
    graph = build(4000)
    edges = np.array(graph.to_directed().edges, np.int64).reshape(-1, 2).T
    assert f"A neighbourhood: 600 of {len(graph):,} nodes" in drawn(draw_graph, Dataset(len(graph), edges))


@pytest.mark.parametrize("size", [4, 30, 150])
def test_the_layout_is_repeatable_and_keeps_nodes_apart(size):
    matrix = nx.to_scipy_sparse_array(nx.disjoint_union(nx.star_graph(size), nx.complete_graph(3)))
    positions = node_positions(matrix)
    assert np.array_equal(positions, node_positions(matrix))
    assert len(np.unique(positions.round(2), axis=0)) == len(positions)


def test_rare_classes_share_a_colour():
    colours = by_class(np.array([*range(40), 39, 39]), [str(i) for i in range(40)], "")
    assert [name for name, _ in colours.legend][-2:] == ["39", "other classes"]


def test_propagation_shows_sparse_features_before_and_after(drawn):
    x = sp.csr_array(np.tile(np.array([[1.25], [2], [7], [np.nan]], np.float32), 9))
    texts = drawn(draw_propagation, replace(DATA, x=x))
    assert {"1.25", "8.25", "gap", "Before: X\n(first 4 of 9 columns)"} <= set(texts)


def test_confusion_with_an_empty_class(drawn):
    counts = np.array([[5, 1, 0, 0], [0, 1200, 0, 0], [0, 0, 0, 0], [0, 0, 2, 3]])
    assert {"1,208 of 1,211 right (99.8%)", "1,200", NAMES[0]} <= set(drawn(draw_confusion, counts, NAMES))


def test_confusion_of_many_classes(drawn):
    assert len(drawn(draw_confusion, np.eye(300, dtype=int), [str(i) for i in range(300)])) < 100
