"""Random changes to a copy of the graph, drawn for a training step. Each draws from `rng` alone."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator

from gnnbench.data.dataset import Dataset, Features
from gnnbench.data.edges import pair_keys
from gnnbench.transforms.adjacency import row_of_entries
from gnnbench.transforms.settings import DropEdgesSettings, DropNodesSettings, MaskFeaturesSettings


def drop_edges(data: Dataset, rng: Generator, *, settings: DropEdgesSettings) -> Dataset:
    """Remove edges at random. The two directions of an undirected edge are kept or removed together."""
    if data.directed:
        num_edges: int = data.edge_index.shape[1]
        return data.with_edges(rng.random(num_edges) >= settings.p)
    pairs, pair_of_edge = np.unique(pair_keys(data.edge_index, data.num_nodes), return_inverse=True)
    kept_pairs = rng.random(len(pairs)) >= settings.p
    return data.with_edges(kept_pairs[pair_of_edge])


def drop_nodes(data: Dataset, rng: Generator, *, settings: DropNodesSettings) -> Dataset:
    """Remove the features and the edges of nodes chosen at random."""
    return without_nodes(data, rng.random(data.num_nodes) >= settings.p)


def without_nodes(data: Dataset, kept: np.ndarray) -> Dataset:
    """Remove the features, attributes and edges of the nodes that `kept` [N] does not mark. Their numbers stay."""
    source, target = data.edge_index
    data = data.with_edges(kept[source] & kept[target])
    node_attrs = {name: _blanked(array, kept) for name, array in data.node_attrs.items()}
    return replace(data, x=None if data.x is None else _masked(data.x, kept[:, None]), node_attrs=node_attrs)


def _blanked(array: np.ndarray, kept: np.ndarray) -> np.ndarray:
    blanked = np.zeros_like(array)
    blanked[kept] = array[kept]
    return blanked


def mask_features(data: Dataset, rng: Generator, *, settings: MaskFeaturesSettings) -> Dataset:
    """Set random feature columns to zero. Each graph of a set draws its own columns."""
    assert data.x is not None, "data with no features gets default ones before it is augmented"
    kept = rng.random((data.num_graphs, data.x.shape[1])) >= settings.p
    if data.batch is not None:
        kept = kept[data.batch]
    return replace(data, x=_masked(data.x, kept))


def _masked(x: Features, kept: np.ndarray) -> Features:
    """Return `x` with zeros wherever `kept`, which is broadcast to its shape, is false."""
    if isinstance(x, np.ndarray):
        return np.where(kept, x, 0)
    kept_entries = np.broadcast_to(kept, x.shape)[row_of_entries(x), x.indices]
    return sp.csr_array((np.where(kept_entries, x.data, 0), x.indices, x.indptr), x.shape)
