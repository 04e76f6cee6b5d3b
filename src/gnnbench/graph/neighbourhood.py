"""Nodes in order of distance from some targets: the one mechanism behind pruning, sampling and mini-batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from gnnbench.graph.block import Block
from gnnbench.graph.graph import UNNUMBERED, Graph
from gnnbench.jit import jit


@dataclass(frozen=True)
class Sampler:
    """Draws `fanout[k]` of the incoming edges of each node that is k hops from the targets."""

    fanout: Sequence[int]  # -1 takes every edge; the last number also applies to further hops
    replace: bool  # whether a node with too few edges, which keeps them all, fills up with repeats
    rng: np.random.Generator
    hidden: ndarray | None = None  # [P, 2] positions among the targets: pairs that no edge may join

    def edges(self, graph: Graph, nodes: ndarray, hop: int) -> tuple[ndarray, ndarray]:
        """The number of edges drawn for each node, and the positions of all those edges in the graph."""
        fanout = self.fanout[min(hop, len(self.fanout) - 1)]
        if fanout < 0:
            counts, edges = ranges(graph.ptr, nodes)
        else:
            counts, edges = _draw(graph.ptr, nodes, fanout, self.replace, self.rng)
        if hop == 0 and self.hidden is not None:
            return _without_pairs(graph, counts, edges, self.hidden)
        return counts, edges


def _without_pairs(graph: Graph, counts: ndarray, edges: ndarray, pairs: ndarray) -> tuple[ndarray, ndarray]:
    """Remove from the targets' edges those that join one of the `pairs`, in either direction."""
    num_targets = len(counts)
    target = np.arange(num_targets).repeat(counts)
    source = graph.position[graph.source[edges]].astype(np.int64)  # negative for a node that is not a target
    first, second = pairs.astype(np.int64, copy=False).T
    pair_keys = np.concatenate([first * num_targets + second, second * num_targets + first])
    is_kept = ~np.isin(source * num_targets + target, pair_keys)
    return np.bincount(target[is_kept], minlength=num_targets), edges[is_kept]


def neighbourhood(graph: Graph, targets: ndarray, hops: int, sampler: Sampler | None = None) -> tuple[Block, list[int]]:
    """Return the block of all nodes within `hops` of the distinct `targets`, and how many are within each distance.

    Nearer nodes come first, so every layer's output rows are a prefix of its input rows. The farthest nodes have
    no incoming edges in the block.
    """
    frontier = targets
    sizes = [len(targets)]
    graph.position[targets] = np.arange(len(targets))
    # Each list gets an array for each hop.
    nodes = [targets]
    counts = [np.zeros(1, np.int64)]  # the zero with which `ptr` starts
    sources = [np.empty(0, targets.dtype)]
    edges = [np.empty(0, targets.dtype)]
    for hop in range(hops):
        hop_counts, hop_edges = sampler.edges(graph, frontier, hop) if sampler else ranges(graph.ptr, frontier)
        hop_sources, frontier = _number(graph.source[hop_edges], graph.position, sizes[-1])
        nodes.append(frontier)
        counts.append(hop_counts)
        sources.append(hop_sources)
        edges.append(hop_edges)
        sizes.append(sizes[-1] + len(frontier))
    counts.append(np.zeros(len(frontier), np.int64))

    reached = np.concatenate(nodes)
    graph.position[reached] = UNNUMBERED
    ptr = np.concatenate(counts).cumsum()
    return Block(graph, reached, ptr, np.concatenate(sources), np.concatenate(edges)), sizes


def ranges(ptr: ndarray, rows: ndarray) -> tuple[ndarray, ndarray]:
    """Return the length of `range(ptr[row], ptr[row + 1])` for each row, and all those ranges concatenated."""
    starts = ptr[rows]
    counts = ptr[rows + 1] - starts
    starts_in_result = counts.cumsum() - counts
    return counts, np.repeat(starts - starts_in_result, counts) + np.arange(counts.sum())


@jit()
def _draw(ptr: ndarray, rows: ndarray, fanout: int, replace: bool, rng: np.random.Generator) -> tuple[ndarray, ndarray]:
    """Like `ranges`, but with a uniform sample of `fanout` positions from each range."""
    starts = ptr[rows]
    degrees = ptr[rows + 1] - starts
    counts = np.where(degrees > 0, fanout, 0) if replace else np.minimum(degrees, fanout)
    edges = np.empty(counts.sum(), np.int64)
    end = 0
    for row in range(len(rows)):
        start = starts[row]
        degree = degrees[row]
        for k in range(counts[row]):
            if degree > fanout:  # Floyd's algorithm, whose work does not grow with the degree
                last = degree - fanout + k
                edge = start + int(rng.random() * (last + 1))
                for earlier in range(end - k, end):
                    if edges[earlier] == edge:
                        edge = start + last
            elif k < degree:
                edge = start + k
            else:
                edge = start + int(rng.random() * degree)
            edges[end] = edge
            end += 1
    return counts, edges


@jit()
def _number(nodes: ndarray, position: ndarray, num_numbered: int) -> tuple[ndarray, ndarray]:
    """Give the next free position to each node that has none. Return every node's position, and the new nodes."""
    positions = np.empty_like(nodes)
    new_nodes = np.empty_like(nodes)
    num_new = 0
    for i in range(len(nodes)):
        node = nodes[i]
        if position[node] == UNNUMBERED:
            position[node] = num_numbered + num_new
            new_nodes[num_new] = node
            num_new += 1
        positions[i] = position[node]
    return positions, new_nodes[:num_new]
