"""What a batch asks of an encoder: the states of some nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnbench.graph.block import Block
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import Sampler, neighbourhood
from gnnbench.graph.sparse import first_rows

Reach = tuple[int, ...] | None  # how many hops each layer looks; None if it may look at every node


class Inputs(NamedTuple):
    x: Any  # a Tensor, or Sparse if that was allowed
    blocks: list[Block]  # one for each layer, or a single one for all
    rows: Tensor | slice

    def wanted(self, states: Tensor) -> Tensor:
        """The wanted nodes' rows of the last layer's output."""
        if isinstance(self.rows, slice):
            return first_rows(states, self.rows.stop)
        return states.index_select(0, self.rows)


@dataclass(eq=False)
class View:
    """The distinct `nodes` of `graph` whose states are wanted.

    If `closed`, they are whole graphs out of a set: nothing but their virtual nodes is joined to them.
    """

    graph: Graph
    nodes: np.ndarray
    closed: bool = False
    sampler: Sampler | None = None
    by_layer: bool = False  # the graph is too large for one pass: go through it in `pieces`
    _inputs: dict[tuple[Reach, bool], Inputs] = field(default_factory=dict)

    def inputs(self, reach: Reach = None, sparse: bool = False) -> Inputs:
        """Features and edges, cut down to what layers of this reach need. Worked out once."""
        if (reach, sparse) not in self._inputs:
            self._inputs[reach, sparse] = self._cut(reach, sparse)
        return self._inputs[reach, sparse]

    @cached_property
    def block(self) -> Block:
        """All that the nodes could depend on."""
        if self.closed:
            return neighbourhood(self.graph, self.nodes, 2 if self.graph.data.num_virtual else 1)[0]
        return Block.whole(self.graph)

    def _cut(self, reach: Reach, sparse: bool) -> Inputs:
        graph, rows = self.graph, slice(len(self.nodes))
        if self.closed:
            return Inputs(graph.features(self.block.nodes, sparse), [self.block], rows)
        # Renumbering the nodes costs locality, so it has to save some rows.
        if reach is None or (len(self.nodes) > 0.9 * graph.num_nodes and not self.sampler):
            in_order = np.array_equal(self.nodes, np.arange(len(self.nodes)))
            picked = rows if in_order else torch.from_numpy(self.nodes).to(graph.device)
            return Inputs(graph.features(None, sparse), [self.block], picked)
        block, sizes = neighbourhood(graph, self.nodes, sum(reach), self.sampler)
        distances = [*accumulate(reversed(reach), initial=0)][::-1]
        blocks = [block.prefix(sizes[far], sizes[near]) for far, near in pairwise(distances)]
        return Inputs(graph.features(block.nodes, sparse), blocks, rows)


def pieces(graph: Graph) -> Iterator[Block]:
    """One-hop blocks of bounded size, whose outputs are all the nodes in order."""
    work = graph.ptr[:-1] + np.arange(graph.num_nodes)
    for nodes in np.split(np.arange(graph.num_nodes), np.flatnonzero(np.diff(work // graph.piece_size)) + 1):
        block, (num_out, num_in) = neighbourhood(graph, nodes, 1)
        yield block.prefix(num_in, num_out)
