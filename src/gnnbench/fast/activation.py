"""An activation and the dropout after it, in fewer passes over the states."""

from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.fast.dropout import draw_key, kept
from gnnbench.fast.kernel import Kernel, compiled, runs_on
from gnnbench.fast.simd import LANES, exp, load, maximum, store
from gnnbench.models.layers import Activation


@compiled
def _relu_drop(key: np.uint32, p: float, x: ndarray) -> ndarray:
    out, scale = np.empty_like(x), np.float32(1 / (1 - p))
    for i in range(len(x)):
        out[i] = x[i] * (scale if kept(i, key, p) & (x[i] > 0) else np.float32(0))
    return out


@compiled
def _relu_drop_backward(p: float, out: ndarray, grad: ndarray) -> ndarray:
    grad_x, scale = np.empty_like(out), np.float32(1 / (1 - p))
    for i in range(len(out)):
        grad_x[i] = grad[i] * (scale if out[i] > 0 else np.float32(0))
    return grad_x


class _ReluDrop(torch.autograd.Function):
    """Keeps only its output, which the next layer keeps anyway."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, p: float) -> Tensor:
        out = torch.from_numpy(_relu_drop(draw_key(), p, x.numpy(force=True).ravel()).reshape(x.shape))
        ctx.p = p
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        flat = (tensor.numpy(force=True).ravel() for tensor in (*ctx.saved_tensors, grad))
        return torch.from_numpy(_relu_drop_backward(ctx.p, *flat).reshape(grad.shape)), None


@compiled
def _elu(x: ndarray) -> ndarray:
    out = np.empty_like(x)
    for i in range(0, x.size, LANES):
        value = load(x, i, x.size - i)
        store(out, i, x.size - i, maximum(value, 0) + (exp(0 - maximum(0 - value, 0)) - 1))
    return out


@compiled
def _elu_backward(x: ndarray, out: ndarray, grad: ndarray) -> tuple[ndarray]:
    """The slope is 1 above zero, and exp(x) = out + 1 below it."""
    grad_x = np.empty_like(out)
    for i in range(0, out.size, LANES):
        left = out.size - i
        slope = 1 - maximum(0 - load(out, i, left), 0)
        store(grad_x, i, left, load(grad, i, left) * slope)
    return (grad_x,)


elu = Kernel(_elu, _elu_backward)


class FastActivation(Activation):
    @staticmethod
    def supports(module: Any) -> bool:
        return True

    def forward(self, x: Tensor) -> Tensor:
        if runs_on(x.device) and type(self.function) is nn.ELU:
            return self.dropout(elu((), x))
        if runs_on(x.device) and type(self.function) is nn.ReLU and self.training and self.dropout.p:
            return _ReluDrop.apply(x, float(self.dropout.p))
        return super().forward(x)
