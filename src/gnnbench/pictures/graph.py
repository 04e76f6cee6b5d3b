"""A picture of a data set: its graph, a neighbourhood of a large one, or a few graphs of a set."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes

from gnnbench.data.dataset import Dataset
from gnnbench.pictures.canvas import canvas, shorten
from gnnbench.pictures.colours import GREY, PALE, Colours, by_class, by_labels, by_value
from gnnbench.pictures.layout import node_positions
from gnnbench.pictures.node_link import draw_node_link
from gnnbench.pictures.selection import MAX_EDGES, MAX_NODES, NEIGHBOURHOOD_NODES, choose_graphs, choose_nodes
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes, out_degrees

MAX_NAMED_NODES = 40
MAX_NAME_LENGTH = 16
PANELS_PER_ROW = 4


class GraphPanel(NamedTuple):
    graph: int
    nodes: np.ndarray  # those that are drawn
    graph_size: int  # the number of all its nodes


class ColouredPairs(NamedTuple):
    pairs: np.ndarray  # [2, P]
    rgba: np.ndarray  # [P, 4]


def draw_graph(data: Dataset, path: Path) -> None:
    """Draw the data without its virtual nodes. Colour shows the labels, the types, the series' mean or the degree."""
    num_real = data.num_nodes - data.num_virtual
    matrix = adjacency(data)[:num_real, :num_real]
    symmetric = matrix + matrix.T if data.directed else matrix
    panels = _choose_panels(data, symmetric)
    shown = np.concatenate([panel.nodes for panel in panels])

    node_colours = np.tile(GREY, (num_real, 1))
    labelled_pairs = None
    if data.labels is not None and data.labels.pairs is not None:
        both_ends_shown = np.isin(data.labels.pairs, shown).all(axis=0)
        items = np.flatnonzero(both_ends_shown)[:MAX_EDGES]
        colours = by_labels(data.labels, items)
        labelled_pairs = ColouredPairs(data.labels.pairs[:, items], colours.rgba)
    else:
        colours = _node_colours(data, shown, symmetric)
        node_colours[shown] = colours.rgba

    num_columns = min(len(panels), PANELS_PER_ROW)
    num_rows = math.ceil(len(panels) / num_columns)
    panel_inches = _panel_inches(panels)
    with canvas(path, panel_inches * num_columns + 1.5, panel_inches * num_rows + 0.4) as figure:
        for place, panel in enumerate(panels, start=1):
            nodes = panel.nodes
            axes = figure.add_subplot(num_rows, num_columns, place)
            positions = node_positions(symmetric[nodes][:, nodes])
            edges, edge_colours = _edges_among(nodes, matrix, data.directed, labelled_pairs)
            draw_node_link(
                axes,
                positions,
                edges,
                directed=data.directed,
                diameter=_node_diameter(len(nodes), panel_inches),
                node_colours=node_colours[nodes],
                edge_colours=edge_colours,
            )
            axes.set_title(_title(data, panel), fontsize=10)
            if len(panels) == 1 and len(nodes) <= MAX_NAMED_NODES:
                names = data.shown_ids[nodes]
                _name_nodes(axes, positions, names)
        if len(panels) > 1:
            figure.suptitle(f"{len(panels)} of {data.num_graphs:,} graphs")
        colours.add_key(figure)


def _choose_panels(data: Dataset, symmetric: sp.csr_array) -> list[GraphPanel]:
    graph_of = graph_of_nodes(data)[: symmetric.shape[0]]
    graphs = choose_graphs(graph_of, data.labels)
    max_nodes = MAX_NODES if len(graphs) == 1 else NEIGHBOURHOOD_NODES
    panels = []
    for graph in graphs:
        nodes = np.flatnonzero(graph_of == graph)
        chosen = choose_nodes(symmetric[nodes][:, nodes], max_nodes)
        panels.append(GraphPanel(graph, nodes[chosen], len(nodes)))
    return panels


def _panel_inches(panels: list[GraphPanel]) -> int:
    if len(panels) > 1:
        return 3
    return 6 if len(panels[0].nodes) <= MAX_NAMED_NODES else 9


def _node_diameter(num_nodes: int, panel_inches: int) -> float:
    """Return a size in points that shrinks as the nodes come closer together."""
    largest = 7 + panel_inches
    return min(22 * panel_inches / np.sqrt(num_nodes), largest)


def _node_colours(data: Dataset, nodes: np.ndarray, symmetric: sp.csr_array) -> Colours:
    has_labels_on_all = data.labels is not None and (data.types is None or data.types.labelled is None)
    if data.types is not None and data.node_type is not None and not has_labels_on_all:
        return by_class(data.node_type[nodes], list(data.types.nodes), "Type")
    if data.labels is not None:
        items = nodes if data.labels.level == "node" else graph_of_nodes(data)[nodes]
        return by_labels(data.labels, items)
    if data.series is not None:
        means = np.ma.masked_invalid(data.series[:, nodes]).mean(axis=0)
        return by_value(means.filled(np.nan), "Mean of the series")
    return by_value(out_degrees(symmetric)[nodes], "Neighbours")


def _edges_among(
    nodes: np.ndarray, matrix: sp.csr_array, directed: bool, labelled: ColouredPairs | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the edges [2, e] among `nodes`, with their ends as places in `nodes`, and their colours if any.

    Labelled pairs come last, so that they are drawn over the other edges, which are then pale.
    """
    subgraph = matrix[nodes][:, nodes]
    if not directed:
        subgraph = sp.triu(subgraph)
    edges = np.stack(subgraph.nonzero())
    if labelled is None:
        return edges, None
    place_of = np.full(matrix.shape[0], -1)
    place_of[nodes] = np.arange(len(nodes))
    pairs = place_of[labelled.pairs]
    is_drawn = (pairs >= 0).all(axis=0) & (pairs[0] != pairs[1])
    pale = np.tile(PALE, (edges.shape[1], 1))
    return np.hstack([edges, pairs[:, is_drawn]]), np.vstack([pale, labelled.rgba[is_drawn]])


def _title(data: Dataset, panel: GraphPanel) -> str:
    title = "1 node" if panel.graph_size == 1 else f"{panel.graph_size:,} nodes"
    is_cut = len(panel.nodes) < panel.graph_size
    if is_cut:
        title = f"A neighbourhood: {len(panel.nodes):,} of {title}"
    if data.batch is None:
        return title
    graph_id = panel.graph if data.graph_ids is None else data.graph_ids[panel.graph]
    name = shorten(graph_id, MAX_NAME_LENGTH)
    return f"Graph {name}\n{title}" if is_cut else f"Graph {name}: {title}"


def _name_nodes(axes: Axes, positions: np.ndarray, names: np.ndarray) -> None:
    for position, name in zip(positions, names, strict=True):
        text = shorten(name, MAX_NAME_LENGTH)
        axes.annotate(text, position, xytext=(0, 8), textcoords="offset points", ha="center", fontsize=8)
