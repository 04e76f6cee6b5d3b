"""What one step of message passing does to the features of a tiny graph."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from gnnbench.data.dataset import Dataset
from gnnbench.pictures.canvas import canvas, shorten
from gnnbench.pictures.layout import layout
from gnnbench.pictures.network import draw_network
from gnnbench.transforms.adjacency import adjacency

MAX_NODES = 16
MAX_COLUMNS = 4


def is_tiny(data: Dataset) -> bool:
    """Whether the data set is one graph with few enough nodes for `draw_propagation`."""
    return 0 < data.num_nodes <= MAX_NODES and data.num_graphs == 1


def propagate(data: Dataset, x: np.ndarray, *, self_loops: bool, normalisation: str | None) -> np.ndarray:
    """`x` [N, F] after one step along the weighted edges. `normalisation` is None, "row" or "symmetric".

    As in a GCN, degrees count incoming weights, and a node that has a self-loop gets no second one.
    """
    matrix = np.zeros((data.num_nodes, data.num_nodes))
    source, target = data.edge_index
    np.add.at(matrix, (target, source), 1 if data.edge_weight is None else data.edge_weight)
    if self_loops:
        matrix += np.diag(matrix.diagonal() == 0)
    degree = matrix.sum(axis=1, keepdims=True)
    inverse = np.divide(1, degree, out=np.zeros_like(degree), where=degree > 0)
    if normalisation == "row":
        matrix *= inverse
    elif normalisation == "symmetric":
        matrix *= np.sqrt(inverse * inverse.T)
    # A gap in x must reach its neighbours only, and zero times NaN would spread it to every node.
    return sp.csr_array(matrix) @ x


def draw_propagation(data: Dataset, path: Path) -> None:
    """Draw the graph, its first feature columns (ones if it has none), and six ways to propagate them."""
    x = np.ones((data.num_nodes, 1)) if data.x is None else sp.csr_array(data.x[:, :MAX_COLUMNS]).toarray()
    before = "Before: X"
    if data.x is None:
        before += "\n(no features, so ones)"
    elif data.x.shape[1] > MAX_COLUMNS:
        before += f"\n(first {MAX_COLUMNS} of {data.x.shape[1]:,} columns)"
    ids = [] if data.node_ids is None else list(data.node_ids)
    real = data.num_nodes - data.num_virtual
    names = [shorten(name, 10) for name in ids or range(real)] + ["virtual"] * data.num_virtual

    width = max(0.3 + 0.08 * max(map(len, names)) + 0.85 * x.shape[1], 2.9)  # room for "-1.23e+04"
    with canvas(path, 4 * width + 0.5, 2 * max(1.2 + 0.25 * data.num_nodes, 2.8)) as figure:
        grid = figure.subplots(2, 4)
        figure.suptitle("One step of propagation: a row for each node, a column for each feature")
        _draw_nodes(grid[0, 0], data, names)
        _draw_table(grid[1, 0], x, names, before)
        for row, self_loops in zip(grid, (False, True), strict=True):
            a = "(A + I)" if self_loops else "A"
            ways = {
                None: f"Sum: {a} X",
                "row": f"Mean: D⁻¹ {a} X",
                "symmetric": f"Symmetric: D⁻¹ᐟ² {a} D⁻¹ᐟ² X",
            }
            for axes, (normalisation, formula) in zip(row[1:], ways.items(), strict=True):
                after = propagate(data, x, self_loops=self_loops, normalisation=normalisation)
                _draw_table(axes, after, names, f"{'With' if self_loops else 'No'} self-loops\n{formula}")


def _draw_nodes(axes: Axes, data: Dataset, names: list[str]) -> None:
    positions = layout(adjacency(data, both_ways=True))
    draw_network(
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


def _draw_table(axes: Axes, values: np.ndarray, names: list[str], title: str) -> None:
    """Numbers on a shade that shows their sign, and their size within the column."""
    shades = np.nan_to_num(values)
    shades = shades / np.maximum(np.abs(shades).max(axis=0), 1e-30)
    axes.imshow(shades, cmap="RdBu", vmin=-2, vmax=2, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, "gap" if np.isnan(value) else f"{value:.3g}", ha="center", va="center")
    axes.set_yticks(range(len(names)), names)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_color("0.8")
    axes.set_title(title, fontsize=10)
