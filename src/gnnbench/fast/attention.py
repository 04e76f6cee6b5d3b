"""Graph attention on the CPU, with no tensor of a message per edge.

All kernels take the CSR `ptr` and `index` of the edges. Node arrays are [N, H, C] for H heads of C
channels, and edge arrays are [E, H]. Lanes run over the heads of an edge, or the channels of a head.
"""

import numpy as np
from numpy import ndarray

from gnnbench.fast.kernel import Kernel, compiled
from gnnbench.fast.simd import LANES, above, exp, fill, load, maximum, store, total


@compiled
def _head_dots(x: ndarray, att: ndarray) -> ndarray:
    """[N, H]: each head's channels times its attention vector."""
    rows, heads, width = x.shape
    out = np.zeros((rows, heads), np.float32)
    for i in range(rows):
        for k in range(0, width, LANES):
            for h in range(heads):
                out[i, h] += total(
                    load(x, (i * heads + h) * width + k, width - k) * load(att, h * width + k, width - k)
                )
    return out


@compiled
def _head_dots_backward(x: ndarray, att: ndarray, grad: ndarray, grad_x: ndarray) -> ndarray:
    """Add to `grad_x`, and return the gradient of `att`."""
    _, heads, width = x.shape
    grad_att = np.zeros_like(att)
    for i in range(len(grad)):
        for k in range(0, width, LANES):
            for h in range(heads):
                at, own, n = (i * heads + h) * width + k, h * width + k, width - k
                store(grad_x, at, n, load(grad_x, at, n) + grad[i, h] * load(att, own, n))
                store(grad_att, own, n, load(grad_att, own, n) + grad[i, h] * load(x, at, n))
    return grad_att


@compiled
def _add_ends(ptr: ndarray, index: ndarray, slope: float, sources: ndarray, targets: ndarray) -> ndarray:
    heads = sources.shape[1]
    scores = np.empty((len(index), heads), np.float32)
    for h in range(0, heads, LANES):
        for i in range(len(ptr) - 1):
            target = load(targets, i * heads + h, heads - h)
            for e in range(ptr[i], ptr[i + 1]):
                score = load(sources, index[e] * heads + h, heads - h) + target
                store(scores, e * heads + h, heads - h, score * (slope + (1 - slope) * above(score, 0)))
    return scores


@compiled
def _add_ends_backward(
    ptr: ndarray, index: ndarray, slope: float, scores: ndarray, grad: ndarray, rows: int
) -> tuple[ndarray, ndarray]:
    heads = scores.shape[1]
    sources, targets = np.zeros((rows, heads), np.float32), np.zeros((len(ptr) - 1, heads), np.float32)
    for h in range(0, heads, LANES):
        for i in range(len(ptr) - 1):
            target, n = fill(0), heads - h
            for e in range(ptr[i], ptr[i + 1]):
                change = load(grad, e * heads + h, n) * (slope + (1 - slope) * above(load(scores, e * heads + h, n), 0))
                store(sources, index[e] * heads + h, n, load(sources, index[e] * heads + h, n) + change)
                target = target + change
            store(targets, i * heads + h, n, target)
    return sources, targets


def _gat(ptr: ndarray, index: ndarray, slope: float, x: ndarray, att_src: ndarray, att_dst: ndarray) -> ndarray:
    return _add_ends(ptr, index, slope, _head_dots(x, att_src), _head_dots(x[: len(ptr) - 1], att_dst))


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
    (sources, targets), grad_x = _add_ends_backward(ptr, index, slope, scores, grad, len(x)), np.zeros_like(x)
    return grad_x, _head_dots_backward(x, att_src, sources, grad_x), _head_dots_backward(x, att_dst, targets, grad_x)


@compiled
def _softmax(ptr: ndarray, index: ndarray, scores: ndarray) -> ndarray:
    heads, weights = scores.shape[1], np.empty_like(scores)
    for h in range(0, heads, LANES):
        for i in range(len(ptr) - 1):
            top, summed, n = fill(-np.inf), fill(0), heads - h
            for e in range(ptr[i], ptr[i + 1]):
                top = maximum(top, load(scores, e * heads + h, n))
            for e in range(ptr[i], ptr[i + 1]):
                weight = exp(load(scores, e * heads + h, n) - top)
                store(weights, e * heads + h, n, weight)
                summed = summed + weight
            for e in range(ptr[i], ptr[i + 1]):
                store(weights, e * heads + h, n, load(weights, e * heads + h, n) / summed)
    return weights


@compiled
def _softmax_backward(ptr: ndarray, index: ndarray, scores: ndarray, weights: ndarray, grad: ndarray) -> tuple[ndarray]:
    heads, out = scores.shape[1], np.empty_like(scores)
    for h in range(0, heads, LANES):
        for i in range(len(ptr) - 1):
            mean, n = fill(0), heads - h
            for e in range(ptr[i], ptr[i + 1]):
                mean = mean + load(weights, e * heads + h, n) * load(grad, e * heads + h, n)
            for e in range(ptr[i], ptr[i + 1]):
                store(out, e * heads + h, n, load(weights, e * heads + h, n) * (load(grad, e * heads + h, n) - mean))
    return (out,)


@compiled
def _weighted_sum(ptr: ndarray, index: ndarray, weights: ndarray, x: ndarray) -> ndarray:
    _, heads, width = x.shape
    out = np.empty((len(ptr) - 1, heads, width), np.float32)
    for i in range(len(ptr) - 1):
        for h in range(heads):
            for k in range(0, width, LANES):
                summed = fill(0)
                for e in range(ptr[i], ptr[i + 1]):
                    summed = summed + weights[e, h] * load(x, (index[e] * heads + h) * width + k, width - k)
                store(out, (i * heads + h) * width + k, width - k, summed)
    return out


@compiled
def _weighted_sum_backward(
    ptr: ndarray, index: ndarray, weights: ndarray, x: ndarray, out: ndarray, grad: ndarray
) -> tuple[ndarray, ndarray]:
    _, heads, width = x.shape
    grad_weights, grad_x = np.zeros_like(weights), np.zeros_like(x)
    for i in range(len(ptr) - 1):
        for h in range(heads):
            for k in range(0, width, LANES):
                change, n = load(grad, (i * heads + h) * width + k, width - k), width - k
                for e in range(ptr[i], ptr[i + 1]):
                    at = (index[e] * heads + h) * width + k
                    grad_weights[e, h] += total(change * load(x, at, n))
                    store(grad_x, at, n, load(grad_x, at, n) + weights[e, h] * change)
    return grad_weights, grad_x


gat_scores = Kernel(_gat, _gat_backward)
softmax = Kernel(_softmax, _softmax_backward)
weighted_sum = Kernel(_weighted_sum, _weighted_sum_backward)
