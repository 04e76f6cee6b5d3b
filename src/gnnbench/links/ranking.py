"""`recall@K` and `ndcg@K`: how many of a node's held-out links are in its list of K suggestions, and how high.

A pair's outputs get further columns for these, so that any of the rows can be scored on their own. For each of its
two ends: the place of the other end in that node's list, and the number of links that the node has held out.
"""

import re
from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.links.suggesting import Ranker

METRIC = re.compile(r"(recall|ndcg)@([1-9]\d*)")
PLACES = [1, 3]  # columns of the outputs; from 0, and infinite for a partner that is not listed
COUNTS = [2, 4]  # 0 where the end's list was not made
NUM_COLUMNS = 5

MOST_NODES = 10_000  # whose lists are made for one split
FEWEST_NODES = 50
SECONDS = {"val": 3.0, "test": 5.0}  # for those, by the ranker's own guess
SECONDS_FOR_CURVES = {"val": 0.016, "test": 0.004}  # in each epoch


def longest_list(metrics: Iterable[str]) -> int:
    """The greatest K that the metrics ask for, or 0 if none is about lists."""
    return max((int(match[2]) for match in map(METRIC.fullmatch, metrics) if match), default=0)


def sample_of_nodes(held_out: sp.csr_array, ranker: Ranker, seconds: float) -> ndarray:
    """The nodes with a held-out link, or as many as the time allows. A smaller sample is part of a larger one."""
    nodes = np.flatnonzero(np.diff(held_out.indptr))
    return np.sort(np.random.default_rng(0).permutation(nodes)[: affordable_nodes(ranker, seconds)])


def affordable_nodes(ranker: Ranker, seconds: float) -> int:
    return int(np.clip(seconds / ranker.seconds_per_node, FEWEST_NODES, MOST_NODES))


def list_columns(links: ndarray, held_out: sp.csr_array, nodes: ndarray, lists: ndarray, ordered: bool) -> ndarray:
    """Return the further columns [P, 4] for held-out `links`, given the `lists` [R, K] of some `nodes`."""
    row_of_node = np.full(held_out.shape[0], -1)
    row_of_node[nodes] = np.arange(len(nodes))
    counts = np.diff(held_out.indptr)
    columns = np.zeros((len(links), NUM_COLUMNS), np.float32)
    for end in (0,) if ordered else (0, 1):
        listed = np.flatnonzero(row_of_node[links[:, end]] >= 0)
        node, other = links[listed, end], links[listed, 1 - end]
        is_other = lists[row_of_node[node]] == other[:, None]
        columns[listed, PLACES[end]] = np.where(is_other.any(axis=1), is_other.argmax(axis=1), np.inf)
        columns[listed, COUNTS[end]] = counts[node]
    return columns[:, 1:]


def list_score(metric: str, outputs: ndarray) -> float:
    """The mean over the nodes. NaN if no list was made, as for the training links."""
    match = METRIC.fullmatch(metric)
    assert match is not None
    if outputs.shape[1] < NUM_COLUMNS or not outputs[:, COUNTS].any():
        return np.nan
    top = int(match[2])
    is_listed = outputs[:, COUNTS] > 0
    places = outputs[:, PLACES][is_listed].astype(np.float64)
    counts = outputs[:, COUNTS][is_listed].astype(np.int64)
    if match[1] == "recall":
        gains = (places < top) / counts
    else:
        ideal = np.cumsum(1 / np.log2(np.arange(min(top, counts.max())) + 2))
        gains = (places < top) / np.log2(places + 2) / ideal[np.minimum(counts, top) - 1]
    return float(gains.sum() / np.sum(1 / counts))
