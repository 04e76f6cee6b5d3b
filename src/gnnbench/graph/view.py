"""What a batch asks of an encoder: the states of some nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnbench.graph.block import Block
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import Sampler, neighbourhood
from gnnbench.graph.sparse import Matrix, first_rows

Reach = tuple[int, ...] | None  # how many hops each layer needs around its output rows; None for the whole graph

# Pruning renumbers the nodes, which scatters memory access. It does not pay if more than this share are wanted.
MAX_PRUNED_SHARE = 0.9


class Inputs(NamedTuple):
    """What an encoder needs to compute a view's states."""

    x: Matrix  # the features of the first block's nodes
    blocks: list[Block]  # one for each layer, or a single one for them all
    rows: Tensor | slice  # where the view's nodes are in the last layer's output

    def wanted(self, states: Tensor) -> Tensor:
        """Pick the rows of the view's nodes from the last layer's output."""
        if isinstance(self.rows, slice):
            return first_rows(states, self.rows.stop)
        return states.index_select(0, self.rows)


@dataclass(eq=False)
class View:
    """A request for the states of some distinct `nodes` of a graph."""

    graph: Graph
    nodes: np.ndarray
    closed: bool = False  # the nodes are whole graphs of a set, so they are joined to no others but virtual nodes
    sampler: Sampler | None = None
    by_layer: bool = False  # the graph is too large for one pass, so each layer must go through it in `pieces`
    _inputs: dict[tuple[Reach, bool], Inputs] = field(default_factory=dict)

    def inputs(self, reach: Reach = None, sparse: bool = False) -> Inputs:
        """The features and edges that layers of this reach need, computed once. `sparse` allows `Sparse` features."""
        if (reach, sparse) not in self._inputs:
            self._inputs[reach, sparse] = self._make_inputs(reach, sparse)
        return self._inputs[reach, sparse]

    @cached_property
    def block(self) -> Block:
        """The block of everything that the nodes' states could depend on."""
        if not self.closed:
            return Block.whole(self.graph)
        hops = 2 if self.graph.data.num_virtual else 1  # the second hop adds the edges into the virtual nodes
        block, _ = neighbourhood(self.graph, self.nodes, hops)
        return block

    def _make_inputs(self, reach: Reach, sparse: bool) -> Inputs:
        if self.closed:
            x = self.graph.features(self.block.nodes, sparse)
            return Inputs(x, [self.block], slice(len(self.nodes)))
        wants_most_nodes = len(self.nodes) > MAX_PRUNED_SHARE * self.graph.num_nodes
        if reach is None or (wants_most_nodes and not self.sampler):
            return self._whole_graph_inputs(sparse)
        return self._pruned_inputs(reach, sparse)

    def _whole_graph_inputs(self, sparse: bool) -> Inputs:
        is_prefix = np.array_equal(self.nodes, np.arange(len(self.nodes)))
        rows = slice(len(self.nodes)) if is_prefix else torch.from_numpy(self.nodes).to(self.graph.device)
        return Inputs(self.graph.features(None, sparse), [self.block], rows)

    def _pruned_inputs(self, reach: tuple[int, ...], sparse: bool) -> Inputs:
        """Each layer computes only the nodes that the later layers can carry to the view's nodes."""
        distance = sum(reach)
        block, num_within = neighbourhood(self.graph, self.nodes, distance, self.sampler)
        blocks = []
        for hops in reach:
            # A layer of several hops needs the edges into all but its farthest nodes, so it also writes their rows.
            blocks.append(block.prefix(num_in=num_within[distance], num_out=num_within[distance - min(hops, 1)]))
            distance -= hops
        return Inputs(self.graph.features(block.nodes, sparse), blocks, slice(len(self.nodes)))


def pieces(graph: Graph) -> Iterator[Block]:
    """Yield one-hop blocks of about `graph.piece_size` nodes and edges, whose outputs are all the nodes in order."""
    all_nodes = np.arange(graph.num_nodes)
    nodes_and_edges_before = all_nodes + graph.ptr[:-1]
    piece_of_node = nodes_and_edges_before // graph.piece_size
    starts = np.flatnonzero(np.diff(piece_of_node)) + 1
    for nodes in np.split(all_nodes, starts):
        block, (num_out, num_in) = neighbourhood(graph, nodes, hops=1)
        yield block.prefix(num_in, num_out)
