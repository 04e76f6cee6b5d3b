"""What one step of message passing does to the features of a tiny graph."""

from pathlib import Path
from typing import Literal

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from gnnbench.data.dataset import Dataset
from gnnbench.pictures.canvas import canvas, shorten
from gnnbench.pictures.layout import node_positions
from gnnbench.pictures.node_link import draw_node_link
from gnnbench.transforms.adjacency import adjacency

Normalisation = Literal["row", "symmetric"] | None

MAX_TINY_NODES = 16
MAX_COLUMNS = 4
FORMULAS: dict[Normalisation, str] = {
    None: "Sum: {A} X",
    "row": "Mean: D⁻¹ {A} X",
    "symmetric": "Symmetric: D⁻¹ᐟ² {A} D⁻¹ᐟ² X",
}


def is_tiny(data: Dataset) -> bool:
    """Say whether the data set is one graph with few enough nodes for `draw_propagation`."""
    return 0 < data.num_nodes <= MAX_TINY_NODES and data.num_graphs == 1


def propagate(data: Dataset, x: np.ndarray, *, self_loops: bool, normalisation: Normalisation) -> np.ndarray:
    """Return `x` [N, F] after one step along the weighted edges.

    As in a GCN, degrees count incoming weights, and a node that has a self-loop gets no second one.
    """
    matrix = np.zeros((data.num_nodes, data.num_nodes))
    source, target = data.edge_index
    weight = 1 if data.edge_weight is None else data.edge_weight
    np.add.at(matrix, (target, source), weight)
    if self_loops:
        without_loop = np.flatnonzero(matrix.diagonal() == 0)
        matrix[without_loop, without_loop] = 1
    degree = matrix.sum(axis=1, keepdims=True)
    inverse_degree = np.divide(1, degree, out=np.zeros_like(degree), where=degree > 0)
    if normalisation == "row":
        matrix *= inverse_degree
    elif normalisation == "symmetric":
        matrix *= np.sqrt(inverse_degree * inverse_degree.T)
    # A gap in x must reach its neighbours only, and zero times NaN would spread it to every node.
    return sp.csr_array(matrix) @ x


def draw_propagation(data: Dataset, path: Path) -> None:
    """Draw the graph, its first feature columns (ones if it has none), and six ways to propagate them."""
    x, x_title = _shown_features(data)
    names = _node_names(data)
    names_inches = 0.3 + 0.08 * max(map(len, names))
    values_inches = 0.85 * x.shape[1]  # room for "-1.23e+04" in each column
    panel_width = max(names_inches + values_inches, 2.9)
    panel_height = max(1.2 + 0.25 * data.num_nodes, 2.8)
    with canvas(path, 4 * panel_width + 0.5, 2 * panel_height) as figure:
        panels = figure.subplots(2, 4)
        figure.suptitle("One step of propagation: a row for each node, a column for each feature")
        _draw_nodes(panels[0, 0], data, names)
        _draw_values(panels[1, 0], x, names, x_title)
        for row, self_loops in zip(panels, (False, True), strict=True):
            heading = "With self-loops" if self_loops else "No self-loops"
            matrix_symbol = "(A + I)" if self_loops else "A"
            for axes, (normalisation, formula) in zip(row[1:], FORMULAS.items(), strict=True):
                after = propagate(data, x, self_loops=self_loops, normalisation=normalisation)
                _draw_values(axes, after, names, f"{heading}\n{formula.format(A=matrix_symbol)}")


def _shown_features(data: Dataset) -> tuple[np.ndarray, str]:
    """Return the dense columns to propagate, and the title of their panel."""
    if data.x is None:
        return np.ones((data.num_nodes, 1)), "Before: X\n(no features, so ones)"
    title = "Before: X"
    if data.x.shape[1] > MAX_COLUMNS:
        title += f"\n(first {MAX_COLUMNS} of {data.x.shape[1]:,} columns)"
    return sp.csr_array(data.x[:, :MAX_COLUMNS]).toarray(), title


def _node_names(data: Dataset) -> list[str]:
    num_real = data.num_nodes - data.num_virtual
    ids = range(num_real) if data.node_ids is None else data.node_ids
    return [shorten(node_id, 10) for node_id in ids] + ["virtual"] * data.num_virtual


def _draw_nodes(axes: Axes, data: Dataset, names: list[str]) -> None:
    positions = node_positions(adjacency(data, both_ways=True))
    draw_node_link(
        axes,
        positions,
        np.stack(adjacency(data).nonzero()),
        directed=data.directed,
        diameter=20,
        node_colours=np.array([to_rgba("#c6dbef")]),
    )
    for (x, y), name in zip(positions, names, strict=True):
        axes.text(x, y, name, ha="center", va="center", fontsize=9)
    axes.margins(0.15)
    axes.set_title("The graph", fontsize=10)


def _draw_values(axes: Axes, values: np.ndarray, names: list[str], title: str) -> None:
    """Write each number on a shade that shows its sign, and its size within the column."""
    shades = np.nan_to_num(values)
    largest_in_column = np.abs(shades).max(axis=0)
    shades = shades / np.maximum(largest_in_column, 1e-30)
    axes.imshow(shades, cmap="RdBu", vmin=-2, vmax=2, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = "gap" if np.isnan(value) else f"{value:.3g}"
        axes.text(column, row, text, ha="center", va="center")
    axes.set_yticks(range(len(names)), names)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_color("0.8")
    axes.set_title(title, fontsize=10)
