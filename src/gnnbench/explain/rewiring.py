"""Graphs whose edges mean nothing, but which look like the one that the model was trained on.

Removing the edges would give the model a graph unlike any that it has seen, and lower even the score of one that
learnt nothing from them.
"""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.data.edges import pair_keys

MAX_ROUNDS = 10
ENOUGH_MOVED = 0.99


def rewired(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Let edges swap their destinations. Every node keeps its degree, and every edge its data, type and graph."""
    source, destination = data.edge_index
    loops = np.flatnonzero(source == destination)
    is_movable = source != destination if data.directed else source < destination
    is_one_way = np.zeros(data.num_edges, bool)
    type_back = data.edge_type
    if data.types is not None and data.edge_type is not None:
        type_back = np.array([relation.reverse for relation in data.types.relations])[data.edge_type]
        is_one_way = type_back != data.edge_type
        is_movable = np.where(is_one_way, (data.edge_type < type_back) & (source != destination), is_movable)
    movable = np.flatnonzero(is_movable)
    ends = data.edge_index[:, movable]
    if not data.directed:
        ends = np.where(is_one_way[movable], ends, _turned_at_random(ends, data.node_type, rng))

    kinds = _node_kinds(data)[ends[1]]
    if data.edge_type is not None:
        kinds = _combined(kinds, data.edge_type[movable])
    has_moved = np.zeros(len(movable), bool)
    for _ in range(MAX_ROUNDS):
        if has_moved.sum() >= ENOUGH_MOVED * len(movable):
            break
        has_moved[_swap_destinations(ends, kinds, data, rng)] = True

    listings = [(movable, ends), (loops, data.edge_index[:, loops])]
    if not data.directed:
        listings.append((movable, ends[::-1]))
    with_their_data = data.with_edges(np.concatenate([edges for edges, _ in listings]))
    if not data.directed and type_back is not None and with_their_data.edge_type is not None:
        with_their_data.edge_type[len(movable) + len(loops) :] = type_back[movable]
    return replace(with_their_data, edge_index=np.ascontiguousarray(np.hstack([pairs for _, pairs in listings])))


def with_nodes_moved(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Give each node the place of another of its graph and type. The shape of the graph stays as it is."""
    kinds = _node_kinds(data)
    place = np.empty(data.num_nodes, np.int64)
    place[np.argsort(kinds, kind="stable")] = _shuffled_within(kinds, rng)
    return replace(data, edge_index=place[data.edge_index])


def _swap_destinations(ends: ndarray, kinds: ndarray, data: Dataset, rng: np.random.Generator) -> ndarray:
    """Pair off the edges [2, E] of each kind, and swap in place where that makes no loop or repeat.

    Returns the edges that have moved.
    """
    order = _shuffled_within(kinds, rng)
    couples = order[: len(order) // 2 * 2].reshape(-1, 2).T  # [2, C]
    couples = couples[:, kinds[couples[0]] == kinds[couples[1]]]
    proposed = np.stack([ends[0, couples], ends[1, couples[::-1]]]).reshape(2, -1)

    both = np.hstack([proposed, ends])
    keys = both[0] * data.num_nodes + both[1] if data.directed else pair_keys(both, data.num_nodes)
    _, distinct, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_new = counts[distinct[: proposed.shape[1]]] == 1
    is_allowed = is_new & (proposed[0] != proposed[1])

    swapping = couples[:, is_allowed.reshape(2, -1).all(axis=0)]
    ends[1, swapping] = ends[1, swapping[::-1]]
    return swapping.ravel()


def _turned_at_random(ends: ndarray, node_type: ndarray | None, rng: np.random.Generator) -> ndarray:
    """So that the numbering of the nodes has no say. An edge between two types points to the later type."""
    is_turned = rng.integers(2, size=ends.shape[1]).astype(bool)
    if node_type is not None:
        first, second = node_type[ends]
        is_turned = np.where(first == second, is_turned, first > second)
    return np.where(is_turned, ends[::-1], ends)


def _node_kinds(data: Dataset) -> ndarray:
    """[N]: equal for nodes of one graph and type."""
    kinds = np.zeros(data.num_nodes, np.int64) if data.batch is None else data.batch
    return kinds if data.node_type is None else _combined(kinds, data.node_type)


def _combined(first: ndarray, second: ndarray) -> ndarray:
    distinct, codes = np.unique(second, return_inverse=True)
    return first * len(distinct) + codes


def _shuffled_within(kinds: ndarray, rng: np.random.Generator) -> ndarray:
    """Positions, sorted by kind and at random within each."""
    order = rng.permutation(len(kinds))
    return order[np.argsort(kinds[order], kind="stable")]
