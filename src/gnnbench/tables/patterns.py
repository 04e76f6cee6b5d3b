"""Count the small patterns, such as a node with its neighbours, that recur among the training graphs."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.copies import _mix, _row_hashes, _sums

HOPS = 3
MIN_GRAPHS = 3  # a pattern in fewer training graphs gets no column


class Patterns(NamedTuple):
    """An entry for each place at which a pattern occurs."""

    graphs: ndarray  # int64 [P]
    keys: ndarray  # int64 [P]: equal for equal patterns, in any data


def subtree_patterns(data: Dataset, graph_of_node: ndarray) -> Patterns:
    """Weisfeiler-Lehman colours: what each node sees within one hop, two hops and so on."""
    source, destination = data.edge_index
    colours = _row_hashes(data.x, data.num_nodes)
    edge_colours = _row_hashes(data.edge_attr, data.num_edges)
    keys = []
    for _ in range(HOPS):
        messages = _mix(colours[source] + edge_colours)
        colours = _mix(_mix(_mix(colours)) + _sums(messages, destination, data.num_nodes))
        keys.append(colours[: len(graph_of_node)])
    return Patterns(np.tile(graph_of_node, HOPS), np.concatenate(keys).view(np.int64))


def commonest(patterns: Patterns, graphs: ndarray, count: int) -> ndarray:
    """Return the sorted keys of at most `count` patterns: those that are in the most of `graphs`."""
    is_counted = np.isin(patterns.graphs, graphs)
    counted = Patterns(patterns.graphs[is_counted], patterns.keys[is_counted])
    keys = np.unique(counted.keys)
    num_graphs = (count_patterns(counted, keys, graphs.max() + 1) > 0).sum(axis=0)
    chosen = np.argsort(-num_graphs, kind="stable")[:count]
    return np.sort(keys[chosen[num_graphs[chosen] >= MIN_GRAPHS]])


def count_patterns(patterns: Patterns, keys: ndarray, num_graphs: int) -> sp.csr_array:
    """Return [G, K]: how often each of the sorted `keys` occurs in each graph."""
    is_listed = np.isin(patterns.keys, keys)
    columns = np.searchsorted(keys, patterns.keys[is_listed])
    ones = np.ones(len(columns), np.float32)
    return sp.csr_array((ones, (patterns.graphs[is_listed], columns)), (num_graphs, len(keys)))
