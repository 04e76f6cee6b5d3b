"""Transforms that add edges or nodes. The edges that were there stay first, as they were."""

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes, graph_size_of_nodes
from gnnbench.transforms.columns import one_hot_rows
from gnnbench.transforms.options import check_number

# In a dense graph many paths join the same two nodes: few edges come of them, but each takes time.
PATHS_PER_EDGE = 100


def two_hop_edges(data: Dataset, *, max_edges: float) -> Dataset:
    """Join each node to those that it reaches in two steps."""
    check_number("two_hop_edges.max_edges", max_edges, 1)
    matrix = adjacency(data)
    paths = matrix @ np.diff(matrix.indptr).astype(np.int64)
    most = np.minimum(paths, graph_size_of_nodes(data) - 1).sum()
    if most > max_edges or paths.sum() > PATHS_PER_EDGE * max_edges:
        raise UserError(
            f"two_hop_edges would follow {paths.sum():,} paths and add up to {most:,} edges; the limits are "
            f"{PATHS_PER_EDGE * max_edges:,.0f} paths and {max_edges:,.0f} edges. Give the model more "
            "layers instead, or raise transform.two_hop_edges.max_edges."
        )
    return data.with_added_edges(_missing_edges(matrix @ matrix, matrix))


def complete_graph(data: Dataset, *, max_edges: float) -> Dataset:
    """Join every two nodes of the same graph."""
    check_number("complete_graph.max_edges", max_edges, 1)
    total = (graph_size_of_nodes(data) - 1).sum()
    if total > max_edges:
        raise UserError(
            f"complete_graph would make {total:,} edges; the limit is {max_edges:,.0f}. "
            "Use virtual_node instead, or raise transform.complete_graph.max_edges."
        )
    membership = one_hot_rows(graph_of_nodes(data), data.num_graphs).astype(bool)
    return data.with_added_edges(_missing_edges(membership @ membership.T, adjacency(data)))


def virtual_node(data: Dataset) -> Dataset:
    """Append one node per graph, joined both ways to all of that graph's nodes.

    Labels, series and node ids keep their length.
    """
    spokes = np.stack([np.arange(data.num_nodes), data.num_nodes + graph_of_nodes(data)])
    return data.with_added_nodes(np.arange(data.num_graphs)).with_added_edges(np.hstack([spokes, spokes[::-1]]))


def _missing_edges(wanted: sp.csr_array, present: sp.csr_array) -> np.ndarray:
    """The edges [2, K] of one bool matrix that the other lacks, without self-loops."""
    wanted.sort_indices()
    source, target = (wanted > present).nonzero()
    return np.stack([source, target])[:, source != target]
