"""Centralities, graph by graph: from rustworkx, or estimated where that would take too long.

Work is counted in visits to a node or an edge: a search from one node, or one step of an iteration,
costs as many as the graph has of both.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rustworkx as rx
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes, row_of_entries, subgraphs
from gnnbench.transforms.cache import cached
from gnnbench.transforms.columns import append_columns
from gnnbench.transforms.settings import (
    BetweennessSettings,
    ClosenessSettings,
    EigenvectorCentralitySettings,
    PageRankSettings,
)

log = logging.getLogger(__name__)

MIN_SOURCES = 16  # an estimate from fewer searches is mostly noise
MIN_STEPS = 100
MAX_STEPS = 100_000
MIN_STEPS_FOR_EXACT = 1000  # rustworkx returns nothing unless it converges, so it needs steps to spare
NEGLIGIBLE = 1e-30  # smaller values become zero, since subnormal numbers are many times slower
EDGES_PER_CALL = 100_000  # rustworkx takes edges as Python tuples, which are large


class Centrality(NamedTuple):
    """The centrality of the nodes of one graph."""

    values: np.ndarray  # [n]
    estimated_from: int = 0  # this many sources or steps; 0 if the values are exact


def betweenness(data: Dataset, *, settings: BetweennessSettings, cache_dir: Path | None = None) -> Dataset:
    """Append the share of the shortest paths between other nodes that pass through each node."""
    return _append_path_centrality("betweenness", rx.betweenness_centrality, data, settings.max_work, cache_dir)


def closeness(data: Dataset, *, settings: ClosenessSettings, cache_dir: Path | None = None) -> Dataset:
    """Append the inverse mean distance from the nodes that reach each node, times their share of all the others."""
    return _append_path_centrality("closeness", rx.closeness_centrality, data, settings.max_work, cache_dir)


def eigenvector_centrality(
    data: Dataset, *, settings: EigenvectorCentralitySettings, cache_dir: Path | None = None
) -> Dataset:
    """Append the leading eigenvector of the adjacency matrix, with length one. It follows incoming edges."""

    def measure(matrix: sp.csr_array) -> Centrality:
        steps = max(_affordable_passes(matrix, settings.max_work), MIN_STEPS)
        steps = min(steps, MAX_STEPS)
        if steps >= MIN_STEPS_FOR_EXACT:
            with suppress(rx.FailedToConverge):
                graph = _to_rustworkx(matrix, data.directed)
                return Centrality(_as_array(rx.eigenvector_centrality(graph, max_iter=steps, tol=1e-8)))
        return Centrality(_power_iteration(matrix, steps), estimated_from=steps)

    unit = "steps of power iteration"
    return _append_centrality("eigenvector_centrality", measure, data, cache_dir, settings.max_work, unit)


def pagerank(data: Dataset, *, settings: PageRankSettings, cache_dir: Path | None = None) -> Dataset:
    """Append PageRank, which sums to one over each graph."""

    def measure(matrix: sp.csr_array) -> Centrality:
        graph = _to_rustworkx(matrix, directed=True)
        assert isinstance(graph, rx.PyDiGraph)
        # rustworkx multiplies the tolerance by the number of nodes, which stops large graphs far too soon.
        tolerance = 1e-7 / len(graph)
        return Centrality(_as_array(rx.pagerank(graph, settings.damping, tol=tolerance, max_iter=MAX_STEPS)))

    return _append_centrality("pagerank", measure, data, cache_dir, settings.damping)


def _power_iteration(matrix: sp.csr_array, steps: int) -> np.ndarray:
    """Estimate the leading eigenvector. Each step keeps a node's own value, so a bipartite graph converges too."""
    incoming = matrix.T.astype(np.float32)
    vector = np.ones(matrix.shape[0], np.float32)
    for _ in range(steps):
        vector += incoming @ vector
        vector /= np.linalg.norm(vector)
        vector[vector < NEGLIGIBLE] = 0
    return vector


def _append_path_centrality(
    name: str, exact: Callable[..., Mapping[int, float]], data: Dataset, max_work: float, cache_dir: Path | None
) -> Dataset:
    """Append betweenness or closeness: `exact` if a search from every node fits in `max_work`, else an estimate."""

    def measure(matrix: sp.csr_array) -> Centrality:
        size = matrix.shape[0]
        num_sources = min(_affordable_passes(matrix, max_work), size)
        if num_sources == size:
            graph = _to_rustworkx(matrix, data.directed)
            # On one thread the sums come in one order, so the values are the same on every run.
            values = _as_array(exact(graph, parallel_threshold=size + 1))
            if np.isfinite(values).all():  # rustworkx's counts of paths overflow on a long chain of choices
                return Centrality(values)
        if num_sources < MIN_SOURCES:
            least_work = min(size, MIN_SOURCES) * (size + matrix.nnz)
            raise UserError(
                f"{name} needs at least {least_work:,} visits to nodes and "
                f"edges on a graph of {size:,} nodes; the limit is {max_work:,.0f}. "
                f"Use pagerank instead, or raise transform.{name}.max_work."
            )
        from gnnbench.transforms.sampled_paths import estimate_centralities  # Numba is slow to import

        sources = np.random.default_rng(0).choice(size, num_sources, replace=False)
        return Centrality(estimate_centralities(matrix, sources)[name], estimated_from=num_sources)

    return _append_centrality(name, measure, data, cache_dir, max_work, "source nodes, drawn with a fixed seed")


def _append_centrality(
    name: str,
    measure: Callable[[sp.csr_array], Centrality],
    data: Dataset,
    cache_dir: Path | None,
    option: float,
    estimate_unit: str = "",
) -> Dataset:
    """Append one column, measured on each graph apart, and log it if some of the values are estimates.

    `option` is the setting that the values depend on. `estimate_unit` says what `estimated_from` counts.
    """

    def compute() -> np.ndarray:
        values = np.zeros(data.num_nodes, np.float32)
        estimated_from = np.zeros(data.num_nodes, np.float32)
        for nodes, matrix in subgraphs(graph_of_nodes(data), adjacency(data)):
            centrality = measure(matrix)
            values[nodes] = centrality.values
            estimated_from[nodes] = centrality.estimated_from
        return np.stack([values, estimated_from])

    values, estimated_from = cached(compute, cache_dir, name, data, float(option))
    is_estimate = estimated_from > 0
    if is_estimate.any():
        log.info(
            f"{name} is estimated for {np.count_nonzero(is_estimate):,} nodes, "
            f"from {estimated_from[is_estimate].min():,.0f} {estimate_unit}. "
            f"Raise transform.{name}.max_work for closer or exact values."
        )
    return append_columns(data, values[:, None], unscaled=True)


def _affordable_passes(matrix: sp.csr_array, max_work: float) -> int:
    """Return how many passes over the whole graph fit in `max_work`."""
    return int(max_work // (matrix.shape[0] + matrix.nnz))


def _to_rustworkx(matrix: sp.csr_array, directed: bool) -> rx.PyGraph | rx.PyDiGraph:
    graph = rx.PyDiGraph() if directed else rx.PyGraph()
    graph.add_nodes_from([None] * matrix.shape[0])
    edges = np.stack([row_of_entries(matrix), matrix.indices])
    if not directed:
        edges = edges[:, edges[0] < edges[1]]
    for start in range(0, edges.shape[1], EDGES_PER_CALL):
        source, target = edges[:, start : start + EDGES_PER_CALL].tolist()
        graph.add_edges_from_no_data(list(zip(source, target, strict=True)))
    return graph


def _as_array(value_of_node: Mapping[int, float]) -> np.ndarray:
    values = np.empty(len(value_of_node))
    values[list(value_of_node.keys())] = list(value_of_node.values())
    return values
