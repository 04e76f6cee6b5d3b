"""GATv2's score for each edge and head, att . leaky_relu(source + target). Arrays and names are as in `attention`."""

import numpy as np
from numpy import ndarray

from gnnbench.fast.kernel import Kernel, compiled
from gnnbench.fast.lanes import LANES, fill, load, store, total
from gnnbench.fast.simd import leaky_relu_slope


@compiled
def _scores(ptr: ndarray, index: ndarray, slope: float, sources: ndarray, targets: ndarray, att: ndarray) -> ndarray:
    _, heads, channels = att.shape
    scores = np.zeros((len(index), heads), np.float32)
    for node in range(len(ptr) - 1):
        for head in range(heads):
            for channel in range(0, channels, LANES):
                count = channels - channel
                target = load(targets, (node * heads + head) * channels + channel, count)
                weight = load(att, head * channels + channel, count)
                for edge in range(ptr[node], ptr[node + 1]):
                    source_at = (index[edge] * heads + head) * channels + channel
                    summed = load(sources, source_at, count) + target
                    scores[edge, head] += total(weight * summed * leaky_relu_slope(summed, slope))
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
) -> tuple[ndarray, ndarray, ndarray]:
    _, heads, channels = att.shape
    grad_sources = np.zeros_like(sources)
    grad_targets = np.empty_like(targets)
    grad_att = np.zeros_like(att)
    for node in range(len(ptr) - 1):
        for head in range(heads):
            for channel in range(0, channels, LANES):
                count = channels - channel
                node_at = (node * heads + head) * channels + channel
                att_at = head * channels + channel
                target = load(targets, node_at, count)
                weight = load(att, att_at, count)
                sum_for_target = fill(0)
                sum_for_att = load(grad_att, att_at, count)
                for edge in range(ptr[node], ptr[node + 1]):
                    source_at = (index[edge] * heads + head) * channels + channel
                    summed = load(sources, source_at, count) + target
                    sloped_grad = grad[edge, head] * leaky_relu_slope(summed, slope)
                    store(grad_sources, source_at, count, load(grad_sources, source_at, count) + sloped_grad * weight)
                    sum_for_target = sum_for_target + sloped_grad
                    sum_for_att = sum_for_att + sloped_grad * summed
                store(grad_targets, node_at, count, sum_for_target * weight)
                store(grad_att, att_at, count, sum_for_att)
    return grad_sources, grad_targets, grad_att


gatv2_scores = Kernel(_scores, _scores_backward)
