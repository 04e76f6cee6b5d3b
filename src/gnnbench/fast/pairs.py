"""Inner products of pairs of nodes, without ever storing a state for each pair."""

import numpy as np
from numpy import ndarray
from torch import Tensor

from gnnbench.fast.kernel import Kernel, compiled, kernels_run_on
from gnnbench.fast.simd import axpy, dot
from gnnbench.fast.stand_in import StandIn
from gnnbench.models.heads import PairDot


@compiled
def _pair_dots(pairs: ndarray, states: ndarray) -> ndarray:
    channels = states.shape[1]
    out = np.empty((len(pairs), 1), np.float32)
    for pair in range(len(pairs)):
        first_at = pairs[pair, 0] * channels
        second_at = pairs[pair, 1] * channels
        out[pair, 0] = dot(channels, states, first_at, states, second_at)
    return out


@compiled
def _pair_dots_backward(pairs: ndarray, states: ndarray, out: ndarray, grad: ndarray) -> tuple[ndarray]:
    channels = states.shape[1]
    grad_states = np.zeros_like(states)
    for pair in range(len(pairs)):
        first_at = pairs[pair, 0] * channels
        second_at = pairs[pair, 1] * channels
        axpy(channels, grad[pair, 0], states, first_at, grad_states, second_at)
        axpy(channels, grad[pair, 0], states, second_at, grad_states, first_at)
    return (grad_states,)


pair_dots = Kernel(_pair_dots, _pair_dots_backward)


class FastPairDot(StandIn, PairDot):
    def forward(self, states: Tensor, pairs: Tensor, attr: None = None) -> Tensor:
        if kernels_run_on(states.device):
            return pair_dots((pairs.numpy(),), states)
        return super().forward(states, pairs)
