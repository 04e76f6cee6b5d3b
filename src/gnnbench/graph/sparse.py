"""A constant sparse matrix whose product with a dense one is fast both forward and backward."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnbench.jit import jit


class Pattern:
    """Where a matrix's entries are: row i has the columns `index[ptr[i]:ptr[i + 1]]`."""

    def __init__(self, ptr: np.ndarray, index: np.ndarray, num_columns: int, device: torch.device) -> None:
        self.ptr, self.index = ptr.astype(np.int32, copy=False), index.astype(np.int32, copy=False)
        self.shape, self.device = (len(ptr) - 1, num_columns), device
        self._prefixes: dict[int, Pattern] = {}

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Unsigned, which spares a kernel the check for negative positions."""
        return self.ptr.view(np.uint32), self.index.view(np.uint32)

    @cached_property
    def edge_index(self) -> Tensor:
        """The entries as edges from column to row."""
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.ptr))
        return torch.from_numpy(np.stack([self.index, rows])).to(self.device)

    @cached_property
    def tensors(self) -> tuple[Tensor, Tensor]:
        return torch.from_numpy(self.ptr).to(self.device), torch.from_numpy(self.index).to(self.device)

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transpose, and the position that each of its entries has here."""
        ptr, index, order = _transpose(self.ptr, self.index, self.shape[1])
        return Pattern(ptr, index, self.shape[0], self.device), torch.from_numpy(order).to(self.device)

    def prefix(self, rows: int) -> "Pattern":
        if rows not in self._prefixes:
            ptr = self.ptr[: rows + 1]
            self._prefixes[rows] = Pattern(ptr, self.index[: ptr[-1]], self.shape[1], self.device)
        return self._prefixes[rows]

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        # A weighted bag of embeddings is a row of the product. It beats torch's CSR product, on any device.
        ptr, index = self.tensors
        return F.embedding_bag(
            index, dense.contiguous(), ptr, mode="sum", per_sample_weights=values, include_last_offset=True
        )


class Sparse:
    """Goes wherever a dense matrix would into `@`, `[:rows]`, a linear layer or dropout."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values, self.shape = pattern, values, pattern.shape
        self._prefixes: dict[int, Sparse] = {}

    @classmethod
    def from_csr(
        cls, ptr: np.ndarray, index: np.ndarray, values: np.ndarray, num_columns: int, device: torch.device
    ) -> "Sparse":
        return cls(Pattern(ptr, index, num_columns, device), torch.from_numpy(values).to(device))

    @cached_property
    def T(self) -> "Sparse":
        pattern, order = self.pattern.transposed
        return Sparse(pattern, self.values.index_select(0, order))

    def __getitem__(self, rows: slice) -> "Sparse":
        if rows.stop == self.shape[0]:
            return self
        if rows.stop not in self._prefixes:
            pattern = self.pattern.prefix(rows.stop)
            self._prefixes[rows.stop] = Sparse(pattern, self.values[: len(pattern.index)])
        return self._prefixes[rows.stop]

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(self, dense)
        return self.pattern.times(self.values, dense.detach())

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is F.dropout:
            return Sparse(args[0].pattern, F.dropout(args[0].values, *args[1:], **kwargs))
        if function is not F.linear:
            return NotImplemented
        x, weight, bias = args[0], args[1], args[2] if len(args) == 3 else None
        return x @ weight.T if bias is None else x @ weight.T + bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix @ dense

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.T @ grad


@jit()
def _transpose(ptr: np.ndarray, index: np.ndarray, num_columns: int) -> tuple[np.ndarray, ...]:
    starts = np.zeros(num_columns + 2, np.int32)
    for column in index:
        starts[column + 2] += 1
    for column in range(num_columns):
        starts[column + 2] += starts[column + 1]
    rows, order = np.empty_like(index), np.empty_like(index)
    for row in range(len(ptr) - 1):
        for entry in range(ptr[row], ptr[row + 1]):
            place = starts[index[entry] + 1]
            starts[index[entry] + 1] += 1
            rows[place], order[place] = row, entry
    return starts[:-1], rows, order


def first_rows(x: Any, rows: int) -> Any:
    """`x[:rows]`. A slice of everything would still cost a copy in the backward pass."""
    return x if x.shape[0] == rows else x[:rows]
