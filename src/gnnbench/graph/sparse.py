"""A constant sparse matrix whose product with a dense one is fast both forward and backward."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnbench.jit import jit


class Pattern:
    """Where a matrix's entries are, in CSR form: row i has the columns `index[ptr[i]:ptr[i + 1]]`."""

    def __init__(self, ptr: np.ndarray, index: np.ndarray, num_columns: int, device: torch.device) -> None:
        self.ptr = ptr.astype(np.int32, copy=False)
        self.index = index.astype(np.int32, copy=False)
        self.shape = (len(ptr) - 1, num_columns)
        self.device = device
        self._prefixes: dict[int, Pattern] = {}

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """`ptr` and `index` for a kernel. They are unsigned, which spares Numba the check for negative positions."""
        return self.ptr.view(np.uint32), self.index.view(np.uint32)

    @cached_property
    def tensors(self) -> tuple[Tensor, Tensor]:
        """`ptr` and `index` on the device."""
        return torch.from_numpy(self.ptr).to(self.device), torch.from_numpy(self.index).to(self.device)

    @cached_property
    def edge_index(self) -> Tensor:
        """The entries as edges [2, E], each from its column to its row."""
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.ptr))
        return torch.from_numpy(np.stack([self.index, rows])).to(self.device)

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The pattern of the transpose, and the position that each of its entries has in this one."""
        num_rows, num_columns = self.shape
        ptr, index, positions = _transpose(self.ptr, self.index, num_columns)
        return Pattern(ptr, index, num_rows, self.device), torch.from_numpy(positions).to(self.device)

    def prefix(self, num_rows: int) -> "Pattern":
        """The pattern of the first rows."""
        if num_rows not in self._prefixes:
            ptr = self.ptr[: num_rows + 1]
            self._prefixes[num_rows] = Pattern(ptr, self.index[: ptr[-1]], self.shape[1], self.device)
        return self._prefixes[num_rows]

    def multiply(self, values: Tensor, dense: Tensor) -> Tensor:
        """The product of the matrix that has these `values` with a dense one."""
        # A weighted bag of embeddings is a row of the product. It beats torch's CSR product, on any device.
        ptr, index = self.tensors
        return F.embedding_bag(
            index, dense.contiguous(), ptr, mode="sum", per_sample_weights=values, include_last_offset=True
        )


class Sparse:
    """A sparse matrix that can take a dense one's place in `matrix @ x`, `matrix[:n]`, a linear layer and dropout."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern = pattern
        self.values = values
        self.shape = pattern.shape
        self._prefixes: dict[int, Sparse] = {}

    @classmethod
    def from_csr(
        cls, ptr: np.ndarray, index: np.ndarray, values: np.ndarray, num_columns: int, device: torch.device
    ) -> "Sparse":
        return cls(Pattern(ptr, index, num_columns, device), torch.from_numpy(values).to(device))

    @classmethod
    def of(cls, matrix: sp.csr_array, device: torch.device) -> "Sparse":
        return cls.from_csr(matrix.indptr, matrix.indices, matrix.data.astype(np.float32), matrix.shape[1], device)

    @cached_property
    def T(self) -> "Sparse":
        pattern, positions = self.pattern.transposed
        return Sparse(pattern, self.values.index_select(0, positions))

    def __getitem__(self, rows: slice) -> "Sparse":
        """The first rows. Only slices of the form `[:n]` are supported."""
        num_rows = rows.stop
        if num_rows == self.shape[0]:
            return self
        if num_rows not in self._prefixes:
            pattern = self.pattern.prefix(num_rows)
            self._prefixes[num_rows] = Sparse(pattern, self.values[: len(pattern.index)])
        return self._prefixes[num_rows]

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(self, dense)
        return self.pattern.multiply(self.values, dense.detach())

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., Tensor],
        types: tuple[type, ...],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> "Matrix":
        """Torch calls this in place of any of its functions that is given a `Sparse`."""
        if function is F.linear:
            return cls._linear(*args, **(kwargs or {}))
        if function is F.dropout:
            x, *options = args
            return Sparse(x.pattern, F.dropout(x.values, *options, **(kwargs or {})))
        return NotImplemented

    def _linear(self, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        product = self @ weight.T
        return product if bias is None else product + bias


Matrix = Tensor | Sparse
SomeMatrix = TypeVar("SomeMatrix", bound=Matrix)


def first_rows(x: SomeMatrix, num_rows: int) -> SomeMatrix:
    """Return `x[:num_rows]`, or `x` itself if that is all of it: even a full slice costs a copy of the gradient."""
    return x if x.shape[0] == num_rows else x[:num_rows]  # type: ignore[return-value]


def project(x: Matrix, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, for a dense or a sparse `x`."""
    return F.linear(x, weight, bias)  # type: ignore[arg-type]


class _Product(torch.autograd.Function):
    """`matrix @ dense`, whose gradient is a product with the matrix's cached transpose."""

    @staticmethod
    def forward(ctx: Any, matrix: Sparse, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix @ dense

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.T @ grad


@jit()
def _transpose(ptr: np.ndarray, index: np.ndarray, num_columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort the entries by column, by counting. Return the new `ptr` and `index`, and each entry's old position."""
    # `starts[c + 1]` is the next free place of column c. When all are filled, it is where column c + 1 starts.
    starts = np.zeros(num_columns + 2, np.int32)
    for column in index:
        starts[column + 2] += 1
    for column in range(num_columns):
        starts[column + 2] += starts[column + 1]
    rows = np.empty_like(index)
    positions = np.empty_like(index)
    for row in range(len(ptr) - 1):
        for entry in range(ptr[row], ptr[row + 1]):
            column = index[entry]
            place = starts[column + 1]
            starts[column + 1] += 1
            rows[place] = row
            positions[place] = entry
    return starts[:-1], rows, positions
