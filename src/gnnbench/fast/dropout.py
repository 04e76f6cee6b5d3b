"""Dropout that hashes each value's position with one random key, so that no mask is drawn, stored or read."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from gnnbench.fast.kernel import as_flat_array, compiled, kernels_run_on
from gnnbench.fast.stand_in import StandIn
from gnnbench.graph.sparse import SomeMatrix, Sparse

MAX_UINT32 = 0xFFFFFFFF
GOLDEN_RATIO_BITS = 0x9E3779B9  # 2**32 over the golden ratio, which sends consecutive positions far apart


def draw_key() -> np.uint32:
    """Draw the key of one mask. It comes from torch's generator, so seeding and resuming need no other state."""
    return np.uint32(torch.randint(2**32, ()).item())


@numba.njit(inline="always")
def is_kept(position: int, key: np.uint32, p: float) -> bool:
    """Return False with probability p. The shifts and multipliers are those of Wellons's `lowbias32` hash."""
    bits = np.uint32(np.uint32(position) * np.uint32(GOLDEN_RATIO_BITS) + key)
    bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x7FEB352D))
    bits = np.uint32((bits ^ (bits >> np.uint32(15))) * np.uint32(0x846CA68B))
    return bits >= np.uint32(p * MAX_UINT32)  # type: ignore[return-value]


@compiled
def _drop(key: np.uint32, p: float, x: np.ndarray) -> np.ndarray:
    out = np.empty_like(x)
    scale = np.float32(1 / (1 - p))
    for i in range(x.size):
        out[i] = x[i] * (scale if is_kept(i, key, p) else np.float32(0))
    return out


@compiled
def _drop_reordered(key: np.uint32, p: float, x: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Apply the mask of `_drop` to values in another order: `x[i]` was at `positions[i]`."""
    out = np.empty_like(x)
    scale = np.float32(1 / (1 - p))
    for i in range(x.size):
        out[i] = x[i] * (scale if is_kept(positions[i], key, p) else np.float32(0))
    return out


def _drop_tensor(key: np.uint32, p: float, x: Tensor) -> Tensor:
    return torch.from_numpy(_drop(key, p, as_flat_array(x)).reshape(x.shape))


class _DenseDropout(torch.autograd.Function):
    """Saves only the key for the backward pass, where a `Kernel` would hold on to the input."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, key: np.uint32, p: float) -> Tensor:
        ctx.key = key
        ctx.p = p
        return _drop_tensor(key, p, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _drop_tensor(ctx.key, ctx.p, grad), None, None


class _DroppedSparse(Sparse):
    """A sparse matrix after dropout.

    To transpose it, the same mask is applied to the intact matrix's cached transpose, which is faster than
    reordering the values.
    """

    def __init__(self, intact: Sparse, key: np.uint32, p: float) -> None:
        values = _drop(key, p, intact.values.numpy())
        super().__init__(intact.pattern, torch.from_numpy(values))
        self.intact = intact
        self.key = key
        self.p = p

    @cached_property
    def T(self) -> Sparse:
        pattern, positions = self.pattern.transposed
        values = _drop_reordered(self.key, self.p, self.intact.T.values.numpy(), positions.numpy())
        return Sparse(pattern, torch.from_numpy(values))

    def __getitem__(self, rows: slice) -> Sparse:
        if rows.stop == self.shape[0]:
            return self
        return _DroppedSparse(self.intact[rows], self.key, self.p)


def dropout(x: SomeMatrix, p: float, training: bool) -> SomeMatrix:
    """A faster `F.dropout`, for a dense or a sparse `x`."""
    if not training or p == 0:
        return x
    values = x.values if isinstance(x, Sparse) else x
    has_kernel = kernels_run_on(values.device) and values.dtype == torch.float32 and p != 1
    if not has_kernel:
        return F.dropout(x, p)  # type: ignore[arg-type, return-value]
    if isinstance(x, Sparse):
        return _DroppedSparse(x, draw_key(), float(p))  # type: ignore[return-value]
    return _DenseDropout.apply(x, draw_key(), float(p))


class FastDropout(StandIn, nn.Dropout):
    def forward(self, x: SomeMatrix) -> SomeMatrix:
        return dropout(x, self.p, self.training)


class FastDropoutMode(TorchFunctionMode):
    """While this is active, `F.dropout` is the faster one, whoever calls it. Every other torch call is a bit slower."""

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is F.dropout and type(args[0]) is Tensor and not kwargs["inplace"] and 0 < kwargs["p"] < 1:
            return dropout(args[0], kwargs["p"], kwargs["training"])
        return function(*args, **kwargs)
