"""Which graphs and nodes to draw, when a data set has too many for one picture."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order, connected_components

from gnnbench.data.dataset import Labels
from gnnbench.transforms.adjacency import out_degrees

MAX_GRAPHS = 12
MAX_NODES = 3_500  # of a graph that is drawn whole
MAX_EDGES = 20_000
NEIGHBOURHOOD_NODES = 600  # of the part that is drawn of a larger graph
NEIGHBOURHOOD_EDGES = 5_000


def choose_graphs(graph_of: np.ndarray, labels: Labels | None) -> np.ndarray:
    """Return a seeded sample of the graphs. If graphs have classes, it takes one from each class in turn."""
    with_nodes = np.flatnonzero(np.bincount(graph_of))
    shuffled = np.random.default_rng(0).permutation(with_nodes)
    if labels is None or labels.level != "graph" or labels.kind != "classes":
        return np.sort(shuffled[:MAX_GRAPHS])
    by_class = shuffled[np.argsort(labels.y[shuffled], kind="stable")]
    classes = labels.y[by_class]
    place_in_class = np.arange(len(by_class)) - np.searchsorted(classes, classes)
    chosen = np.argsort(place_in_class, kind="stable")[:MAX_GRAPHS]
    return by_class[np.sort(chosen)]


def choose_nodes(symmetric: sp.csr_array, max_nodes: int) -> np.ndarray:
    """Return all nodes of a small graph, or else those around a node of median degree in its largest component.

    If that component does not fill a neighbourhood, the next largest ones follow it.
    """
    size = symmetric.shape[0]
    if size <= max_nodes and symmetric.nnz <= 2 * MAX_EDGES:
        return np.arange(size)
    _, component_of = connected_components(symmetric, directed=False)
    component_size = np.bincount(component_of)[component_of]
    by_component = np.lexsort((component_of, -component_size))
    num_in_largest = component_size.max()
    in_largest = by_component[:num_in_largest]
    in_others = by_component[num_in_largest:NEIGHBOURHOOD_NODES]

    by_degree = in_largest[np.argsort(out_degrees(symmetric)[in_largest], kind="stable")]
    centre = by_degree[num_in_largest // 2]
    nearest_first = breadth_first_order(symmetric, centre, return_predecessors=False)
    nodes = np.concatenate([nearest_first, in_others])[:NEIGHBOURHOOD_NODES]
    edges_to_earlier_nodes = sp.tril(symmetric[nodes][:, nodes]).sum(axis=1)
    return nodes[np.cumsum(edges_to_earlier_nodes) <= NEIGHBOURHOOD_EDGES]
