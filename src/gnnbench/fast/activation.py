"""An activation and the dropout after it, in fewer passes over the states."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.fast.dropout import draw_key, is_kept
from gnnbench.fast.kernel import Kernel, as_flat_array, compiled, kernels_run_on
from gnnbench.fast.lanes import LANES, load, maximum, store
from gnnbench.fast.simd import exp
from gnnbench.fast.stand_in import StandIn
from gnnbench.models.layers import Activation


@compiled
def _relu_dropout(key: np.uint32, p: float, x: ndarray) -> ndarray:
    out = np.empty_like(x)
    scale = np.float32(1 / (1 - p))
    for i in range(len(x)):
        passes = is_kept(i, key, p) & (x[i] > 0)  # `and` would branch, and keep the loop from being vectorised
        out[i] = x[i] * (scale if passes else np.float32(0))
    return out


@compiled
def _relu_dropout_backward(p: float, out: ndarray, grad: ndarray) -> ndarray:
    grad_x = np.empty_like(out)
    scale = np.float32(1 / (1 - p))
    for i in range(len(out)):
        grad_x[i] = grad[i] * (scale if out[i] > 0 else np.float32(0))
    return grad_x


class _ReluDropout(torch.autograd.Function):
    """ReLU and then dropout. It saves only its output for the backward pass, which the next layer saves anyway."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, p: float) -> Tensor:
        values = _relu_dropout(draw_key(), p, as_flat_array(x))
        out = torch.from_numpy(values.reshape(x.shape))
        ctx.p = p
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (out,) = ctx.saved_tensors
        grad_x = _relu_dropout_backward(ctx.p, as_flat_array(out), as_flat_array(grad))
        return torch.from_numpy(grad_x.reshape(grad.shape)), None


@compiled
def _elu(x: ndarray) -> ndarray:
    out = np.empty_like(x)
    for i in range(0, x.size, LANES):
        count = x.size - i
        value = load(x, i, count)
        positive_part = maximum(value, 0)
        negative_part = 0 - maximum(0 - value, 0)
        store(out, i, count, positive_part + (exp(negative_part) - 1))
    return out


@compiled
def _elu_backward(x: ndarray, out: ndarray, grad: ndarray) -> tuple[ndarray]:
    """The slope is 1 above zero, and exp(x) = out + 1 below it."""
    grad_x = np.empty_like(out)
    for i in range(0, out.size, LANES):
        count = out.size - i
        slope = 1 - maximum(0 - load(out, i, count), 0)
        store(grad_x, i, count, load(grad, i, count) * slope)
    return (grad_x,)


elu = Kernel(_elu, _elu_backward)


class FastActivation(StandIn, Activation):
    def forward(self, x: Tensor) -> Tensor:
        if kernels_run_on(x.device):
            function_class = type(self.function)
            if function_class is nn.ELU:
                return self.dropout(elu((), x))
            if function_class is nn.ReLU and self.training and self.dropout.p > 0:
                return _ReluDropout.apply(x, float(self.dropout.p))
        return super().forward(x)
