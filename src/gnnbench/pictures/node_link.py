"""A node-link diagram: dots for the nodes, and lines or arrows for the edges."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch

MAX_ARROWS = 400  # more would hide the graph


def draw_node_link(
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
    num_edges = edges.shape[1]
    crowding = np.sqrt(num_edges + 1)  # the more edges, the thinner and fainter each
    line_width = float(np.clip(25 / crowding, 0.45, 1.2))
    if edge_colours is None:
        opacity = np.clip(35 / crowding, 0.1, 0.7)
        edge_colours = np.tile([0.4, 0.4, 0.4, opacity], (num_edges, 1))
    else:
        line_width *= 2
    segments = positions[edges.T]
    if directed and num_edges <= MAX_ARROWS:
        for (start, end), colour in zip(segments, edge_colours, strict=True):
            arrow = FancyArrowPatch(
                start, end, arrowstyle="-|>", mutation_scale=10, shrinkB=diameter / 2, color=colour, lw=line_width
            )
            axes.add_patch(arrow)
    else:
        axes.add_collection(LineCollection(list(segments), colors=edge_colours, linewidths=line_width, zorder=1))
    x, y = positions.T
    axes.scatter(x, y, s=diameter**2, c=node_colours, edgecolors="white", linewidths=diameter / 16, zorder=2)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
