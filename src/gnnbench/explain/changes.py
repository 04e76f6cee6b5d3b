"""Copies of a data set in which some columns hold the values of other rows."""

from dataclasses import replace
from typing import cast

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features
from gnnbench.data.edges import find_edges, pair_keys
from gnnbench.explain.columns import Group


def shuffled(data: Dataset, group: Group, rng: np.random.Generator) -> Dataset:
    """Deal the group's values out again among the nodes, the graphs or the edges."""
    unit_of_row, row_of_unit = units(data, group)
    donors = rng.permutation(row_of_unit)[unit_of_row]
    return with_values_from(data, group, donors)


def units(data: Dataset, group: Group) -> tuple[ndarray, ndarray]:
    """The unit of each row of the group's array, and one row of each unit.

    The rows of a unit share their value: the nodes of a graph, or the two ways of an undirected edge.
    """
    if group.owner == "graph":
        keys = np.asarray(data.batch)
    elif group.owner == "edge" and not data.directed:
        keys = pair_keys(data.edge_index, data.num_nodes)
    else:
        rows = np.arange(data.num_nodes if group.owner == "node" else data.num_edges)
        return rows, rows
    _, row_of_unit, unit_of_row = np.unique(keys, return_index=True, return_inverse=True)
    return unit_of_row, row_of_unit


def values_of(data: Dataset, group: Group) -> Features:
    """[rows, the group's features]."""
    array = getattr(data, group.array)
    return array[:, None] if group.array == "edge_weight" else array[:, group.positions]


def with_values_from(data: Dataset, group: Group, donors: ndarray) -> Dataset:
    """Row r of the group's columns gets the values of row `donors[r]`."""
    if group.array == "edge_weight":
        return replace(data, edge_weight=cast(ndarray, data.edge_weight)[donors])
    if group.array == "x":
        return replace(data, x=_mixed(cast(Features, data.x), group.positions, donors))
    edge_attr = _mixed(cast(ndarray, data.edge_attr), group.positions, donors)
    return _with_labelled_edges_following(replace(data, edge_attr=edge_attr), group.positions)


def with_series_from(data: Dataset, steps: ndarray, donor_steps: ndarray, nodes: ndarray) -> Dataset:
    """At `steps`, the series of `nodes` get the values that they had at `donor_steps`."""
    series = cast(ndarray, data.series)
    changed = series.copy()
    changed[np.ix_(steps, nodes)] = series[np.ix_(donor_steps, nodes)]
    return replace(data, series=changed)


def _mixed(x: Features, positions: ndarray, donors: ndarray) -> Features:
    if isinstance(x, ndarray):
        mixed = x.copy()
        mixed[:, positions] = x[:, positions][donors]
        return mixed
    is_chosen = np.zeros(x.shape[1], bool)
    is_chosen[positions] = True
    mixed = _only(x, ~is_chosen) + _only(x, is_chosen)[donors]
    mixed.sort_indices()
    return mixed


def _only(x: sp.csr_array, is_kept: ndarray) -> sp.csr_array:
    """With zeros in the columns that `is_kept` does not mark."""
    kept = x.copy()
    kept.data[~is_kept[kept.indices]] = 0
    kept.eliminate_zeros()
    return kept


def _with_labelled_edges_following(data: Dataset, positions: ndarray) -> Dataset:
    """Labelled edges have a copy of their features, which must change as theirs in the graph did."""
    labels = data.labels
    if labels is None or labels.pairs is None or labels.pair_attr is None:
        return data
    edges = find_edges(data.edge_index, labels.pairs, data.num_nodes)
    in_graph = np.flatnonzero(edges >= 0)
    pair_attr = labels.pair_attr.copy()
    pair_attr[np.ix_(in_graph, positions)] = cast(ndarray, data.edge_attr)[np.ix_(edges[in_graph], positions)]
    return replace(data, labels=replace(labels, pair_attr=pair_attr))
