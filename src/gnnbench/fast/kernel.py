"""Turn a pair of NumPy functions into a differentiable operation on CPU tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnbench.jit import jit

# LLVM may reorder arithmetic, but must not assume away NaN and infinity: a run that diverges has to show it.
compiled = jit(error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})

Constants = tuple[np.ndarray | float, ...]  # a kernel's arguments that have no gradient


def kernels_run_on(device: torch.device) -> bool:
    return device.type == "cpu"


@dataclass(frozen=True)
class Kernel:
    """An operation on tensors, called as `kernel(constants, *inputs)`."""

    forward: Callable[..., np.ndarray]  # (*constants, *inputs) -> the output
    backward: Callable[..., tuple[np.ndarray, ...]]  # (*constants, *inputs, output, grad) -> each input's gradient

    def __call__(self, constants: Constants, *inputs: Tensor) -> Tensor:
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs):
            return _KernelFunction.apply(self, constants, *inputs)
        return torch.from_numpy(self.forward(*constants, *map(as_array, inputs)))


def as_array(tensor: Tensor) -> np.ndarray:
    """The tensor's values as a contiguous array, which shares its memory where it can."""
    return np.ascontiguousarray(tensor.numpy(force=True))


def as_flat_array(tensor: Tensor) -> np.ndarray:
    """Like `as_array`, in one dimension."""
    return tensor.numpy(force=True).ravel()


class _KernelFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, kernel: Kernel, constants: Constants, *inputs: Tensor) -> Tensor:
        output = kernel(constants, *inputs)  # Gradients are off in here, so this runs `kernel.forward`.
        ctx.kernel = kernel
        ctx.constants = constants
        ctx.save_for_backward(*inputs, output)
        return output

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        inputs_and_output = map(as_array, ctx.saved_tensors)
        grads = ctx.kernel.backward(*ctx.constants, *inputs_and_output, as_array(grad))
        return None, None, *map(torch.from_numpy, grads)
