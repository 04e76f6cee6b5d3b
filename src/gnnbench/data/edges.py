"""Undirected edges: a key for each, and the list that `Graph` takes without sorting."""

import numpy as np
from numpy import ndarray


def pair_keys(pairs: ndarray, num_nodes: int) -> ndarray:
    """One number for each of the pairs [2, P], the same both ways round."""
    return np.minimum(*pairs) * num_nodes + np.maximum(*pairs)


def find_edges(edge_index: ndarray, pairs: ndarray, num_nodes: int) -> ndarray:
    """For each of the pairs [2, P], the position of an edge from its first node to its second, or -1."""
    if not edge_index.size:
        return np.full(pairs.shape[1], -1)
    keys = edge_index[0] * num_nodes + edge_index[1]
    wanted = pairs[0] * num_nodes + pairs[1]
    order = np.argsort(keys)
    nearest = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
    return np.where(keys[nearest] == wanted, nearest, -1)


def undirected(a: ndarray, b: ndarray, num_nodes: int) -> ndarray:
    """Edges both ways, sorted by destination, with no loops or repeats."""
    keys = np.concatenate([a * num_nodes + b, b * num_nodes + a])[np.tile(a != b, 2)]
    keys.sort()
    destination, source = np.divmod(keys[np.diff(keys, prepend=-1) > 0], num_nodes)
    return np.stack([source, destination])
