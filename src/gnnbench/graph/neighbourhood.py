"""Nodes in order of distance from some targets: the one mechanism behind pruning, sampling and mini-batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from gnnbench.graph.block import Block
from gnnbench.graph.graph import Graph
from gnnbench.jit import jit


@dataclass(frozen=True)
class Sampler:
    """Draws `fanout[k]` edges, or all for -1, of each node k hops from the targets. The last goes for further hops.

    With `replace`, a node that has fewer keeps them all and fills up with repeats.
    """

    fanout: Sequence[int]
    replace: bool
    rng: np.random.Generator
    hidden: ndarray | None = None  # [P, 2] positions among the targets: pairs that no edge may join

    def edges(self, graph: Graph, nodes: ndarray, hop: int) -> tuple[ndarray, ndarray]:
        fanout = self.fanout[min(hop, len(self.fanout) - 1)]
        counts, edges = (
            ranges(graph.ptr, nodes) if fanout < 0 else _draw(graph.ptr, nodes, fanout, self.replace, self.rng)
        )
        if hop or self.hidden is None:
            return counts, edges
        size, target = len(nodes), np.arange(len(nodes)).repeat(counts)
        source = graph.position[graph.source[edges]].astype(np.int64)  # -1 for a node that is no target
        kept = ~np.isin(source * size + target, self.hidden @ [[size, 1], [1, size]])
        return np.bincount(target[kept], minlength=size), edges[kept]


def neighbourhood(graph: Graph, targets: ndarray, hops: int, sampler: Sampler | None = None) -> tuple[Block, list[int]]:
    """The block that reaches `hops` away from distinct `targets`, and the number of nodes within each distance.

    The targets come first, so every layer's output is a prefix of its input. The farthest nodes have no edges.
    """
    nodes, sizes = [targets], [len(targets)]
    counts, sources, edges = [np.zeros(1, np.int64)], [targets[:0]], [targets[:0]]
    graph.position[targets] = np.arange(len(targets))
    for hop in range(hops):
        count, edge = sampler.edges(graph, nodes[-1], hop) if sampler else ranges(graph.ptr, nodes[-1])
        source, found = _number(graph.source[edge], graph.position, sizes[-1])
        for parts, part in ((counts, count), (sources, source), (edges, edge), (nodes, found)):
            parts.append(part)
        sizes.append(sizes[-1] + len(found))
    reached = np.concatenate(nodes)
    graph.position[reached] = -1
    ptr = np.concatenate([*counts, np.zeros(len(nodes[-1]), np.int64)]).cumsum()
    return Block(graph, reached, ptr, np.concatenate(sources), np.concatenate(edges)), sizes


def ranges(ptr: ndarray, rows: ndarray) -> tuple[ndarray, ndarray]:
    """The length of each row's range `ptr[row]:ptr[row + 1]`, and those ranges end to end."""
    starts = ptr[rows]
    counts = ptr[rows + 1] - starts
    return counts, np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())


@jit()
def _draw(ptr: ndarray, rows: ndarray, fanout: int, replace: bool, rng: np.random.Generator) -> tuple[ndarray, ndarray]:
    """As `ranges`, with a uniform draw from each."""
    starts = ptr[rows]
    degrees = ptr[rows + 1] - starts
    counts = (degrees > 0) * fanout if replace else np.minimum(degrees, fanout)
    edges, end = np.empty(counts.sum(), np.int64), 0
    for row in range(len(rows)):
        start, degree = starts[row], degrees[row]
        for k in range(counts[row]):
            if degree <= fanout:
                edge = start + (k if k < degree else int(rng.random() * degree))
            else:  # Floyd's algorithm: the work does not grow with the degree
                last = degree - fanout + k
                edge = start + int(rng.random() * (last + 1))
                for earlier in range(end - k, end):
                    edge = start + last if edges[earlier] == edge else edge
            edges[end] = edge
            end += 1
    return counts, edges


@jit()
def _number(nodes: ndarray, position: ndarray, size: int) -> tuple[ndarray, ndarray]:
    """The positions of `nodes`, and those of them that had none and got the next ones."""
    numbered, found, count = np.empty_like(nodes), np.empty_like(nodes), 0
    for i in range(len(nodes)):
        if position[nodes[i]] < 0:
            position[nodes[i]], found[count] = size + count, nodes[i]
            count += 1
        numbered[i] = position[nodes[i]]
    return numbered, found[:count]
