"""One-hot ids that stay with their nodes when a trained model meets other data."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset

NEW = -1  # stands for the position of something that training did not have


class TrainingNodes(NamedTuple):
    """Which nodes of the training data the nodes of other data are."""

    positions: ndarray  # int64 [N]: where each real node was, or NEW
    total: int  # the number of real nodes in training

    @property
    def are_unchanged(self) -> bool:
        return np.array_equal(self.positions, np.arange(self.total))


def with_training_nodes(data: Dataset, nodes: TrainingNodes) -> Dataset:
    return replace(data, encoding=data.encoding | {"training_nodes": nodes})


def training_nodes(data: Dataset) -> TrainingNodes:
    """What `with_training_nodes` has noted. Without that, the data is the training data."""
    if "training_nodes" in data.encoding:
        return data.encoding["training_nodes"]
    count = data.num_nodes - data.num_virtual
    return TrainingNodes(np.arange(count), count)


def positions_now(data: Dataset) -> ndarray:
    """Return where each node of the training data is in this data, or -1 if it is gone."""
    then = training_nodes(data)
    known = np.flatnonzero(then.positions != NEW)
    positions = np.full(then.total, -1)
    positions[then.positions[known]] = known
    return positions


def one_hot_ids(data: Dataset) -> sp.csr_array:
    """Return a column for each node that training had. A new node gets the mean of its known neighbours' rows."""
    then = training_nodes(data)
    width = then.total + data.num_virtual
    columns = np.concatenate([then.positions, np.arange(then.total, width)])
    is_new = columns == NEW
    known = np.flatnonzero(~is_new)
    ids = sp.csr_array((np.ones(len(known), np.float32), (known, columns[known])), (data.num_nodes, width))
    if not is_new.any():
        return ids

    node, neighbour = np.hstack([data.edge_index, data.edge_index[::-1]]) if data.directed else data.edge_index
    is_known_real = ~is_new & (columns < then.total)
    counted = is_new[node] & is_known_real[neighbour]
    node, neighbour = node[counted], neighbour[counted]
    shares = (1 / np.bincount(node)[node]).astype(np.float32)
    return ids + sp.csr_array((shares, (node, columns[neighbour])), ids.shape)


def own_ids(data: Dataset, node_types: Collection[int] | None = None) -> sp.csr_array:
    """As `one_hot_ids`, for only those nodes that training could learn about, and that are of the `node_types`."""
    ids = one_hot_ids(data)
    if "id_runs" not in data.encoding:
        return ids
    runs = [run for run in data.encoding["id_runs"] if node_types is None or run[2] in node_types]
    return ids[:, np.concatenate([np.zeros(0, np.int64), *(np.arange(start, stop) for start, stop, _ in runs)])]
