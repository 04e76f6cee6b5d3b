"""Where the nodes of a graph go on the page."""

from typing import NamedTuple

import numpy as np
import rustworkx as rx
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, shortest_path

from gnnbench.transforms.adjacency import subgraphs

MAX_KAMADA_KAWAI_NODES = 120  # it is cleaner than the spring layout, but takes cubic time
NUM_PIVOTS = 30
GAP = 1  # between components
ROUNDING = 1e-6


class PlacedComponent(NamedTuple):
    nodes: np.ndarray  # [n]
    points: np.ndarray  # [n, 2], from the component's own corner


def node_positions(symmetric: sp.csr_array) -> np.ndarray:
    """Return seeded positions [n, 2] for a symmetric adjacency, with about a unit of area per node.

    Components are laid out apart and set in rows, because forces would push them to the far corners.
    """
    _, component_of = connected_components(symmetric, directed=False)
    components = [
        PlacedComponent(nodes, _connected_layout(subgraph)) for nodes, subgraph in subgraphs(component_of, symmetric)
    ]
    components.sort(key=lambda component: component.points[:, 1].max(), reverse=True)  # the tallest first
    boxes = np.array([component.points.max(axis=0) + GAP for component in components])
    widest = boxes[:, 0].max()
    total_area = boxes.prod(axis=1).sum()
    page_width = max(widest, np.sqrt(total_area))

    positions = np.zeros((symmetric.shape[0], 2))
    left = 0.0
    top = 0.0
    row_height = 0.0
    for component, (width, height) in zip(components, boxes, strict=True):
        if left + width > page_width + ROUNDING:
            left = 0.0
            top += row_height
            row_height = 0.0
        positions[component.nodes] = component.points + np.array([left, top])
        left += width
        row_height = max(row_height, height)
    positions[:, 1] *= -1  # the first row is at the top
    return positions


def _connected_layout(symmetric: sp.csr_array) -> np.ndarray:
    """Return positions [n, 2] for a connected graph, with their lower left corner at the origin."""
    size = symmetric.shape[0]
    if size <= 2:
        return np.array([[0.0, 0.0], [0.7, 0.0]])[:size]
    edges = np.transpose(symmetric.nonzero()).tolist()
    graph: rx.PyGraph = rx.PyGraph()
    graph.extend_from_edge_list([(source, target) for source, target in edges if source < target])
    start = dict(enumerate(_pivot_layout(symmetric).tolist()))
    if size <= MAX_KAMADA_KAWAI_NODES:
        point_of = rx.kamada_kawai_layout(graph, pos=start)
    else:
        point_of = rx.spring_layout(graph, pos=start, num_iter=100, adaptive_cooling=False, seed=0)
    points = np.array([point_of[node] for node in range(size)])
    points -= points.mean(axis=0)
    _, _, principal_axes = np.linalg.svd(points, full_matrices=False)
    points = points @ principal_axes.T  # the long way lies flat
    points -= points.min(axis=0)
    return points * np.sqrt(size) * 1.2 / points.max()


def _pivot_layout(symmetric: sp.csr_array) -> np.ndarray:
    """Return rough positions [n, 2] to start from, by pivot MDS. A random start would stay tangled."""
    rng = np.random.default_rng(0)
    size = symmetric.shape[0]
    pivots = rng.permutation(size)[:NUM_PIVOTS]
    squared_distances = shortest_path(symmetric, unweighted=True, indices=pivots).T ** 2
    squared_distances -= squared_distances.mean(axis=0)
    squared_distances -= squared_distances.mean(axis=1, keepdims=True)
    left_singular_vectors, _, _ = np.linalg.svd(squared_distances, full_matrices=False)
    points = left_singular_vectors[:, :2]
    # Nodes with the same distances would never part without the noise.
    noise = rng.normal(0, 0.02, (size, 2))
    return points / np.abs(points).max() + noise
