"""Each node's likeliest new links: among all its possible partners, or where those are too many, among candidates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.jit import jit
from gnnbench.links import paths
from gnnbench.links.known import Known

NONE = -1  # in the place of a partner, where a node has fewer than were asked for
PAIRS_AT_ONCE = 2**20
MIN_NODES_AT_ONCE = 16
USUAL_CANDIDATES = 100
FEWEST_CANDIDATES = 20
TOTAL_CANDIDATES = 2e7  # over all the nodes; on a large graph this lowers the number for each
SIMILAR_SHARE = 0.25  # of the candidates
MOST_WORK_FOR_SIMILAR = 5e11  # in multiplications

CANDIDATE_MIX = paths.Mix(
    *(paths.EDGE, paths.RESOURCE_ALLOCATION, paths.ADAMIC_ADAR, paths.THREE_STEPS),
    *(paths.ROOT_THREE_STEPS, paths.WEIGHTED_THREE_STEPS, paths.LIKENESS_SQUARED),
    degree_power=0.2,
)


Candidates = Callable[[ndarray, int, sp.csr_array], ndarray]  # as `path_candidates`, less its first parameter


class Suggestions(NamedTuple):
    others: ndarray  # int64 [R, top], the best first
    scores: ndarray  # float32 [R, top], with -inf for NONE


@dataclass(frozen=True)
class Ranker:
    """Lists the best partners of some nodes, leaving out the pairs that a matrix [N, N] marks as taken."""

    suggest: Callable[[ndarray, int, sp.csr_array], Suggestions]
    seconds_per_node: float  # a rough guess, from which sizes of samples follow
    score_all: Callable[[ndarray], ndarray] | None = None  # as for `among_all`, if it ranks all the pairs


def among_all(score: Callable[[ndarray], ndarray], known: Known, seconds_per_pair: float) -> Ranker:
    """`score` goes from R nodes to their scores [R, T] against `known.targets`."""
    targets = known.targets

    def suggest(nodes: ndarray, top: int, taken: sp.csr_array) -> Suggestions:
        found = _no_suggestions(len(nodes), top)
        step = max(PAIRS_AT_ONCE // len(targets), MIN_NODES_AT_ONCE)
        for start in range(0, len(nodes), step):
            rows = slice(start, start + step)
            scores = np.ascontiguousarray(score(nodes[rows]), np.float32)
            row, other = taken[nodes[rows]].nonzero()
            row, other = np.append(row, np.arange(len(scores))), np.append(other, nodes[rows])
            is_target = known.is_target[other]
            scores[row[is_target], targets.searchsorted(other[is_target])] = -np.inf
            _keep_best(scores, targets[None], found.others[rows], found.scores[rows])
        return found

    return Ranker(suggest, seconds_per_pair * len(targets), score)


def among_candidates(
    score: Callable[[ndarray], ndarray],
    known: Known,
    seconds_per_pair: float,
    candidates: Candidates | None = None,
) -> Ranker:
    """`score` goes from pairs [P, 2] to their scores [P]. The candidates are by default those of `path_candidates`."""

    def suggest(nodes: ndarray, top: int, taken: sp.csr_array) -> Suggestions:
        found = _no_suggestions(len(nodes), top)
        count = max(num_candidates(known), 2 * top)
        step = max(PAIRS_AT_ONCE // count, 1)
        for start in range(0, len(nodes), step):
            rows = slice(start, start + step)
            own = nodes[rows]
            others = candidates(own, count, taken) if candidates else path_candidates(known, own, count, taken)
            scores = np.full(others.shape, -np.inf, np.float32)
            if (others != NONE).any():
                scores[others != NONE] = score(as_pairs(own, others))
            _keep_best(scores, others, found.others[rows], found.scores[rows])
        return found

    return Ranker(suggest, seconds_per_pair * num_candidates(known))


def num_candidates(known: Known) -> int:
    return int(np.clip(TOTAL_CANDIDATES / max(len(known.sources), 1), FEWEST_CANDIDATES, USUAL_CANDIDATES))


def path_candidates(known: Known, nodes: ndarray, count: int, taken: sp.csr_array) -> ndarray:
    """Return [R, count]: the partners that short paths lead to most, and after those the most popular."""
    return known.paths.best(nodes, count, CANDIDATE_MIX, known.is_target, taken)


def with_similar(known: Known, vectors: ndarray) -> Candidates:
    """Beside those that paths lead to, the nodes whose `vectors` [N, F] point the same way, if that is affordable."""
    if not 0 < len(known.sources) * len(known.targets) * vectors.shape[1] <= MOST_WORK_FOR_SIMILAR:
        return partial(path_candidates, known)
    directions = unit_rows(vectors)
    of_targets = np.ascontiguousarray(directions[known.targets].T)
    by_cosine = among_all(lambda nodes: directions[nodes] @ of_targets, known, seconds_per_pair=0)

    def candidates(nodes: ndarray, count: int, taken: sp.csr_array) -> ndarray:
        similar = by_cosine.suggest(nodes, int(SIMILAR_SHARE * count), taken).others
        near = path_candidates(known, nodes, count - similar.shape[1], taken)
        is_repeat = (similar[:, :, None] == near[:, None, :]).any(axis=2)
        return np.hstack([near, np.where(is_repeat, NONE, similar)])

    return candidates


def unit_rows(vectors: ndarray) -> ndarray:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)).astype(np.float32)


def as_pairs(nodes: ndarray, others: ndarray) -> ndarray:
    """Return [P, 2], row by row, without the places that hold NONE."""
    is_filled = others != NONE
    return np.stack([nodes.repeat(is_filled.sum(axis=1)), others[is_filled]], axis=1)


def _no_suggestions(num_nodes: int, top: int) -> Suggestions:
    return Suggestions(np.full((num_nodes, top), NONE), np.full((num_nodes, top), -np.inf, np.float32))


@jit()
def _keep_best(scores: ndarray, others: ndarray, best: ndarray, merits: ndarray) -> None:
    """`others` has a row for each row of `scores`, or one for all."""
    for row in range(len(scores)):
        own_others = others[row if len(others) > 1 else 0]
        found = 0
        lowest = -np.inf  # of the scores that are kept, once there are enough
        for column in range(scores.shape[1]):
            if scores[row, column] > lowest:
                found = paths.insert(best[row], merits[row], found, own_others[column], scores[row, column])
                lowest = merits[row, -1]
