"""The part of a graph that one layer works on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from gnnbench.graph.graph import Graph
from gnnbench.graph.operators import Operator
from gnnbench.graph.sparse import Pattern, Sparse
from gnnbench.jit import jit

T = TypeVar("T")


@dataclass(eq=False)
class Block:
    """A layer reads a row for each of `nodes`, and writes a row for each of the first `num_out` of them.

    Output row i gets messages from the input rows `source[ptr[i]:ptr[i + 1]]`.
    """

    graph: Graph
    nodes: np.ndarray  # [num_in] each input row's node in the whole graph
    ptr: np.ndarray  # [num_out + 1]
    source: np.ndarray  # [E] the input row that each edge comes from
    edges: np.ndarray  # [E] each edge's position in the whole graph
    _derived: dict[tuple[Hashable, ...], Any] = field(default_factory=dict)

    @classmethod
    def whole(cls, graph: Graph) -> "Block":
        """The block of all the graph's nodes and edges."""
        return cls(graph, np.arange(graph.num_nodes), graph.ptr, graph.source, np.arange(len(graph.source)))

    @property
    def num_out(self) -> int:
        return len(self.ptr) - 1

    def prefix(self, num_in: int, num_out: int) -> "Block":
        """The block that reads only the first `num_in` rows and writes only the first `num_out`."""
        num_edges = self.ptr[num_out]
        ptr = self.ptr[: num_out + 1]
        return Block(self.graph, self.nodes[:num_in], ptr, self.source[:num_edges], self.edges[:num_edges])

    def derived(self, make: Callable[..., T], *options: Hashable) -> T:
        """Return `make(self, *options)`, which is computed once and then kept with the block."""
        key = (make, *options)
        if key not in self._derived:
            self._derived[key] = make(self, *options)
        return self._derived[key]

    def matrix(self, operator: Operator, *options: Hashable) -> Sparse:
        """This block's part [num_out, num_in] of an operator's matrix, which is normalised on the whole graph."""
        return self.derived(Block._cut_matrix, operator, *options)

    def _cut_matrix(self, operator: Operator, *options: Hashable) -> Sparse:
        values, diagonal = self.graph.weights(operator, *options)
        ptr, index, entries = _assemble(self.ptr, self.source, self.nodes, self.edges, self.graph.ptr, values, diagonal)
        return Sparse.from_csr(ptr, index, entries, len(self.nodes), self.graph.device)

    @cached_property
    def pattern(self) -> Pattern:
        """The edges, as the pattern of a matrix [num_out, num_in]."""
        return Pattern(self.ptr, self.source, len(self.nodes), self.graph.device)

    @property
    def edge_index(self) -> Tensor:
        return self.pattern.edge_index

    @cached_property
    def edge_weight(self) -> Tensor | None:
        self.graph.names_read.add("edge_weight")
        return self._rows_on_device(self.graph.edge_weight, self.edges)

    @cached_property
    def edge_attr(self) -> Tensor | None:
        self.graph.names_read.add("edge_attr")
        return self._rows_on_device(self.graph.edge_attr, self.edges)

    @cached_property
    def graphs(self) -> np.ndarray:
        """The graphs of a set that have nodes in the block, in the order of their first rows."""
        batch = self.graph.data.batch
        if batch is None:
            return np.zeros(1, np.int64)
        graphs, first_rows = np.unique(batch[self.nodes], return_index=True)
        return graphs[np.argsort(first_rows)]

    @cached_property
    def graph_of_rows(self) -> np.ndarray:
        """Each row's graph, as a position in `graphs`."""
        batch = self.graph.data.batch
        if batch is None:
            return np.zeros(len(self.nodes), np.int64)
        by_number = np.argsort(self.graphs)
        return by_number[np.searchsorted(self.graphs, batch[self.nodes], sorter=by_number)]

    @cached_property
    def batch(self) -> Tensor | None:
        """`graph_of_rows` on the device, or None if the data is a single graph."""
        if self.graph.data.batch is None:
            return None
        return torch.from_numpy(self.graph_of_rows).to(self.graph.device)

    def _rows_on_device(self, array: np.ndarray | None, rows: np.ndarray) -> Tensor | None:
        return None if array is None else torch.from_numpy(array[rows]).to(self.graph.device)


@jit()
def _assemble(
    ptr: np.ndarray,
    source: np.ndarray,
    nodes: np.ndarray,
    edges: np.ndarray,
    graph_ptr: np.ndarray,
    values: np.ndarray,
    diagonal: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR arrays of a block's matrix, from the whole graph's `values` and `diagonal`. Zeros are left out."""
    max_entries = len(source) + len(ptr)
    out_ptr = np.zeros(len(ptr), np.int32)
    columns = np.empty(max_entries, np.int32)
    entries = np.empty(max_entries, np.float32)
    count = 0
    for row in range(len(ptr) - 1):
        node = nodes[row]
        degree = graph_ptr[node + 1] - graph_ptr[node]
        num_sampled = ptr[row + 1] - ptr[row]
        scale = degree / max(num_sampled, 1)  # so that a sample of a node's edges weighs as much as all of them
        for edge in range(ptr[row], ptr[row + 1]):
            columns[count] = source[edge]
            entries[count] = values[edges[edge]] * scale
            if entries[count] != 0:
                count += 1
        columns[count] = row
        entries[count] = diagonal[node]
        if entries[count] != 0:
            count += 1
        out_ptr[row + 1] = count
    return out_ptr, columns[:count], entries[:count]
