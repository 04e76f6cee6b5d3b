"""Scores of pairs of nodes from the short paths between them. Edges count both ways, whatever their relation."""

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.jit import jit

# The columns of the scores, for a path u - w - v or u - w - z - v. A likeness is the cosine between two nodes' edges.
EDGE = 0  # the weight of an edge between the two
COMMON_NEIGHBOURS = 1
ADAMIC_ADAR = 2  # the sum of 1 / log(degree of w)
RESOURCE_ALLOCATION = 3  # the sum of 1 / degree of w
ROOT_ALLOCATION = 4  # the sum of 1 / sqrt(degree of w)
WEIGHTED_TWO_STEPS = 5
THREE_STEPS = 6  # the sum of 1 / (degree of w * degree of z)
ROOT_THREE_STEPS = 7  # the same with the roots of the degrees
WEIGHTED_THREE_STEPS = 8
NUM_ALIKE = 9  # the nodes z that share a neighbour with u
LIKENESS_SQUARED = 10  # the sum over those of their likeness to u, to the power 2
LIKENESS_TO_THE_FOURTH = 11
GREATEST_LIKENESS = 12
CLOSE_NEIGHBOURS = 13  # the sum of the likeness of those z that are neighbours of u as well
NUM_SCORES = 14

MOST_NEIGHBOURS = 2000  # of a node: among more, an even sample is followed
MOST_THIRD_STEPS = 150_000  # from one node: past that, they are taken only from the nodes that are most like it
TOTAL_THIRD_STEPS = 2e9  # from all the nodes; on a large graph this lowers the limit for each
FEWEST_THIRD_STEPS = 500
RECENT_SHARE = 0.1  # of the events: an event weighs half as much once so many more have happened


class Paths:
    def __init__(self, data: Dataset) -> None:
        source, target = data.edge_index
        is_kept = source != target
        shape = (data.num_nodes,) * 2
        outgoing = sp.csr_array((_weights(data)[is_kept], (source[is_kept], target[is_kept])), shape)
        self.matrix = sp.csr_array(outgoing + outgoing.T) if data.directed else outgoing
        self.degree = np.diff(self.matrix.indptr).astype(np.float32)
        self.strength = self.matrix.sum(axis=1).astype(np.float32)
        most_steps = int(np.clip(TOTAL_THIRD_STEPS / data.num_nodes, FEWEST_THIRD_STEPS, MOST_THIRD_STEPS))
        ptr, index = _as_int64(self.matrix)
        self._graph = ptr, index, self.matrix.data.astype(np.float32), self.strength, most_steps

    def scores(self, pairs: ndarray) -> ndarray:
        """Return float32 [P, NUM_SCORES]. The work is that of one walk from each distinct first node."""
        order = np.argsort(pairs[:, 0], kind="stable")
        scores = np.empty((len(pairs), NUM_SCORES), np.float32)
        scores[order] = _scores(self._graph, np.ascontiguousarray(pairs[order], np.int64))
        return scores

    def best(self, nodes: ndarray, count: int, mix: "Mix", is_target: ndarray, taken: sp.csr_array) -> ndarray:
        """Return [R, count]: each node's best open partners, then the most popular ones, and then -1."""
        targets = np.flatnonzero(is_target)
        popular = targets[np.argsort(-self.degree[targets], kind="stable")]
        weights = np.zeros(NUM_SCORES, np.float32)
        weights[list(mix.columns)] = 1
        scale = np.maximum(self.degree, 1) ** np.float32(-mix.degree_power)
        return _best(self._graph, nodes.astype(np.int64), count, weights, scale, is_target, *_as_int64(taken), popular)


class Mix:
    """Ranks partners by the sum of some scores, each as a share of its greatest, over a power of their degree."""

    def __init__(self, *columns: int, degree_power: float = 0.0) -> None:
        self.columns = columns
        self.degree_power = degree_power


def recency(times: ndarray, share: float) -> ndarray:
    """1 for the latest event. Age is counted in events, so it means the same in a busy week as in a quiet one."""
    num_later = len(times) - np.sort(times).searchsorted(times, "right")
    return (1 / (1 + num_later / (share * max(len(times), 1))) ** 2 + 1e-6).astype(np.float32)


def _weights(data: Dataset) -> ndarray:
    """Weights such as counts of plays are skewed, so they count by their root."""
    weights = np.ones(data.num_edges, np.float32)
    if data.edge_weight is not None:
        weights = np.sqrt(data.edge_weight, dtype=np.float32) + np.float32(1e-6)
    return weights if data.edge_time is None else weights * recency(data.edge_time, RECENT_SHARE / (2**0.5 - 1))


def _as_int64(matrix: sp.csr_array) -> tuple[ndarray, ndarray]:
    """So that the kernels are compiled once."""
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int64, copy=False)


Graph = tuple[ndarray, ndarray, ndarray, ndarray, int]  # CSR arrays, the nodes' strengths, and the most third steps


@jit()
def _scores(graph: Graph, pairs: ndarray) -> ndarray:
    """`pairs` are sorted by their first node."""
    row_of, reached, rows = _scratch(graph)
    scores = np.zeros((len(pairs), NUM_SCORES), np.float32)
    count = 0
    for pair in range(len(pairs)):
        if pair == 0 or pairs[pair, 0] != pairs[pair - 1, 0]:
            count = _walk(graph, pairs[pair, 0], row_of, reached, rows, count)
        row = row_of[pairs[pair, 1]]
        for column in range(NUM_SCORES if row >= 0 else 0):
            scores[pair, column] = rows[row, column]
    return scores


@jit()
def _best(
    graph: Graph,
    nodes: ndarray,
    size: int,
    weights: ndarray,
    scale: ndarray,
    is_target: ndarray,
    taken_ptr: ndarray,
    taken: ndarray,
    popular: ndarray,
) -> ndarray:
    row_of, reached, rows = _scratch(graph)
    closed_for = np.full(len(is_target), -1)
    best = np.full((len(nodes), size), -1)
    merits = np.zeros(size, np.float32)
    columns = np.flatnonzero(weights)
    count = 0
    for place in range(len(nodes)):
        node = nodes[place]
        closed_for[node] = place
        for entry in range(taken_ptr[node], taken_ptr[node + 1]):
            closed_for[taken[entry]] = place
        count = _walk(graph, node, row_of, reached, rows, count) if len(columns) else 0

        greatest = np.full(NUM_SCORES, 1e-20, np.float32)
        for row in range(count):
            if is_target[reached[row]] and closed_for[reached[row]] != place:
                for column in columns:
                    greatest[column] = max(greatest[column], rows[row, column] * scale[reached[row]])
        found = 0
        for row in range(count):
            other = reached[row]
            if not is_target[other] or closed_for[other] == place:
                continue
            merit = np.float32(0)
            for column in columns:
                merit += rows[row, column] * scale[other] / greatest[column]
            if merit > 0:
                found = insert(best[place], merits, found, other, merit)

        for rank in range(found):
            closed_for[best[place, rank]] = place
        for other in popular:
            if found == size:
                break
            if closed_for[other] != place:
                best[place, found] = other
                found += 1
    return best


@jit(inline="always")
def insert(best: ndarray, merits: ndarray, found: int, other: int, merit: float) -> int:
    """Put `other` in its place among the `found` best so far, after any that it ties with. Returns their new number."""
    if found == len(best) and merit <= merits[found - 1]:
        return found
    rank = min(found, len(best) - 1)
    while rank > 0 and merits[rank - 1] < merit:
        best[rank] = best[rank - 1]
        merits[rank] = merits[rank - 1]
        rank -= 1
    best[rank] = other
    merits[rank] = merit
    return min(found + 1, len(best))


@jit(inline="always")
def _scratch(graph: Graph) -> tuple[ndarray, ndarray, ndarray]:
    """Each node's row or -1, each row's node, and the rows of scores."""
    num_nodes = len(graph[0]) - 1
    return (
        np.full(num_nodes, -1, np.int32),
        np.empty(num_nodes, np.int64),
        np.empty((num_nodes, NUM_SCORES), np.float32),
    )


@jit(inline="always")
def _reach(node: int, row_of: ndarray, reached: ndarray, rows: ndarray, count: int) -> int:
    if row_of[node] >= 0:
        return count
    row_of[node] = count
    reached[count] = node
    for column in range(NUM_SCORES):
        rows[count, column] = 0
    return count + 1


@jit(inline="always")
def _followed(ptr: ndarray, node: int) -> range:
    return range(ptr[node], ptr[node + 1], (ptr[node + 1] - ptr[node]) // MOST_NEIGHBOURS + 1)


@jit(error_model="numpy")
def _walk(graph: Graph, start: int, row_of: ndarray, reached: ndarray, rows: ndarray, count: int) -> int:
    """Forget the `count` nodes of the last walk, score those within three steps of `start`, and return their number."""
    ptr, index, weight, strength, most_third_steps = graph
    for row in range(count):
        row_of[reached[row]] = -1
    count = 0
    for edge in range(ptr[start], ptr[start + 1]):
        count = _reach(index[edge], row_of, reached, rows, count)
        rows[row_of[index[edge]], EDGE] = weight[edge]

    for edge in _followed(ptr, start):
        middle = index[edge]
        degree = ptr[middle + 1] - ptr[middle]
        by_log = 1 / np.log(max(degree, 2))
        by_root = 1 / np.sqrt(degree)
        by_weight = weight[edge] / (strength[start] * strength[middle])
        for second in _followed(ptr, middle):
            if index[second] == start:
                continue
            count = _reach(index[second], row_of, reached, rows, count)
            row = row_of[index[second]]
            rows[row, COMMON_NEIGHBOURS] += 1
            rows[row, ADAMIC_ADAR] += by_log
            rows[row, RESOURCE_ALLOCATION] += by_root * by_root
            rows[row, ROOT_ALLOCATION] += by_root
            rows[row, WEIGHTED_TWO_STEPS] += by_weight * weight[second]

    num_near = count
    likeness = np.empty(num_near, np.float32)
    steps = 0
    for row in range(num_near):
        degree = ptr[reached[row] + 1] - ptr[reached[row]]
        likeness[row] = rows[row, COMMON_NEIGHBOURS] / np.sqrt(degree * (ptr[start + 1] - ptr[start]))
        steps += degree
    steps_left = most_third_steps
    for near in np.argsort(-likeness) if steps > most_third_steps else np.arange(num_near):
        if likeness[near] == 0 or steps_left <= 0:
            continue
        middle = reached[near]
        degree = ptr[middle + 1] - ptr[middle]
        steps_left -= degree
        plain = rows[near, RESOURCE_ALLOCATION] / degree
        by_root = rows[near, ROOT_ALLOCATION] / np.sqrt(degree)
        by_weight = rows[near, WEIGHTED_TWO_STEPS] / strength[middle]
        alike = likeness[near]
        close = alike if rows[near, EDGE] > 0 else np.float32(0)
        for third in _followed(ptr, middle):
            count = _reach(index[third], row_of, reached, rows, count)
            row = row_of[index[third]]
            rows[row, THREE_STEPS] += plain
            rows[row, ROOT_THREE_STEPS] += by_root
            rows[row, WEIGHTED_THREE_STEPS] += by_weight * weight[third]
            rows[row, NUM_ALIKE] += 1
            rows[row, LIKENESS_SQUARED] += alike * alike
            rows[row, LIKENESS_TO_THE_FOURTH] += alike * alike * alike * alike
            rows[row, GREATEST_LIKENESS] = max(rows[row, GREATEST_LIKENESS], alike)
            rows[row, CLOSE_NEIGHBOURS] += close
    return count
