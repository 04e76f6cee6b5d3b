"""Turn a pair of NumPy functions into a differentiable operation on CPU tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnbench.jit import jit

# Not "nnan" or "ninf": a run that diverges must still show it.
compiled = jit(error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})


def runs_on(device: torch.device) -> bool:
    return device.type == "cpu"


@dataclass(frozen=True)
class Kernel:
    """`forward(*constants, *inputs)` gives the output; `backward(*constants, *inputs, output, grad)` gives
    a gradient for each input."""

    forward: Callable[..., np.ndarray]
    backward: Callable[..., tuple[np.ndarray, ...]]

    def __call__(self, constants: tuple[Any, ...], *inputs: Tensor) -> Tensor:
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs):
            return _Recorded.apply(self, constants, *inputs)
        return torch.from_numpy(self.forward(*constants, *map(_array, inputs)))


def _array(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.numpy(force=True))


class _Recorded(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, kernel: Kernel, constants: tuple[Any, ...], *inputs: Tensor) -> Tensor:
        output = kernel(constants, *inputs)
        ctx.kernel, ctx.constants = kernel, constants
        ctx.save_for_backward(*inputs, output)
        return output

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        grads = ctx.kernel.backward(*ctx.constants, *map(_array, (*ctx.saved_tensors, grad)))
        return None, None, *map(torch.from_numpy, grads)
