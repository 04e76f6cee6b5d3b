"""A data set's structure as a simple graph: no weights, self-loops or repeated edges."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset


def adjacency(data: Dataset, *, both_ways: bool = False) -> sp.csr_array:
    """Bool [N, N] with sorted rows, true at (source, target). `both_ways` forgets the directions."""
    source, target = data.edge_index
    matrix = sp.csr_array((source != target, (source, target)), shape=(data.num_nodes, data.num_nodes))
    matrix.eliminate_zeros()
    return matrix + matrix.T if both_ways and data.directed else matrix


def graph_of_nodes(data: Dataset) -> np.ndarray:
    """Each node's graph, [N]."""
    return np.zeros(data.num_nodes, np.int64) if data.batch is None else data.batch


def graph_size_of_nodes(data: Dataset) -> np.ndarray:
    """The number of nodes in each node's graph, [N]."""
    graph = graph_of_nodes(data)
    return np.bincount(graph)[graph]


def split_by(group: np.ndarray, matrix: sp.csr_array) -> Iterator[tuple[np.ndarray, sp.csr_array]]:
    """The nodes and the adjacency of each group that has nodes. No edge may join two groups."""
    order = np.argsort(group, kind="stable")
    if (np.diff(group) < 0).any():
        matrix = matrix[order][:, order]
    start = 0
    for end in np.cumsum(np.bincount(group)).tolist():
        if end > start:
            yield order[start:end], matrix[start:end, start:end]
        start = end
