"""Dropout from a hash of each value's position, so that no mask is drawn, stored or read."""

from functools import cached_property
from typing import Any

import numba
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnbench.fast.kernel import compiled, runs_on
from gnnbench.graph.sparse import Sparse


def draw_key() -> np.uint32:
    """Torch's generator stays the only random state, so seeding and resuming need know no other."""
    return np.uint32(torch.randint(2**32, ()).item())


@numba.njit(inline="always")
def kept(position: int, key: np.uint32, p: float) -> bool:
    """False with probability p. The constants are those of Wellons's `lowbias32` integer hash."""
    bits = np.uint32(np.uint32(position) * np.uint32(0x9E3779B9) + key)
    bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x7FEB352D))
    bits = np.uint32((bits ^ (bits >> np.uint32(15))) * np.uint32(0x846CA68B))
    return bits >= np.uint32(p * 0xFFFFFFFF)  # type: ignore[return-value]


@compiled
def _drop(key: np.uint32, p: float, x: np.ndarray) -> np.ndarray:
    out, scale = np.empty_like(x), np.float32(1 / (1 - p))
    for i in range(x.size):
        out[i] = x[i] * (scale if kept(i, key, p) else np.float32(0))
    return out


class _Drop(torch.autograd.Function):
    """Not a `Kernel`, which would hold on to the input."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, key: np.uint32, p: float) -> Tensor:
        ctx.mask = key, p
        return torch.from_numpy(_drop(key, p, x.numpy(force=True).ravel()).reshape(x.shape))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _Drop.forward(ctx, grad, *ctx.mask), None, None


@compiled
def _drop_at(key: np.uint32, p: float, x: np.ndarray, positions: np.ndarray) -> np.ndarray:
    out, scale = np.empty_like(x), np.float32(1 / (1 - p))
    for i in range(x.size):
        out[i] = x[i] * (scale if kept(positions[i], key, p) else np.float32(0))
    return out


class _Dropped(Sparse):
    """Its transpose comes from the intact matrix's, which is kept, rather than from shuffling the values."""

    def __init__(self, intact: Sparse, key: np.uint32, p: float) -> None:
        super().__init__(intact.pattern, torch.from_numpy(_drop(key, p, intact.values.numpy())))
        self.intact, self.mask = intact, (key, p)

    @cached_property
    def T(self) -> Sparse:
        pattern, positions = self.pattern.transposed
        return Sparse(pattern, torch.from_numpy(_drop_at(*self.mask, self.intact.T.values.numpy(), positions.numpy())))

    def __getitem__(self, rows: slice) -> Sparse:
        return self if rows.stop == self.shape[0] else _Dropped(self.intact[rows], *self.mask)


def dropout(x: Any, p: float, training: bool) -> Any:
    if not training or p == 0:
        return x
    values = x.values if isinstance(x, Sparse) else x
    if not runs_on(values.device) or values.dtype != torch.float32 or p == 1:
        return F.dropout(x, p)
    return (_Drop.apply if values is x else _Dropped)(x, draw_key(), float(p))


class FastDropout(nn.Dropout):
    def forward(self, x: Any) -> Any:
        return dropout(x, self.p, self.training)
