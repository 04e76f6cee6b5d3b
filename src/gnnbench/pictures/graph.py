"""A picture of a data set: its graph, a neighbourhood of a large one, or a few graphs of a set."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from scipy.sparse.csgraph import breadth_first_order, connected_components

from gnnbench.data.dataset import Dataset
from gnnbench.pictures.canvas import canvas, shorten
from gnnbench.pictures.colours import GREY, PALE, Colours, by_labels, by_value
from gnnbench.pictures.layout import layout
from gnnbench.pictures.network import draw_network
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes

MAX_NODES = 3_500  # of a graph that is drawn whole
MAX_EDGES = 20_000
NEIGHBOURHOOD = 600  # nodes
MAX_NAMED = 40  # nodes
MAX_GRAPHS = 12
COLUMNS = 4


def draw_graph(data: Dataset, path: Path) -> None:
    """Colour by the labels, or else by the mean of the series or by degree. Leave out virtual nodes."""
    real = data.num_nodes - data.num_virtual
    matrix = adjacency(data)[:real, :real]
    symmetric = matrix + matrix.T if data.directed else matrix
    graph_of = graph_of_nodes(data)[:real]
    graphs = _choose_graphs(data, graph_of)
    members = [np.flatnonzero(graph_of == graph) for graph in graphs]
    limit = MAX_NODES if len(graphs) == 1 else NEIGHBOURHOOD
    panels = [nodes[_choose_nodes(symmetric[nodes][:, nodes], limit)] for nodes in members]
    shown = np.concatenate(panels)

    node_colours = np.tile(GREY, (real, 1))
    if data.labels is not None and data.labels.pairs is not None:
        inside = np.flatnonzero(np.isin(data.labels.pairs, shown).all(axis=0))[:MAX_EDGES]
        colours = by_labels(data.labels, inside)
        labelled = (data.labels.pairs[:, inside], colours.rgba)
    else:
        colours, labelled = _node_colours(data, shown, symmetric), None
        node_colours[shown] = colours.rgba

    columns = min(len(graphs), COLUMNS)
    rows = -(-len(graphs) // columns)
    side = 3 if len(graphs) > 1 else 6 if len(shown) <= MAX_NAMED else 9
    with canvas(path, side * columns + 1.5, side * rows + 0.4) as figure:
        for place, (graph, nodes) in enumerate(zip(graphs, panels, strict=True)):
            axes = figure.add_subplot(rows, columns, place + 1)
            positions = layout(symmetric[nodes][:, nodes])
            edges, edge_colours = _edges(matrix, nodes, data.directed, labelled)
            diameter = min(22 * side / np.sqrt(len(nodes)), 7 + side)
            draw_network(
                axes,
                positions,
                edges,
                directed=data.directed,
                diameter=diameter,
                node_colours=node_colours[nodes],
                edge_colours=edge_colours,
            )
            axes.set_title(_title(data, graph, len(nodes), len(members[place])), fontsize=10)
            if len(graphs) == 1 and len(nodes) <= MAX_NAMED:
                _name_nodes(axes, positions, nodes if data.node_ids is None else data.node_ids[nodes])
        if len(graphs) > 1:
            figure.suptitle(f"{len(graphs)} of {data.num_graphs:,} graphs")
        colours.add_key(figure)


def _choose_graphs(data: Dataset, graph_of: np.ndarray) -> np.ndarray:
    """A seeded few, taken from each class in turn if the graphs have classes."""
    graphs = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(graph_of)))
    if data.labels is None or (data.labels.level, data.labels.kind) != ("graph", "classes"):
        return np.sort(graphs[:MAX_GRAPHS])
    graphs = graphs[np.argsort(data.labels.y[graphs], kind="stable")]
    classes = data.labels.y[graphs]
    turn = np.arange(len(graphs)) - np.searchsorted(classes, classes)
    return graphs[np.sort(np.argsort(turn, kind="stable")[:MAX_GRAPHS])]


def _choose_nodes(matrix: sp.csr_array, limit: int) -> np.ndarray:
    """All nodes of a small graph; else those nearest to an ordinary node of the largest component."""
    size = matrix.shape[0]
    if size <= limit and matrix.nnz <= 2 * MAX_EDGES:
        return np.arange(size)
    _, component = connected_components(matrix, directed=False)
    by_size = np.lexsort((component, -np.bincount(component)[component]))
    largest = by_size[component[by_size] == component[by_size[0]]]
    centre = largest[np.argsort(np.diff(matrix.indptr)[largest], kind="stable")[len(largest) // 2]]
    nearest = breadth_first_order(matrix, centre, return_predecessors=False)
    nodes = np.concatenate([nearest, by_size[len(largest) : NEIGHBOURHOOD]])[:NEIGHBOURHOOD]
    edges_so_far = np.cumsum(sp.tril(matrix[nodes][:, nodes]).sum(axis=1))
    return nodes[edges_so_far <= MAX_EDGES / 4]


def _node_colours(data: Dataset, nodes: np.ndarray, matrix: sp.csr_array) -> Colours:
    if data.labels is not None:
        return by_labels(data.labels, nodes if data.labels.level == "node" else graph_of_nodes(data)[nodes])
    if data.series is not None:
        means = np.ma.masked_invalid(data.series[:, nodes]).mean(axis=0)
        return by_value(means.filled(np.nan), "Mean of the series")
    return by_value(np.diff(matrix.indptr)[nodes], "Neighbours")


def _edges(
    matrix: sp.csr_array, nodes: np.ndarray, directed: bool, labelled: tuple[np.ndarray, np.ndarray] | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The edges among `nodes`, as positions in it, and their colours if `labelled` gives pairs and theirs."""
    part = matrix[nodes][:, nodes]
    edges = np.stack((part if directed else sp.triu(part)).nonzero())
    if labelled is None:
        return edges, None
    place = np.full(matrix.shape[0], -1)
    place[nodes] = np.arange(len(nodes))
    pairs, colours = place[labelled[0]], labelled[1]
    inside = (pairs >= 0).all(axis=0) & (pairs[0] != pairs[1])
    plain = np.tile(PALE, (edges.shape[1], 1))
    return np.hstack([edges, pairs[:, inside]]), np.vstack([plain, colours[inside]])


def _title(data: Dataset, graph: int, shown: int, size: int) -> str:
    title = f"{size:,} node{'s' * (size != 1)}"
    if shown < size:
        title = f"A neighbourhood: {shown:,} of {title}"
    if data.batch is None:
        return title
    name = shorten(graph if data.graph_ids is None else data.graph_ids[graph], 16)
    return f"Graph {name}\n{title}" if shown < size else f"Graph {name}: {title}"


def _name_nodes(axes: Axes, positions: np.ndarray, names: np.ndarray) -> None:
    for position, name in zip(positions, names, strict=True):
        axes.annotate(shorten(name, 16), position, xytext=(0, 8), textcoords="offset points", ha="center", fontsize=8)
