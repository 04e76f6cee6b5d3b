"""Graph attention on the CPU, with no tensor of a message per edge.

All kernels take the CSR `ptr` and `index` of the edges. Node arrays are [N, H, C] for H heads of C
channels, and edge arrays are [E, H].
"""

import numpy as np
from numpy import ndarray

from gnnbench.fast.kernel import Kernel, compiled
from gnnbench.fast.simd import axpy, dot

ONE = np.float32(1)


@compiled
def _head_dots(x: ndarray, att: ndarray, rows: int) -> ndarray:
    _, heads, channels = x.shape
    out, flat, flat_att = np.empty((rows, heads), np.float32), x.ravel(), att.ravel()
    for i in range(rows):
        for h in range(heads):
            out[i, h] = dot(channels, flat, (i * heads + h) * channels, flat_att, h * channels)
    return out


@compiled
def _head_dots_backward(x: ndarray, att: ndarray, grad: ndarray, grad_x: ndarray) -> ndarray:
    """Add to `grad_x`, and return the gradient of `att`."""
    _, heads, channels = x.shape
    flat, flat_att, flat_grad_x = x.ravel(), att.ravel(), grad_x.ravel()
    grad_att = np.zeros(att.size, np.float32)
    for i in range(len(grad)):
        for h in range(heads):
            axpy(channels, grad[i, h], flat_att, h * channels, flat_grad_x, (i * heads + h) * channels)
            axpy(channels, grad[i, h], flat, (i * heads + h) * channels, grad_att, h * channels)
    return grad_att.reshape(att.shape)


@compiled
def _gat(ptr: ndarray, index: ndarray, slope: float, x: ndarray, att_src: ndarray, att_dst: ndarray) -> ndarray:
    sources, targets = _head_dots(x, att_src, len(x)), _head_dots(x, att_dst, len(ptr) - 1)
    scores, leak = np.empty((len(index), x.shape[1]), np.float32), np.float32(slope)
    for i in range(len(ptr) - 1):
        for h in range(x.shape[1]):
            for e in range(ptr[i], ptr[i + 1]):
                score = sources[index[e], h] + targets[i, h]
                scores[e, h] = max(score, np.float32(0)) + leak * min(score, np.float32(0))
    return scores


@compiled
def _gat_backward(
    ptr: ndarray,
    index: ndarray,
    slope: float,
    x: ndarray,
    att_src: ndarray,
    att_dst: ndarray,
    scores: ndarray,
    grad: ndarray,
) -> tuple[ndarray, ...]:
    heads, leak = x.shape[1], np.float32(slope)
    sources, targets = np.zeros((len(x), heads), np.float32), np.zeros((len(ptr) - 1, heads), np.float32)
    for i in range(len(ptr) - 1):
        for e in range(ptr[i], ptr[i + 1]):
            for h in range(heads):
                change = grad[e, h] * (leak + (ONE - leak) * np.float32(scores[e, h] > 0))
                sources[index[e], h] += change
                targets[i, h] += change
    grad_x = np.zeros_like(x)
    return grad_x, _head_dots_backward(x, att_src, sources, grad_x), _head_dots_backward(x, att_dst, targets, grad_x)


@compiled
def _shift(ptr: ndarray, scores: ndarray) -> ndarray:
    out = np.empty_like(scores)
    for i in range(len(ptr) - 1):
        for h in range(scores.shape[1]):
            top = np.float32(-np.inf)
            for e in range(ptr[i], ptr[i + 1]):
                top = max(top, scores[e, h])
            for e in range(ptr[i], ptr[i + 1]):
                out[e, h] = scores[e, h] - top
    return out


@compiled
def _divide(ptr: ndarray, weights: ndarray) -> ndarray:
    for i in range(len(ptr) - 1):
        for h in range(weights.shape[1]):
            total = np.float32(0)
            for e in range(ptr[i], ptr[i + 1]):
                total += weights[e, h]
            for e in range(ptr[i], ptr[i + 1]):
                weights[e, h] *= ONE / total
    return weights


def _softmax(ptr: ndarray, index: ndarray, scores: ndarray) -> ndarray:
    shifted = _shift(ptr, scores)
    return _divide(ptr, np.exp(shifted, out=shifted))  # NumPy's exp is vectorised and Numba's is not


@compiled
def _softmax_backward(ptr: ndarray, index: ndarray, scores: ndarray, weights: ndarray, grad: ndarray) -> tuple[ndarray]:
    out = np.empty_like(weights)
    for i in range(len(ptr) - 1):
        for h in range(weights.shape[1]):
            mean = np.float32(0)
            for e in range(ptr[i], ptr[i + 1]):
                mean += weights[e, h] * grad[e, h]
            for e in range(ptr[i], ptr[i + 1]):
                out[e, h] = weights[e, h] * (grad[e, h] - mean)
    return (out,)


@compiled
def _weighted_sum(ptr: ndarray, index: ndarray, weights: ndarray, x: ndarray) -> ndarray:
    _, heads, channels = x.shape
    out = np.zeros((len(ptr) - 1, heads, channels), np.float32)
    flat, flat_out = x.ravel(), out.ravel()
    for i in range(len(ptr) - 1):
        for e in range(ptr[i], ptr[i + 1]):
            j = index[e]
            for h in range(heads):
                axpy(channels, weights[e, h], flat, (j * heads + h) * channels, flat_out, (i * heads + h) * channels)
    return out


@compiled
def _weighted_sum_backward(
    ptr: ndarray, index: ndarray, weights: ndarray, x: ndarray, out: ndarray, grad: ndarray
) -> tuple[ndarray, ndarray]:
    _, heads, channels = x.shape
    grad_weights, grad_x = np.empty_like(weights), np.zeros_like(x)
    flat, flat_grad, flat_grad_x = x.ravel(), grad.ravel(), grad_x.ravel()
    for i in range(len(ptr) - 1):
        for e in range(ptr[i], ptr[i + 1]):
            j = index[e]
            for h in range(heads):
                target, source = (i * heads + h) * channels, (j * heads + h) * channels
                grad_weights[e, h] = dot(channels, flat_grad, target, flat, source)
                axpy(channels, weights[e, h], flat_grad, target, flat_grad_x, source)
    return grad_weights, grad_x


gat_scores = Kernel(_gat, _gat_backward)
softmax = Kernel(_softmax, _softmax_backward)
weighted_sum = Kernel(_weighted_sum, _weighted_sum_backward)
