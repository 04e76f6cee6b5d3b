"""Nodes in order of distance from some targets: the one mechanism behind pruning and mini-batches."""

from collections.abc import Sequence

import numba
import numpy as np

from gnnbench.graph.block import Block
from gnnbench.graph.graph import Graph


def neighbourhood(graph: Graph, targets: np.ndarray, hops: int) -> tuple[Block, Sequence[int]]:
    """The block that reaches `hops` away from distinct `targets`, and the number of nodes within each distance.

    The targets come first, so every layer's output is a prefix of its input. The farthest nodes have no edges.
    """
    nodes, sizes = [targets], [len(targets)]
    counts, sources, edges = [np.zeros(1, np.int64)], [targets[:0]], [targets[:0]]
    graph.position[targets] = np.arange(len(targets))
    for _ in range(hops):
        count, edge = ranges(graph.ptr, nodes[-1])
        source, found = _number(graph.source, edge, graph.position, sizes[-1])
        for parts, part in ((counts, count), (sources, source), (edges, edge), (nodes, found)):
            parts.append(part)
        sizes.append(sizes[-1] + len(found))
    reached = np.concatenate(nodes)
    graph.position[reached] = -1
    ptr = np.concatenate([*counts, np.zeros(len(nodes[-1]), np.int64)]).cumsum()
    return Block(graph, reached, ptr, np.concatenate(sources), np.concatenate(edges)), sizes


def ranges(ptr: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of each row's range `ptr[row]:ptr[row + 1]`, and those ranges end to end."""
    starts = ptr[rows]
    counts = ptr[rows + 1] - starts
    return counts, np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())


@numba.njit(cache=True)
def _number(source: np.ndarray, edges: np.ndarray, position: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the edges' sources, and the nodes that had none and got the next ones."""
    numbered, found, count = np.empty_like(edges), np.empty_like(edges), 0
    for i, edge in enumerate(edges):
        node = source[edge]
        if position[node] < 0:
            position[node], found[count] = size + count, node
            count += 1
        numbered[i] = position[node]
    return numbered, found[:count]
