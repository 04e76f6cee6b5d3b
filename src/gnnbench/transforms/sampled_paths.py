"""Betweenness and closeness from a sample of source nodes, which rustworkx does not offer."""

import numpy as np
import scipy.sparse as sp

from gnnbench.jit import jit

# A large grid has more shortest paths than a float holds. A node passes on no more than this many.
MAX_PATHS = 1e290


def estimate(matrix: sp.csr_array, sources: np.ndarray) -> dict[str, np.ndarray]:
    """Both centralities [n] of one graph, from two or more sources. With all nodes they are exact."""
    size = matrix.shape[0]
    through, reached, distance = _search(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), sources)
    others = np.full(size, len(sources))
    others[sources] -= 1
    return {
        "betweenness": through / others / max(size - 2, 1),
        "closeness": reached / others * reached / np.maximum(distance, 1),
    }


@jit()
def _search(indptr: np.ndarray, indices: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Brandes's algorithm. For each node: the paths through it, the sources that reach it, their distance."""
    size = len(indptr) - 1
    through, reached, distance = np.zeros(size), np.zeros(size), np.zeros(size)
    depth = np.full(size, -1, np.int32)
    queue = np.empty(size, np.int32)
    paths, credit = np.zeros(size), np.zeros(size)
    for source in sources:
        queue[0], depth[source], paths[source] = source, 0, 1.0
        head, tail = 0, 1
        while head < tail:
            node = queue[head]
            head += 1
            for edge in range(indptr[node], indptr[node + 1]):
                other = indices[edge]
                if depth[other] < 0:
                    queue[tail], depth[other], paths[other] = other, depth[node] + 1, 0.0
                    tail += 1
                if depth[other] == depth[node] + 1:
                    paths[other] += min(paths[node], MAX_PATHS)
        for node in queue[1:tail][::-1]:
            onward = 0.0
            for edge in range(indptr[node], indptr[node + 1]):
                if depth[indices[edge]] == depth[node] + 1:
                    onward += credit[indices[edge]]
            onward *= min(paths[node], MAX_PATHS)
            credit[node] = (1 + onward) / paths[node]
            through[node] += onward
            reached[node] += 1
            distance[node] += depth[node]
        depth[queue[:tail]] = -1
    return through, reached, distance
