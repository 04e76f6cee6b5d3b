"""Transforms that add edges or nodes. The edges that were there stay first, as they were."""

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes, graph_size_of_nodes, out_degrees
from gnnbench.transforms.columns import one_hot_rows
from gnnbench.transforms.settings import CompleteGraphSettings, TwoHopEdgesSettings, VirtualNodeSettings

# In a dense graph many paths join the same two nodes: few edges come of them, but each takes time.
PATHS_PER_EDGE = 100


def two_hop_edges(data: Dataset, *, settings: TwoHopEdgesSettings) -> Dataset:
    """Join each node to those that it reaches in two steps."""
    matrix = adjacency(data)
    paths_from_node = matrix @ out_degrees(matrix).astype(np.int64)
    num_paths = paths_from_node.sum()
    most_new_edges = np.minimum(paths_from_node, graph_size_of_nodes(data) - 1).sum()
    max_paths = PATHS_PER_EDGE * settings.max_edges
    if most_new_edges > settings.max_edges or num_paths > max_paths:
        raise UserError(
            f"two_hop_edges would follow {num_paths:,} paths and add up to {most_new_edges:,} edges; the limits are "
            f"{max_paths:,.0f} paths and {settings.max_edges:,.0f} edges. Give the model more "
            "layers instead, or raise transform.two_hop_edges.max_edges."
        )
    return data.with_added_edges(_missing_edges(matrix @ matrix, matrix))


def complete_graph(data: Dataset, *, settings: CompleteGraphSettings) -> Dataset:
    """Join every two nodes of the same graph."""
    num_edges = (graph_size_of_nodes(data) - 1).sum()
    if num_edges > settings.max_edges:
        raise UserError(
            f"complete_graph would make {num_edges:,} edges; the limit is {settings.max_edges:,.0f}. "
            "Use virtual_node instead, or raise transform.complete_graph.max_edges."
        )
    membership = one_hot_rows(graph_of_nodes(data), data.num_graphs).astype(bool)
    in_same_graph = membership @ membership.T
    return data.with_added_edges(_missing_edges(in_same_graph, adjacency(data)))


def virtual_node(data: Dataset, *, settings: VirtualNodeSettings) -> Dataset:
    """Append one node per graph, joined both ways to all of that graph's nodes.

    Labels, series and node ids keep their length.
    """
    virtual_node_of = data.num_nodes + graph_of_nodes(data)
    inward_edges = np.stack([np.arange(data.num_nodes), virtual_node_of])
    outward_edges = inward_edges[::-1]
    return data.with_added_nodes(np.arange(data.num_graphs)).with_added_edges(np.hstack([inward_edges, outward_edges]))


def _missing_edges(wanted: sp.csr_array, present: sp.csr_array) -> np.ndarray:
    """Return the edges [2, K] that the bool matrix `wanted` has and `present` lacks, without self-loops."""
    wanted.sort_indices()
    source, target = (wanted > present).nonzero()
    return np.stack([source, target])[:, source != target]
