"""Small operations on lists of edges [2, E]."""

import numpy as np
from numpy import ndarray


def are_nodes(numbers: ndarray, num_nodes: int) -> bool:
    """Return whether all the numbers are from 0 to `num_nodes - 1`."""
    return numbers.size == 0 or bool(numbers.min() >= 0 and numbers.max() < num_nodes)


def pair_keys(pairs: ndarray, num_nodes: int) -> ndarray:
    """Return one number for each of the pairs [2, P], the same both ways round."""
    return np.minimum(*pairs) * num_nodes + np.maximum(*pairs)


def find_edges(edge_index: ndarray, pairs: ndarray, num_nodes: int) -> ndarray:
    """Return, for each of the pairs [2, P], the position of an edge from its first node to its second, or -1."""
    if not edge_index.size:
        return np.full(pairs.shape[1], -1)
    keys = edge_index[0] * num_nodes + edge_index[1]
    wanted = pairs[0] * num_nodes + pairs[1]
    order = np.argsort(keys)
    nearest = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
    return np.where(keys[nearest] == wanted, nearest, -1)


def undirected(a: ndarray, b: ndarray, num_nodes: int) -> ndarray:
    """Return edges both ways between `a` and `b`, with no loops or repeats, sorted by destination as `Graph` wants."""
    keys = np.concatenate([a * num_nodes + b, b * num_nodes + a])
    keys = keys[np.tile(a != b, 2)]
    keys.sort()
    is_first = np.diff(keys, prepend=-1) > 0
    destination, source = np.divmod(keys[is_first], num_nodes)
    return np.stack([source, destination])
