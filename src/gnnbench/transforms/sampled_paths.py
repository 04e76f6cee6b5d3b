"""Betweenness and closeness from a sample of source nodes, which rustworkx does not offer."""

import numpy as np
import scipy.sparse as sp

from gnnbench.jit import jit

# A large grid has more shortest paths than a float holds. A node passes on no more than this many.
MAX_PATHS = 1e290


def estimate_centralities(matrix: sp.csr_array, sources: np.ndarray) -> dict[str, np.ndarray]:
    """Estimate both centralities [n] of one graph from two or more sources. With all nodes they are exact."""
    size = matrix.shape[0]
    indptr = matrix.indptr.astype(np.int64)
    indices = matrix.indices.astype(np.int32)
    total_dependency, times_reached, total_distance = _search(indptr, indices, sources)
    num_other_sources = np.full(size, len(sources))
    num_other_sources[sources] -= 1
    share_reaching = times_reached / num_other_sources
    return {
        "betweenness": total_dependency / num_other_sources / max(size - 2, 1),
        "closeness": share_reaching * times_reached / np.maximum(total_distance, 1),
    }


@jit()
def _search(indptr: np.ndarray, indices: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run Brandes's algorithm, and return three sums over the sources for each node.

    They are the source's dependency on the node (the shares of its shortest paths that pass through the node),
    whether it reaches the node, and its distance from the node.
    """
    size = len(indptr) - 1
    total_dependency = np.zeros(size)
    times_reached = np.zeros(size)
    total_distance = np.zeros(size)
    distance = np.full(size, -1, np.int32)  # from the current source; -1 until reached
    num_paths = np.zeros(size)  # shortest ones, from the current source
    credit_per_path = np.zeros(size)  # what each of those paths adds to the dependency of the node before
    queue = np.empty(size, np.int32)
    for source in sources:
        # Outwards, breadth first, counting the shortest paths.
        distance[source] = 0
        num_paths[source] = 1.0
        queue[0] = source
        head = 0
        tail = 1
        while head < tail:
            node = queue[head]
            head += 1
            for edge in range(indptr[node], indptr[node + 1]):
                neighbour = indices[edge]
                if distance[neighbour] < 0:
                    distance[neighbour] = distance[node] + 1
                    num_paths[neighbour] = 0.0
                    queue[tail] = neighbour
                    tail += 1
                if distance[neighbour] == distance[node] + 1:
                    num_paths[neighbour] += min(num_paths[node], MAX_PATHS)

        # Back from the farthest node, gathering the dependencies.
        for node in queue[1:tail][::-1]:
            dependency = 0.0
            for edge in range(indptr[node], indptr[node + 1]):
                neighbour = indices[edge]
                if distance[neighbour] == distance[node] + 1:
                    dependency += credit_per_path[neighbour]
            dependency *= min(num_paths[node], MAX_PATHS)
            credit_per_path[node] = (1 + dependency) / num_paths[node]
            total_dependency[node] += dependency
            times_reached[node] += 1
            total_distance[node] += distance[node]
        distance[queue[:tail]] = -1
    return total_dependency, times_reached, total_distance
