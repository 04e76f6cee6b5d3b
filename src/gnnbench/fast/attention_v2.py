"""GATv2's scores, att . leaky_relu(source + target), with arrays as in `attention`."""

import numpy as np
from numpy import ndarray

from gnnbench.fast.kernel import Kernel, compiled
from gnnbench.fast.simd import LANES, above, fill, load, store, total


@compiled
def _scores(ptr: ndarray, index: ndarray, slope: float, sources: ndarray, targets: ndarray, att: ndarray) -> ndarray:
    _, heads, width = att.shape
    scores = np.zeros((len(index), heads), np.float32)
    for i in range(len(ptr) - 1):
        for h in range(heads):
            for k in range(0, width, LANES):
                target, weight = (
                    load(targets, (i * heads + h) * width + k, width - k),
                    load(att, h * width + k, width - k),
                )
                for e in range(ptr[i], ptr[i + 1]):
                    both = load(sources, (index[e] * heads + h) * width + k, width - k) + target
                    scores[e, h] += total(weight * both * (slope + (1 - slope) * above(both, 0)))
    return scores


@compiled
def _scores_backward(
    ptr: ndarray,
    index: ndarray,
    slope: float,
    sources: ndarray,
    targets: ndarray,
    att: ndarray,
    out: ndarray,
    grad: ndarray,
) -> tuple[ndarray, ...]:
    _, heads, width = att.shape
    grad_sources, grad_targets, grad_att = np.zeros_like(sources), np.empty_like(targets), np.zeros_like(att)
    for i in range(len(ptr) - 1):
        for h in range(heads):
            for k in range(0, width, LANES):
                here, own, n = (i * heads + h) * width + k, h * width + k, width - k
                target, weight, changes, for_att = (
                    load(targets, here, n),
                    load(att, own, n),
                    fill(0),
                    load(grad_att, own, n),
                )
                for e in range(ptr[i], ptr[i + 1]):
                    at = (index[e] * heads + h) * width + k
                    both = load(sources, at, n) + target
                    change = grad[e, h] * (slope + (1 - slope) * above(both, 0))
                    store(grad_sources, at, n, load(grad_sources, at, n) + change * weight)
                    changes, for_att = changes + change, for_att + change * both
                store(grad_targets, here, n, changes * weight)
                store(grad_att, own, n, for_att)
    return grad_sources, grad_targets, grad_att


gatv2_scores = Kernel(_scores, _scores_backward)
