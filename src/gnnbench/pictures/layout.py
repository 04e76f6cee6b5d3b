"""Where the nodes of a graph go on the page."""

import numpy as np
import rustworkx as rx
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, shortest_path

from gnnbench.transforms.adjacency import split_by

MAX_BY_DISTANCES = 120  # nodes; the layout by distances is the cleaner one, but takes cubic time
PIVOTS = 30


def layout(matrix: sp.csr_array) -> np.ndarray:
    """Seeded positions [n, 2] for a symmetric adjacency, with about a unit of area per node.

    Components are laid out apart and set in rows, because forces would push them to the far corners.
    """
    _, component = connected_components(matrix, directed=False)
    pieces = [(nodes, _connected_layout(part)) for nodes, part in split_by(component, matrix)]
    pieces.sort(key=lambda piece: -piece[1][:, 1].max())
    boxes = np.array([points.max(axis=0) + 1 for _, points in pieces])
    width = max(boxes[:, 0].max(), np.sqrt(boxes.prod(axis=1).sum()))
    positions = np.zeros((matrix.shape[0], 2))
    left = top = row_height = 0.0
    for (nodes, points), box in zip(pieces, boxes, strict=True):
        if left + box[0] > width + 1e-6:
            left, top, row_height = 0.0, top + row_height, 0.0
        positions[nodes] = points + np.array([left, top])
        left, row_height = left + box[0], max(row_height, box[1])
    return positions * [1, -1]


def _connected_layout(matrix: sp.csr_array) -> np.ndarray:
    size = matrix.shape[0]
    if size <= 2:
        return np.array([[0.0, 0.0], [0.7, 0.0]])[:size]
    graph: rx.PyGraph = rx.PyGraph()
    graph.extend_from_edge_list([(a, b) for a, b in np.transpose(matrix.nonzero()).tolist() if a < b])
    start = dict(enumerate(_rough_layout(matrix).tolist()))
    if size <= MAX_BY_DISTANCES:
        found = rx.kamada_kawai_layout(graph, pos=start)
    else:
        found = rx.spring_layout(graph, pos=start, num_iter=100, adaptive_cooling=False, seed=0)
    points = np.array([found[node] for node in range(size)])
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long way lies flat
    points -= points.min(axis=0)
    return points * np.sqrt(size) * 1.2 / points.max()


def _rough_layout(matrix: sp.csr_array) -> np.ndarray:
    """The main axes of the distances from a few nodes. A random start would stay tangled."""
    rng = np.random.default_rng(0)
    size = matrix.shape[0]
    squares = shortest_path(matrix, unweighted=True, indices=rng.permutation(size)[:PIVOTS]).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points = np.linalg.svd(squares, full_matrices=False)[0][:, :2]
    # Nodes with the same distances would never part without the noise.
    return points / np.abs(points).max() + rng.normal(0, 0.02, (size, 2))
