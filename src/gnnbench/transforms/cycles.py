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
from gnnbench.transforms.adjacency import adjacency
from gnnbench.transforms.cache import cached
from gnnbench.transforms.columns import append_columns
from gnnbench.transforms.options import check_number

MAX_LENGTH = 20
PROBES = 20_000


def cycle_counts(data: Dataset, *, max_length: int, max_work: float, cache_dir: Path | None = None) -> Dataset:
    """Append a column for each length from 3 to `max_length`: the simple cycles through each node."""
    check_number("cycle_counts.max_length", max_length, 3, MAX_LENGTH, whole=True)
    check_number("cycle_counts.max_work", max_work, 1)

    def compute() -> np.ndarray:
        return _count("cycle_counts", adjacency(data, both_ways=True), max_length, max_work)

    return append_columns(data, cached(compute, cache_dir, "cycle_counts", data, max_length), unscaled=True)


def clustering(data: Dataset, *, max_work: float, cache_dir: Path | None = None) -> Dataset:
    """Append the share of the pairs of each node's neighbours that are joined."""
    check_number("clustering.max_work", max_work, 1)

    def compute() -> np.ndarray:
        matrix = adjacency(data, both_ways=True)
        degree = np.diff(matrix.indptr).astype(np.float64)[:, None]
        return _count("clustering", matrix, 3, max_work) / np.maximum(degree * (degree - 1) / 2, 1)

    return append_columns(data, cached(compute, cache_dir, "clustering", data), unscaled=True)


def _count(name: str, matrix: sp.csr_array, max_length: int, max_work: float) -> np.ndarray:
    """Counts [N, max_length - 2] on a symmetric matrix, or a refusal in the words of transform `name`."""
    order = np.argsort(np.diff(matrix.indptr), kind="stable")
    matrix = matrix[order][:, order]
    matrix.sort_indices()
    work = _forecast_work(matrix, max_length)
    advice = f"Raise transform.{name}.max_work"
    if work[-1] > max_work:
        if work[0] <= max_work:
            advice += f", or set transform.{name}.max_length={2 + np.count_nonzero(work <= max_work)}"
        raise UserError(f"{name} would follow about {work[-1]:,.0f} paths; the limit is {max_work:,.0f}. {advice}.")
    # The forecast can miss a small, dense part of a large graph, so the search has a stop of its own.
    counts, finished = _search(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), max_length, 2.0 * max_work
    )
    if not finished:
        raise UserError(f"{name} stopped at twice its limit of {max_work:,.0f} paths. {advice}.")
    return counts[np.argsort(order)]


def _forecast_work(matrix: sp.csr_array, max_length: int) -> np.ndarray:
    """About how many paths the search follows for each longest length from 3 up, [max_length - 2].

    Knuth's estimate of a search tree: a random descent stands for the product of the choices on its way.
    """
    if matrix.nnz == 0:
        return np.zeros(max_length - 2)
    rng = np.random.default_rng(0)
    size = np.int64(matrix.shape[0])
    keys = np.repeat(np.arange(size) * size, np.diff(matrix.indptr)) + matrix.indices
    ends = np.divmod(rng.choice(keys, min(PROBES, 10 * matrix.nnz)), size)
    start, path = np.maximum(*ends), [np.minimum(*ends)]
    weight = np.full(len(start), matrix.nnz / 2)
    paths = [weight.mean()]
    for _ in range(max(max_length - 3, 1)):
        first = matrix.indptr[path[-1]]
        choices = np.searchsorted(keys, path[-1] * size + start) - first
        weight *= choices
        paths.append(weight.mean())
        node = matrix.indices[first + rng.integers(np.maximum(choices, 1))]
        weight[(node == np.array(path)).any(axis=0)] = 0
        path.append(node)
    return np.cumsum(paths)[np.maximum(np.arange(max_length - 2), 1)]


@jit()
def _search(indptr: np.ndarray, indices: np.ndarray, max_length: int, max_work: float) -> tuple[np.ndarray, bool]:
    """Counts [N, max_length - 2], and whether they were finished within `max_work`.

    Paths stop two edges short of a cycle: `closings` knows in how many ways each node leads back.
    """
    size = len(indptr) - 1
    twice = np.zeros((size, max_length - 2), np.int64)  # every cycle is met once in each direction
    closings = np.zeros(size, np.int32)  # neighbours shared with the start that are not on the path
    beside = np.full(size, -1, np.int32)  # the latest start that each node is a neighbour of
    on_path = np.zeros(size, np.bool_)
    path, cursor = np.zeros(max_length, np.int64), np.zeros(max_length, np.int64)
    work = 0
    for start in range(size):
        neighbours = indices[indptr[start] : indptr[start + 1]]
        neighbours = neighbours[: np.searchsorted(neighbours, start)]
        for node in neighbours:
            beside[node] = start
            _add_around(indptr, indices, node, start, closings, 1)
        depth, path[0], cursor[0] = 0, start, indptr[start]
        while depth >= 0:
            last = path[depth]
            if cursor[depth] == indptr[last + 1] or indices[cursor[depth]] >= start:
                on_path[last] = False
                if beside[last] == start:
                    _add_around(indptr, indices, last, start, closings, 1)
                depth -= 1
                continue
            node = indices[cursor[depth]]
            cursor[depth] += 1
            work += 1
            if work > max_work:
                return twice, False
            if on_path[node]:
                continue
            path[depth + 1] = node
            if closings[node]:
                for position in range(depth + 2):
                    twice[path[position], depth] += closings[node]
                # The closing node is never visited, but it comes first in the other direction.
                twice[path[1], depth] += closings[node]
            if depth + 3 < max_length:
                depth += 1
                cursor[depth], on_path[node] = indptr[node], True
                if beside[node] == start:
                    _add_around(indptr, indices, node, start, closings, -1)
        for node in neighbours:
            _add_around(indptr, indices, node, start, closings, -1)
    return twice // 2, True


@jit(inline="always")
def _add_around(
    indptr: np.ndarray, indices: np.ndarray, node: int, below: int, totals: np.ndarray, amount: int
) -> None:
    """Add `amount` to the totals of the neighbours of `node` that are numbered under `below`."""
    for edge in range(indptr[node], indptr[node + 1]):
        if indices[edge] >= below:
            break
        totals[indices[edge]] += amount
