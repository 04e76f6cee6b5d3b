"""The baselines for links: scores of pairs from the training graph alone, with its edges taken both ways."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.baselines.baseline import Baseline
from gnnbench.tasks.link import LinkTask

MOST_PATHS = 2e8  # to follow for one baseline
PATHS_AT_ONCE = 2e6


def link_baselines(task: LinkTask) -> list[Baseline]:
    """Paths of three steps suit a graph with two sides, where the ends of a link have no neighbour in common."""
    edges = task.data.edge_index
    source, target = edges[:, edges[0] != edges[1]]
    one_way = sp.csr_array((np.ones(len(source), bool), (source, target)), (task.data.num_nodes,) * 2)
    adjacency = sp.csr_array(one_way + one_way.T, dtype=np.float32)
    return [
        Baseline("popularity", True, partial(_popularity, adjacency)),
        Baseline("Adamic-Adar", True, partial(_adamic_adar, adjacency)),
        Baseline("three-step paths", True, partial(_three_step_paths, adjacency)),
    ]


def _popularity(adjacency: sp.csr_array, pairs: ndarray) -> ndarray:
    return np.log1p(_degrees(adjacency)[pairs].prod(axis=1, keepdims=True)).astype(np.float32)


def _adamic_adar(adjacency: sp.csr_array, pairs: ndarray) -> ndarray | None:
    """The common neighbours, each weighing 1 / log(its degree)."""
    degrees = _degrees(adjacency)
    weighted = sp.csr_array(adjacency @ sp.diags_array(1 / np.log(degrees.clip(min=2))))
    blocks = _blocks(pairs, degrees[pairs].sum(axis=1))
    if blocks is None:
        return None
    scores = [(weighted[block[:, 0]] * adjacency[block[:, 1]]).sum(axis=1) for block in blocks]
    return np.concatenate(scores, dtype=np.float32)[:, None]


def _three_step_paths(adjacency: sp.csr_array, pairs: ndarray) -> ndarray | None:
    """Each path weighs 1 / sqrt(the product of its two inner nodes' degrees)."""
    degrees = _degrees(adjacency)
    weighted = sp.csr_array(adjacency @ sp.diags_array(degrees.clip(min=1) ** -0.5))
    two_step_paths = adjacency @ degrees
    is_cheaper_reversed = two_step_paths[pairs[:, 1]] < two_step_paths[pairs[:, 0]]
    pairs = np.where(is_cheaper_reversed[:, None], pairs[:, ::-1], pairs)
    blocks = _blocks(pairs, two_step_paths[pairs[:, 0]] + degrees[pairs[:, 1]])
    if blocks is None:
        return None
    scores = [((weighted[block[:, 0]] @ adjacency) * weighted[block[:, 1]]).sum(axis=1) for block in blocks]
    return np.concatenate(scores, dtype=np.float32)[:, None]


def _degrees(adjacency: sp.csr_array) -> ndarray:
    return np.diff(adjacency.indptr).astype(np.float64)


def _blocks(pairs: ndarray, paths: ndarray) -> list[ndarray] | None:
    """The pairs in blocks that fit in memory, or None if they have too many paths in all."""
    if paths.sum() > MOST_PATHS:
        return None
    block_of_pair = paths.cumsum() // PATHS_AT_ONCE
    return np.split(pairs, np.flatnonzero(np.diff(block_of_pair)) + 1)
