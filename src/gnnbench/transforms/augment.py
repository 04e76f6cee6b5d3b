"""Random changes to a copy of the graph, drawn for a training step. Each draws from `rng` alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator

from gnnbench.data.dataset import Dataset
from gnnbench.data.edges import pair_keys


def drop_edges(data: Dataset, rng: Generator, p: float) -> Dataset:
    """Both ways of an undirected edge go together."""
    if data.directed:
        return data.with_edges(rng.random((data.edge_index.shape[1],)) >= p)
    pairs, pair = np.unique(pair_keys(data.edge_index, data.num_nodes), return_inverse=True)
    return data.with_edges((rng.random(len(pairs)) >= p)[pair])


def drop_nodes(data: Dataset, rng: Generator, p: float) -> Dataset:
    return without_nodes(data, rng.random(data.num_nodes) >= p)


def without_nodes(data: Dataset, kept: np.ndarray) -> Dataset:
    """A node that is not `kept` keeps its place, but loses its features and its edges."""
    return replace(
        data.with_edges(kept[data.edge_index[0]] & kept[data.edge_index[1]]), x=_masked(data.x, kept[:, None])
    )


def mask_features(data: Dataset, rng: Generator, p: float) -> Dataset:
    """Zero some feature columns, drawn for each graph."""
    x: Any = data.x
    kept = rng.random((data.num_graphs, x.shape[1])) >= p
    return replace(data, x=_masked(x, kept if data.batch is None else kept[data.batch]))


def _masked(x: Any, kept: np.ndarray) -> Any:
    """`kept` broadcasts against x."""
    if not sp.issparse(x):
        return None if x is None else np.where(kept, x, 0)
    kept = np.broadcast_to(kept, x.shape)[np.arange(x.shape[0]).repeat(np.diff(x.indptr)), x.indices]
    return sp.csr_array((np.where(kept, x.data, 0), x.indices, x.indptr), x.shape)
