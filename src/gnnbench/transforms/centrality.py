"""Centralities, graph by graph: from rustworkx, or estimated where that would take too long.

Work is counted in visits to a node or an edge: a search from one node, or one step of an iteration,
costs as many as the graph has of both.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import rustworkx as rx
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes, split_by
from gnnbench.transforms.cache import cached
from gnnbench.transforms.columns import append_columns
from gnnbench.transforms.options import check_number

log = logging.getLogger(__name__)

MIN_SOURCES = 16
MIN_STEPS = 100
MAX_STEPS = 100_000
EDGES_PER_CALL = 100_000  # rustworkx takes edges as Python tuples, which are large

# One graph's values [n], and the sources or steps behind them if they are estimates, else 0.
Measured = tuple[np.ndarray, int]


def betweenness(data: Dataset, *, max_work: float, cache_dir: Path | None = None) -> Dataset:
    """Append the share of the shortest paths between other nodes that pass through each node."""
    return _path_centrality("betweenness", rx.betweenness_centrality, data, max_work, cache_dir)


def closeness(data: Dataset, *, max_work: float, cache_dir: Path | None = None) -> Dataset:
    """Append the inverse mean distance from the nodes that reach each node, times their share."""
    return _path_centrality("closeness", rx.closeness_centrality, data, max_work, cache_dir)


def eigenvector_centrality(data: Dataset, *, max_work: float, cache_dir: Path | None = None) -> Dataset:
    """Append the unit vector that repeated sums over each node and its sources tend to."""
    name = "eigenvector_centrality"
    check_number(f"{name}.max_work", max_work, 1)

    def measure(matrix: sp.csr_array) -> Measured:
        steps = min(max(_passes(matrix, max_work), MIN_STEPS), MAX_STEPS)
        # rustworkx gives nothing back unless it converges, so it is only tried with steps to spare.
        if steps >= 10 * MIN_STEPS:
            with suppress(rx.FailedToConverge):
                graph = _to_rustworkx(matrix, data.directed)
                return _in_order(rx.eigenvector_centrality(graph, max_iter=steps, tol=1e-8)), 0
        incoming, vector = matrix.T.astype(np.float32), np.ones(matrix.shape[0], np.float32)
        for _ in range(steps):
            vector += incoming @ vector
            vector /= np.linalg.norm(vector)
            vector[vector < 1e-30] = 0  # subnormal numbers are many times slower
        return vector, steps

    return _append(name, measure, data, cache_dir, max_work, "steps of power iteration")


def pagerank(data: Dataset, *, damping: float, cache_dir: Path | None = None) -> Dataset:
    """Append PageRank, which sums to one over each graph."""
    check_number("pagerank.damping", damping, 0, 0.99)

    def measure(matrix: sp.csr_array) -> Measured:
        graph = _to_rustworkx(matrix, directed=True)
        assert isinstance(graph, rx.PyDiGraph)
        # rustworkx multiplies the tolerance by the number of nodes, which stops large graphs far too soon.
        return _in_order(rx.pagerank(graph, damping, tol=1e-7 / len(graph), max_iter=MAX_STEPS)), 0

    return _append("pagerank", measure, data, cache_dir, damping)


def _path_centrality(
    name: str, exact: Callable[..., Mapping[int, float]], data: Dataset, max_work: float, folder: Path | None
) -> Dataset:
    check_number(f"{name}.max_work", max_work, 1)

    def measure(matrix: sp.csr_array) -> Measured:
        size, count = matrix.shape[0], _passes(matrix, max_work)
        if count >= size:
            # On one thread the sums come in one order, so the values are the same on every run.
            values = _in_order(exact(_to_rustworkx(matrix, data.directed), parallel_threshold=size + 1))
            if np.isfinite(values).all():  # its counts of paths overflow on a long chain of choices
                return values, 0
            count = size
        if count < MIN_SOURCES:
            raise UserError(
                f"{name} needs at least {min(size, MIN_SOURCES) * (size + matrix.nnz):,} visits to nodes and "
                f"edges on a graph of {size:,} nodes; the limit is {max_work:,.0f}. "
                f"Use pagerank instead, or raise transform.{name}.max_work."
            )
        from gnnbench.transforms.sampled_paths import estimate  # Numba is slow to import

        sources = np.random.default_rng(0).choice(size, count, replace=False)
        return estimate(matrix, sources)[name], count

    return _append(name, measure, data, folder, max_work, "source nodes, drawn with a fixed seed")


def _append(
    name: str,
    measure: Callable[[sp.csr_array], Measured],
    data: Dataset,
    folder: Path | None,
    parameter: float,
    estimated_from: str = "",
) -> Dataset:
    """Append one column, measured on each graph apart, and say so if it holds estimates."""

    def compute() -> np.ndarray:
        result = np.zeros((2, data.num_nodes), np.float32)
        for nodes, matrix in split_by(graph_of_nodes(data), adjacency(data)):
            result[0, nodes], result[1, nodes] = measure(matrix)
        return result

    values, effort = cached(compute, folder, name, data, float(parameter))
    if effort.any():
        log.info(
            f"{name} is estimated for {np.count_nonzero(effort):,} nodes, "
            f"from {effort[effort > 0].min():,.0f} {estimated_from}. "
            f"Raise transform.{name}.max_work for closer or exact values."
        )
    return append_columns(data, values[:, None], unscaled=True)


def _passes(matrix: sp.csr_array, max_work: float) -> int:
    """How many passes over the whole graph fit in `max_work`."""
    return int(max_work // (matrix.shape[0] + matrix.nnz))


def _to_rustworkx(matrix: sp.csr_array, directed: bool) -> rx.PyGraph | rx.PyDiGraph:
    graph = rx.PyDiGraph() if directed else rx.PyGraph()
    graph.add_nodes_from([None] * matrix.shape[0])
    edges = np.stack([np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices])
    if not directed:
        edges = edges[:, edges[0] < edges[1]]
    for start in range(0, edges.shape[1], EDGES_PER_CALL):
        source, target = edges[:, start : start + EDGES_PER_CALL].tolist()
        graph.add_edges_from_no_data(list(zip(source, target, strict=True)))
    return graph


def _in_order(by_node: Mapping[int, float]) -> np.ndarray:
    values = np.empty(len(by_node))
    values[list(by_node.keys())] = list(by_node.values())
    return values
