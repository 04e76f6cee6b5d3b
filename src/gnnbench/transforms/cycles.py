"""Exact counts of the short cycles through each node, whichever way the edges point.

Nodes are numbered by rising degree, and each cycle is found from its last node by a search that only
enters earlier ones. So no search passes through a hub that it did not start from.
"""

from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.jit import jit
from gnnbench.transforms.adjacency import adjacency, out_degrees, row_of_entries
from gnnbench.transforms.cache import cached
from gnnbench.transforms.columns import append_columns
from gnnbench.transforms.settings import ClusteringSettings, CycleCountsSettings

# The random descents that forecast the work of a search.
MAX_PROBES = 20_000
PROBES_PER_EDGE = 10


def cycle_counts(data: Dataset, *, settings: CycleCountsSettings, cache_dir: Path | None = None) -> Dataset:
    """Append a column for each length from 3 to `max_length`: the number of simple cycles through each node."""

    def compute() -> np.ndarray:
        matrix = adjacency(data, both_ways=True)
        return _count_cycles("cycle_counts", matrix, settings.max_length, settings.max_work)

    counts = cached(compute, cache_dir, "cycle_counts", data, settings.max_length)
    return append_columns(data, counts, unscaled=True)


def clustering(data: Dataset, *, settings: ClusteringSettings, cache_dir: Path | None = None) -> Dataset:
    """Append the clustering coefficient: the share of the pairs of a node's neighbours that are joined."""

    def compute() -> np.ndarray:
        matrix = adjacency(data, both_ways=True)
        triangles = _count_cycles("clustering", matrix, max_length=3, max_work=settings.max_work)
        degree = out_degrees(matrix).astype(np.float64)[:, None]
        neighbour_pairs = degree * (degree - 1) / 2
        return triangles / np.maximum(neighbour_pairs, 1)

    return append_columns(data, cached(compute, cache_dir, "clustering", data), unscaled=True)


def _count_cycles(name: str, matrix: sp.csr_array, max_length: int, max_work: float) -> np.ndarray:
    """Return the counts [N, max_length - 2] for a symmetric matrix. `name` is the transform that errors speak of."""
    by_degree = np.argsort(out_degrees(matrix), kind="stable")
    matrix = matrix[by_degree][:, by_degree]
    matrix.sort_indices()

    work_by_length = _forecast_work(matrix, max_length)
    work = work_by_length[-1]
    advice = f"Raise transform.{name}.max_work"
    if work > max_work:
        num_affordable_lengths = np.count_nonzero(work_by_length <= max_work)
        if num_affordable_lengths:
            advice += f", or set transform.{name}.max_length={2 + num_affordable_lengths}"
        raise UserError(f"{name} would follow about {work:,.0f} paths; the limit is {max_work:,.0f}. {advice}.")

    # The forecast can miss a small, dense part of a large graph, so the search has a stop of its own.
    indptr = matrix.indptr.astype(np.int64)
    indices = matrix.indices.astype(np.int32)
    counts, finished = _search(indptr, indices, max_length, 2.0 * max_work)
    if not finished:
        raise UserError(f"{name} stopped at twice its limit of {max_work:,.0f} paths. {advice}.")
    return counts[np.argsort(by_degree)]


def _forecast_work(matrix: sp.csr_array, max_length: int) -> np.ndarray:
    """Estimate how many paths the search follows, for each longest length from 3 to `max_length`.

    This is Knuth's estimate of a search tree: a random descent stands for the product of the choices on its way.
    """
    if matrix.nnz == 0:
        return np.zeros(max_length - 2)
    rng = np.random.default_rng(0)
    size = np.int64(matrix.shape[0])
    edge_keys = row_of_entries(matrix) * size + matrix.indices  # in rising order

    # Each probe begins with a random edge, taken from its later end.
    num_probes = min(MAX_PROBES, PROBES_PER_EDGE * matrix.nnz)
    one_end, other_end = np.divmod(rng.choice(edge_keys, num_probes), size)
    start = np.maximum(one_end, other_end)
    path = [np.minimum(one_end, other_end)]  # for each step, the node of every probe
    paths_per_probe = np.full(num_probes, matrix.nnz / 2)
    paths_by_depth = [paths_per_probe.mean()]
    for _ in range(max(max_length - 3, 1)):
        last = path[-1]
        first_edge = matrix.indptr[last]
        num_choices = np.searchsorted(edge_keys, last * size + start) - first_edge  # neighbours before the start
        paths_per_probe *= num_choices
        paths_by_depth.append(paths_per_probe.mean())
        node = matrix.indices[first_edge + rng.integers(np.maximum(num_choices, 1))]
        is_revisit = (node == np.array(path)).any(axis=0)
        paths_per_probe[is_revisit] = 0
        path.append(node)

    # Triangles cost as much as squares: for both, the search looks at the neighbours' neighbours.
    depth_by_length = np.maximum(np.arange(max_length - 2), 1)
    return np.cumsum(paths_by_depth)[depth_by_length]


@jit()
def _search(indptr: np.ndarray, indices: np.ndarray, max_length: int, max_work: float) -> tuple[np.ndarray, bool]:
    """Search depth first. Return the counts [N, max_length - 2], and whether they were finished within `max_work`.

    Paths stop two edges short of a cycle, since `closings` holds the number of ways back from each node.
    """
    size = len(indptr) - 1
    double_counts = np.zeros((size, max_length - 2), np.int64)  # every cycle is met once in each direction
    closings = np.zeros(size, np.int32)  # neighbours shared with the start that are not on the path
    neighbour_of = np.full(size, -1, np.int32)  # the latest start that each node is a neighbour of
    on_path = np.zeros(size, np.bool_)
    path = np.zeros(max_length, np.int64)
    next_edge = np.zeros(max_length, np.int64)  # for each node of the path, the edge to try next
    work = 0
    for start in range(size):
        neighbours = indices[indptr[start] : indptr[start + 1]]
        earlier_neighbours = neighbours[: np.searchsorted(neighbours, start)]
        for node in earlier_neighbours:
            neighbour_of[node] = start
            _add_around(indptr, indices, node, start, closings, 1)
        depth = 0
        path[0] = start
        next_edge[0] = indptr[start]
        while depth >= 0:
            last = path[depth]
            edge = next_edge[depth]
            is_dead_end = edge == indptr[last + 1] or indices[edge] >= start
            if is_dead_end:
                on_path[last] = False
                if neighbour_of[last] == start:
                    _add_around(indptr, indices, last, start, closings, 1)
                depth -= 1
                continue
            node = indices[edge]
            next_edge[depth] += 1
            work += 1
            if work > max_work:
                return double_counts, False
            if on_path[node]:
                continue
            path[depth + 1] = node
            if closings[node]:
                for position in range(depth + 2):
                    double_counts[path[position], depth] += closings[node]
                # The closing node is never visited, but it comes first in the other direction.
                double_counts[path[1], depth] += closings[node]
            cycle_length = depth + 3
            if cycle_length < max_length:
                depth += 1
                next_edge[depth] = indptr[node]
                on_path[node] = True
                if neighbour_of[node] == start:
                    _add_around(indptr, indices, node, start, closings, -1)
        for node in earlier_neighbours:
            _add_around(indptr, indices, node, start, closings, -1)
    return double_counts // 2, True


@jit(inline="always")
def _add_around(
    indptr: np.ndarray, indices: np.ndarray, node: int, below: int, totals: np.ndarray, amount: int
) -> None:
    """Add `amount` to the totals of the neighbours of `node` that are numbered under `below`."""
    for edge in range(indptr[node], indptr[node + 1]):
        if indices[edge] >= below:
            break
        totals[indices[edge]] += amount
