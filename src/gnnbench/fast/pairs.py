"""Inner products of pairs of nodes, with no tensor of a state per pair."""

from typing import Any

import numpy as np
from numpy import ndarray
from torch import Tensor

from gnnbench.fast.kernel import Kernel, compiled, runs_on
from gnnbench.fast.simd import axpy, dot
from gnnbench.models.heads import PairDot


@compiled
def _dots(pairs: ndarray, states: ndarray) -> ndarray:
    width, out = states.shape[1], np.empty((len(pairs), 1), np.float32)
    for k in range(len(pairs)):
        out[k, 0] = dot(width, states, pairs[k, 0] * width, states, pairs[k, 1] * width)
    return out


@compiled
def _dots_backward(pairs: ndarray, states: ndarray, out: ndarray, grad: ndarray) -> tuple[ndarray]:
    width, grad_states = states.shape[1], np.zeros_like(states)
    for k in range(len(pairs)):
        a, b = pairs[k, 0] * width, pairs[k, 1] * width
        axpy(width, grad[k, 0], states, a, grad_states, b)
        axpy(width, grad[k, 0], states, b, grad_states, a)
    return (grad_states,)


dots = Kernel(_dots, _dots_backward)


class FastPairDot(PairDot):
    @staticmethod
    def supports(head: Any) -> bool:
        return True

    def forward(self, states: Tensor, pairs: Tensor, attr: None = None) -> Tensor:
        return dots((pairs.numpy(),), states) if runs_on(states.device) else super().forward(states, pairs)
