"""The edges that one layer works on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from gnnbench.graph.graph import Graph, Operator
from gnnbench.graph.sparse import Pattern, Sparse
from gnnbench.jit import jit

T = TypeVar("T")


@dataclass(eq=False)
class Block:
    """A layer reads a row for each of `nodes`, and writes one for each of the first `num_out`.

    Output row i hears from the input rows `source[ptr[i]:ptr[i + 1]]`. `nodes` and `edges` are
    positions in the whole graph.
    """

    graph: Graph
    nodes: np.ndarray
    ptr: np.ndarray
    source: np.ndarray
    edges: np.ndarray
    _derived: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    @classmethod
    def whole(cls, graph: Graph) -> "Block":
        return cls(graph, np.arange(graph.num_nodes), graph.ptr, graph.source, np.arange(len(graph.source)))

    @property
    def num_out(self) -> int:
        return len(self.ptr) - 1

    def prefix(self, num_in: int, num_out: int) -> "Block":
        end = self.ptr[num_out]
        return Block(self.graph, self.nodes[:num_in], self.ptr[: num_out + 1], self.source[:end], self.edges[:end])

    def derived(self, make: Callable[..., T], *options: Any) -> T:
        """`make(self, *options)`, worked out once."""
        if (key := (make, *options)) not in self._derived:
            self._derived[key] = make(self, *options)
        return self._derived[key]

    def matrix(self, operator: Operator, *options: Any) -> Sparse:
        """This block's part [num_out, len(nodes)] of an operator that is normalised on the whole graph."""
        return self.derived(Block._matrix, operator, *options)

    def _matrix(self, operator: Operator, *options: Any) -> Sparse:
        values, diagonal = self.graph.weights(operator, *options)
        ptr, index, entries = _assemble(self.ptr, self.source, self.nodes, self.edges, self.graph.ptr, values, diagonal)
        return Sparse.from_csr(ptr, index, entries, len(self.nodes), self.graph.device)

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self.ptr, self.source, len(self.nodes), self.graph.device)

    @property
    def edge_index(self) -> Tensor:
        return self.pattern.edge_index

    @cached_property
    def edge_weight(self) -> Tensor | None:
        return self._take(self.graph.edge_weight, self.edges)

    @cached_property
    def edge_attr(self) -> Tensor | None:
        return self._take(self.graph.edge_attr, self.edges)

    @cached_property
    def batch(self) -> Tensor | None:
        """Each node's graph, numbered from 0 within the block."""
        batch = self._take(self.graph.data.batch, self.nodes)
        return None if batch is None else batch.unique(return_inverse=True)[1]

    def _take(self, array: np.ndarray | None, rows: np.ndarray) -> Tensor | None:
        return None if array is None else torch.from_numpy(array[rows]).to(self.graph.device)


@jit()
def _assemble(
    ptr: np.ndarray,
    source: np.ndarray,
    nodes: np.ndarray,
    edges: np.ndarray,
    whole_ptr: np.ndarray,
    values: np.ndarray,
    diagonal: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR arrays of the block's edges and diagonal, without zeros."""
    size = len(source) + len(ptr)
    out_ptr, index, out = np.zeros(len(ptr), np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
    end = 0
    for row in range(len(ptr) - 1):
        node = nodes[row]
        # A sample of a node's edges stands for all of them.
        scale = (whole_ptr[node + 1] - whole_ptr[node]) / max(ptr[row + 1] - ptr[row], 1)
        for entry in range(ptr[row], ptr[row + 1]):
            index[end], out[end] = source[entry], values[edges[entry]] * scale
            end += out[end] != 0
        index[end], out[end] = row, diagonal[node]
        end += out[end] != 0
        out_ptr[row + 1] = end
    return out_ptr, index[:end], out[:end]
