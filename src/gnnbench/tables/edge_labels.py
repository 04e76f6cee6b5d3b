"""The labels on each node's training edges, as inputs. An edge never gets those of its own fold."""

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.edges import pair_keys
from gnnbench.tables.known_labels import NUM_FOLDS

PRIOR_WEIGHT = 2  # in edges: a node with few labelled ones stays near the mean of all the labels


class EdgeLabels:
    def __init__(self, pairs: ndarray, values: ndarray, folds: ndarray, num_nodes: int, directed: bool) -> None:
        """`pairs` [K, 2] are the training edges, and `values` [K, C] their labels."""
        self._num_nodes = num_nodes
        self._keys, firsts = np.unique(pair_keys(pairs.T, num_nodes), return_index=True)
        self._folds = folds[firsts]
        without_each_fold = [
            _node_columns(pairs[folds != fold], values[folds != fold], num_nodes, directed) for fold in range(NUM_FOLDS)
        ]
        self._columns = np.stack([*without_each_fold, sum(without_each_fold) / NUM_FOLDS])  # [folds + 1, N, F]

    def at_ends(self, pairs: ndarray) -> ndarray:
        """Return [P, 2, F]. A training edge, its repeats and its reverse get these from the other folds.

        Any other edge gets the mean over the folds, which is on the same scale.
        """
        keys = pair_keys(pairs.T, self._num_nodes)
        places = np.searchsorted(self._keys, keys)
        was_trained_on = places < np.searchsorted(self._keys, keys, side="right")
        folds = np.full(len(pairs), NUM_FOLDS)
        folds[was_trained_on] = self._folds[places[was_trained_on]]
        return self._columns[folds[:, None], pairs]


def folds_of_pairs(pairs: ndarray, num_nodes: int, seed: int) -> ndarray:
    """All the edges between the same two nodes are in one fold."""
    distinct, which = np.unique(pair_keys(pairs.T, num_nodes), return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[which] % NUM_FOLDS


def _node_columns(pairs: ndarray, values: ndarray, num_nodes: int, directed: bool) -> ndarray:
    """Return [N, F]: each node's mean label, the mean of what the other ends leave unexplained, and their count.

    A directed graph has these for the edges out and again for the edges in.
    """
    values = values - values.sum(axis=0) / max(len(values), 1)
    if not directed:
        pairs = np.vstack([pairs, pairs[:, ::-1]])
        values = np.vstack([values, values])
    counts = [np.bincount(nodes, minlength=num_nodes) for nodes in pairs.T]
    means = [_shrunk_mean(nodes, count) for nodes, count in zip(pairs.T, counts, strict=True)]
    columns = []
    for end, other in [(0, 1), (1, 0)] if directed else [(0, 1)]:
        unexplained = values - (means[other] @ values)[pairs[:, other]]
        columns += [means[end] @ values, means[end] @ unexplained, np.log1p(counts[end])[:, None]]
    return np.hstack(columns, dtype=np.float32)


def _shrunk_mean(nodes: ndarray, counts: ndarray) -> sp.csr_array:
    """Return [N, K], which averages over each node's edges."""
    weights = (1 / (counts[nodes] + PRIOR_WEIGHT)).astype(np.float32)
    return sp.csr_array((weights, (nodes, np.arange(len(nodes)))), (len(counts), len(nodes)))
