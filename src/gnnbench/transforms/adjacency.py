"""A data set's structure as a simple graph: no weights, self-loops or repeated edges."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset


def adjacency(data: Dataset, *, both_ways: bool = False) -> sp.csr_array:
    """Return a bool matrix [N, N] with sorted rows, true at (source, target). `both_ways` makes it symmetric."""
    source, target = data.edge_index
    joins_two_nodes = source != target
    matrix = sp.csr_array((joins_two_nodes, (source, target)), shape=(data.num_nodes, data.num_nodes))
    matrix.eliminate_zeros()
    if both_ways and data.directed:
        return matrix + matrix.T
    return matrix


def in_degrees(matrix: sp.csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[0])


def out_degrees(matrix: sp.csr_array) -> np.ndarray:
    return np.diff(matrix.indptr)


def row_of_entries(matrix: sp.csr_array) -> np.ndarray:
    """Return the row of each stored entry, [nnz], as `matrix.indices` gives its column."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def graph_of_nodes(data: Dataset) -> np.ndarray:
    """Return the number of the graph that each node is in, [N]."""
    return np.zeros(data.num_nodes, np.int64) if data.batch is None else data.batch


def graph_size_of_nodes(data: Dataset) -> np.ndarray:
    """Return how many nodes each node's graph has, [N]."""
    graph_of = graph_of_nodes(data)
    return np.bincount(graph_of)[graph_of]


def subgraphs(group_of: np.ndarray, matrix: sp.csr_array) -> Iterator[tuple[np.ndarray, sp.csr_array]]:
    """Yield the nodes and the adjacency of each group that has nodes. No edge may join two groups."""
    order = np.argsort(group_of, kind="stable")
    is_sorted = (np.diff(group_of) >= 0).all()
    if not is_sorted:
        matrix = matrix[order][:, order]
    start = 0
    for end in np.cumsum(np.bincount(group_of)).tolist():
        if end > start:
            yield order[start:end], matrix[start:end, start:end]
        start = end
