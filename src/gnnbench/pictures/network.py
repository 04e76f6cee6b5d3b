"""Nodes and edges on one pair of axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch

MAX_ARROWS = 400  # more would hide the graph


def draw_network(
    axes: Axes,
    positions: np.ndarray,
    edges: np.ndarray,
    *,
    directed: bool,
    diameter: float,
    node_colours: np.ndarray,
    edge_colours: np.ndarray | None = None,
) -> None:
    """Draw nodes at `positions` [n, 2], `diameter` points wide, and `edges` [2, e] between them."""
    count = edges.shape[1]
    width = float(np.clip(25 / np.sqrt(count + 1), 0.45, 1.2))
    if edge_colours is None:
        edge_colours = np.tile([0.4, 0.4, 0.4, np.clip(35 / np.sqrt(count + 1), 0.1, 0.7)], (count, 1))
    else:
        width *= 2
    lines = positions[edges.T]
    if directed and count <= MAX_ARROWS:
        for (start, end), colour in zip(lines, edge_colours, strict=True):
            arrow = FancyArrowPatch(
                start, end, arrowstyle="-|>", mutation_scale=10, shrinkB=diameter / 2, color=colour, lw=width
            )
            axes.add_patch(arrow)
    else:
        axes.add_collection(LineCollection(list(lines), colors=edge_colours, linewidths=width, zorder=1))
    x, y = positions.T
    axes.scatter(x, y, s=diameter**2, c=node_colours, edgecolors="white", linewidths=diameter / 16, zorder=2)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
