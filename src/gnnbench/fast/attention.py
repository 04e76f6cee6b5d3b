"""Graph attention on the CPU, without ever storing a message for each edge.

Node arrays are [N, H, C], for H heads of C channels, and edge arrays are [E, H]. The edges come as the `ptr` and
`index` of a CSR pattern: those of node i are `range(ptr[i], ptr[i + 1])`, and edge e comes from node `index[e]`.
The lanes of a register hold either the heads of an edge or the channels of a head. A name that ends in `_at` is
an offset into a flattened array, and `count` is the number of values that are left to fill the lanes with.
"""

import numpy as np
from numpy import ndarray

from gnnbench.fast.kernel import Kernel, compiled
from gnnbench.fast.lanes import LANES, fill, load, maximum, store, total
from gnnbench.fast.simd import exp, leaky_relu_slope


@compiled
def _head_dots(x: ndarray, att: ndarray) -> ndarray:
    """The inner product [N, H] of each head's channels with that head's attention vector."""
    num_nodes, heads, channels = x.shape
    out = np.zeros((num_nodes, heads), np.float32)
    for node in range(num_nodes):
        for channel in range(0, channels, LANES):
            count = channels - channel
            for head in range(heads):
                node_at = (node * heads + head) * channels + channel
                att_at = head * channels + channel
                out[node, head] += total(load(x, node_at, count) * load(att, att_at, count))
    return out


@compiled
def _head_dots_backward(x: ndarray, att: ndarray, grad: ndarray, grad_x: ndarray) -> ndarray:
    """Add the gradient of `x` to `grad_x`, and return the gradient of `att`."""
    _, heads, channels = x.shape
    grad_att = np.zeros_like(att)
    for node in range(len(grad)):
        for channel in range(0, channels, LANES):
            count = channels - channel
            for head in range(heads):
                node_at = (node * heads + head) * channels + channel
                att_at = head * channels + channel
                sum_for_x = load(grad_x, node_at, count) + grad[node, head] * load(att, att_at, count)
                store(grad_x, node_at, count, sum_for_x)
                sum_for_att = load(grad_att, att_at, count) + grad[node, head] * load(x, node_at, count)
                store(grad_att, att_at, count, sum_for_att)
    return grad_att


@compiled
def _edge_scores(ptr: ndarray, index: ndarray, slope: float, sources: ndarray, targets: ndarray) -> ndarray:
    """leaky_relu(source + target) for each edge, from each node's term [N, H] as a source and as a target."""
    heads = sources.shape[1]
    scores = np.empty((len(index), heads), np.float32)
    for head in range(0, heads, LANES):
        count = heads - head
        for node in range(len(ptr) - 1):
            target = load(targets, node * heads + head, count)
            for edge in range(ptr[node], ptr[node + 1]):
                score = load(sources, index[edge] * heads + head, count) + target
                store(scores, edge * heads + head, count, score * leaky_relu_slope(score, slope))
    return scores


@compiled
def _edge_scores_backward(
    ptr: ndarray, index: ndarray, slope: float, scores: ndarray, grad: ndarray, num_sources: int
) -> tuple[ndarray, ndarray]:
    heads = scores.shape[1]
    grad_sources = np.zeros((num_sources, heads), np.float32)
    grad_targets = np.zeros((len(ptr) - 1, heads), np.float32)
    for head in range(0, heads, LANES):
        count = heads - head
        for node in range(len(ptr) - 1):
            grad_target = fill(0)
            for edge in range(ptr[node], ptr[node + 1]):
                edge_at = edge * heads + head
                source_at = index[edge] * heads + head
                grad_sum = load(grad, edge_at, count) * leaky_relu_slope(load(scores, edge_at, count), slope)
                store(grad_sources, source_at, count, load(grad_sources, source_at, count) + grad_sum)
                grad_target = grad_target + grad_sum
            store(grad_targets, node * heads + head, count, grad_target)
    return grad_sources, grad_targets


def _gat_scores(ptr: ndarray, index: ndarray, slope: float, x: ndarray, att_src: ndarray, att_dst: ndarray) -> ndarray:
    """GAT's score for each edge and head: leaky_relu(att_src . x[source] + att_dst . x[target])."""
    num_targets = len(ptr) - 1
    sources = _head_dots(x, att_src)
    targets = _head_dots(x[:num_targets], att_dst)
    return _edge_scores(ptr, index, slope, sources, targets)


def _gat_scores_backward(
    ptr: ndarray,
    index: ndarray,
    slope: float,
    x: ndarray,
    att_src: ndarray,
    att_dst: ndarray,
    scores: ndarray,
    grad: ndarray,
) -> tuple[ndarray, ndarray, ndarray]:
    grad_sources, grad_targets = _edge_scores_backward(ptr, index, slope, scores, grad, len(x))
    grad_x = np.zeros_like(x)
    grad_att_src = _head_dots_backward(x, att_src, grad_sources, grad_x)
    grad_att_dst = _head_dots_backward(x, att_dst, grad_targets, grad_x)
    return grad_x, grad_att_src, grad_att_dst


@compiled
def _softmax(ptr: ndarray, index: ndarray, scores: ndarray) -> ndarray:
    """The softmax of the scores over each node's incoming edges."""
    heads = scores.shape[1]
    weights = np.empty_like(scores)
    for head in range(0, heads, LANES):
        count = heads - head
        for node in range(len(ptr) - 1):
            largest = fill(-np.inf)
            for edge in range(ptr[node], ptr[node + 1]):
                largest = maximum(largest, load(scores, edge * heads + head, count))
            denominator = fill(0)
            for edge in range(ptr[node], ptr[node + 1]):
                edge_at = edge * heads + head
                weight = exp(load(scores, edge_at, count) - largest)
                store(weights, edge_at, count, weight)
                denominator = denominator + weight
            for edge in range(ptr[node], ptr[node + 1]):
                edge_at = edge * heads + head
                store(weights, edge_at, count, load(weights, edge_at, count) / denominator)
    return weights


@compiled
def _softmax_backward(ptr: ndarray, index: ndarray, scores: ndarray, weights: ndarray, grad: ndarray) -> tuple[ndarray]:
    heads = scores.shape[1]
    grad_scores = np.empty_like(scores)
    for head in range(0, heads, LANES):
        count = heads - head
        for node in range(len(ptr) - 1):
            mean_grad = fill(0)
            for edge in range(ptr[node], ptr[node + 1]):
                edge_at = edge * heads + head
                mean_grad = mean_grad + load(weights, edge_at, count) * load(grad, edge_at, count)
            for edge in range(ptr[node], ptr[node + 1]):
                edge_at = edge * heads + head
                grad_score = load(weights, edge_at, count) * (load(grad, edge_at, count) - mean_grad)
                store(grad_scores, edge_at, count, grad_score)
    return (grad_scores,)


@compiled
def _weighted_sum(ptr: ndarray, index: ndarray, weights: ndarray, x: ndarray) -> ndarray:
    """For each node and head, the sum over its incoming edges of the edge's weight times the source's `x`."""
    _, heads, channels = x.shape
    out = np.empty((len(ptr) - 1, heads, channels), np.float32)
    for node in range(len(ptr) - 1):
        for head in range(heads):
            for channel in range(0, channels, LANES):
                count = channels - channel
                summed = fill(0)
                for edge in range(ptr[node], ptr[node + 1]):
                    source_at = (index[edge] * heads + head) * channels + channel
                    summed = summed + weights[edge, head] * load(x, source_at, count)
                node_at = (node * heads + head) * channels + channel
                store(out, node_at, count, summed)
    return out


@compiled
def _weighted_sum_backward(
    ptr: ndarray, index: ndarray, weights: ndarray, x: ndarray, out: ndarray, grad: ndarray
) -> tuple[ndarray, ndarray]:
    _, heads, channels = x.shape
    grad_weights = np.zeros_like(weights)
    grad_x = np.zeros_like(x)
    for node in range(len(ptr) - 1):
        for head in range(heads):
            for channel in range(0, channels, LANES):
                count = channels - channel
                node_at = (node * heads + head) * channels + channel
                grad_out = load(grad, node_at, count)
                for edge in range(ptr[node], ptr[node + 1]):
                    source_at = (index[edge] * heads + head) * channels + channel
                    grad_weights[edge, head] += total(grad_out * load(x, source_at, count))
                    store(grad_x, source_at, count, load(grad_x, source_at, count) + weights[edge, head] * grad_out)
    return grad_weights, grad_x


gat_scores = Kernel(_gat_scores, _gat_scores_backward)
softmax = Kernel(_softmax, _softmax_backward)
weighted_sum = Kernel(_weighted_sum, _weighted_sum_backward)
