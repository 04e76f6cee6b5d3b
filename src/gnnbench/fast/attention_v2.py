"""GATv2's scores, att . leaky_relu(source + target), with arrays as in `attention`."""

import numpy as np
from numpy import ndarray

from gnnbench.fast.kernel import Kernel, compiled
from gnnbench.fast.simd import dot


@compiled
def _scores(ptr: ndarray, index: ndarray, slope: float, sources: ndarray, targets: ndarray, att: ndarray) -> ndarray:
    _, heads, channels = att.shape
    left, right, flat_att = sources.reshape(-1, att.size), targets.reshape(-1, att.size), att.ravel()
    scores, mixed, leak = np.empty((len(index), heads), np.float32), np.empty(att.size, np.float32), np.float32(slope)
    for i in range(len(ptr) - 1):
        for e in range(ptr[i], ptr[i + 1]):
            j = index[e]
            for k in range(att.size):
                total = left[j, k] + right[i, k]
                mixed[k] = total * (np.float32(1) if total > 0 else leak)
            for h in range(heads):
                scores[e, h] = dot(channels, mixed, h * channels, flat_att, h * channels)
    return scores


@compiled
def _scores_backward(
    ptr: ndarray,
    index: ndarray,
    slope: float,
    sources: ndarray,
    targets: ndarray,
    att: ndarray,
    _: ndarray,
    grad: ndarray,
) -> tuple[ndarray, ...]:
    left, right, flat_att = sources.reshape(-1, att.size), targets.reshape(-1, att.size), att.ravel()
    grad_left, grad_right, grad_att = np.zeros_like(left), np.zeros_like(right), np.zeros_like(flat_att)
    spread, leak, head = (
        np.empty_like(flat_att),
        np.float32(slope),
        np.arange(att.size, dtype=np.uint32) // att.shape[2],
    )
    for i in range(len(ptr) - 1):
        for e in range(ptr[i], ptr[i + 1]):
            j = index[e]
            for k in range(att.size):
                spread[k] = grad[e, head[k]]
            for k in range(att.size):
                total = left[j, k] + right[i, k]
                change = spread[k] * (np.float32(1) if total > 0 else leak)
                grad_att[k] += change * total
                grad_left[j, k] += change * flat_att[k]
                grad_right[i, k] += change * flat_att[k]
    return grad_left.reshape(sources.shape), grad_right.reshape(targets.shape), grad_att.reshape(att.shape)


gatv2_scores = Kernel(_scores, _scores_backward)
