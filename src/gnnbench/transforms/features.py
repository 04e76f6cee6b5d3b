"""Feature transforms that take one pass over the data."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, graph_size_of_nodes, in_degrees, out_degrees
from gnnbench.transforms.columns import append_columns, one_hot_rows
from gnnbench.transforms.ids import one_hot_ids
from gnnbench.transforms.settings import (
    ConstantSettings,
    DegreeCentralitySettings,
    DegreeSettings,
    OneHotIdSettings,
    StandardizeSettings,
)

MAX_DENSE_ONE_HOT_VALUES = 50_000_000  # 200 MB


def standardize(data: Dataset, *, settings: StandardizeSettings) -> Dataset:
    """Mark every column as unscaled. It is standardised after the split, on the rows that training may see."""
    if data.x is None:
        raise UserError("standardize needs node features, and this data set has none. Leave it out of transforms.")
    num_rows, width = data.x.shape
    if sp.issparse(data.x) and num_rows * width > settings.max_values:
        raise UserError(
            f"standardize would turn sparse features into {num_rows:,} x {width:,} dense values; the limit is "
            f"{settings.max_values:,.0f}. Use normalize, or raise transform.standardize.max_values."
        )
    return replace(data, unscaled=np.ones(width, bool))


def constant(data: Dataset, *, settings: ConstantSettings) -> Dataset:
    """Append a column of ones."""
    return append_columns(data, np.ones((data.num_nodes, 1), np.float32), unscaled=False)


def one_hot_id(data: Dataset, *, settings: OneHotIdSettings) -> Dataset:
    """Append each node's position in its graph, one-hot."""
    ids = one_hot_ids(data) if data.batch is None else _one_hot_positions(data.batch)
    largest = ids.shape[1]
    width = largest if settings.width is None else settings.width
    if width < largest:
        raise UserError(
            f"transform.one_hot_id.width must be at least {largest}, the size of the largest graph, not {width}."
        )
    ids.resize((data.num_nodes, width))
    return append_columns(data, ids, unscaled=False)


def _one_hot_positions(graph_of: np.ndarray) -> sp.csr_array:
    graph_sizes = np.bincount(graph_of, minlength=1)
    nodes_by_graph = np.argsort(graph_of, kind="stable")
    graph_starts = np.cumsum(graph_sizes) - graph_sizes
    positions = np.empty(len(graph_of), np.int64)
    positions[nodes_by_graph] = np.arange(len(graph_of)) - np.repeat(graph_starts, graph_sizes)
    return one_hot_rows(positions, int(graph_sizes.max()))


def degree(data: Dataset, *, settings: DegreeSettings) -> Dataset:
    """Append each node's number of neighbours, as it is or one-hot."""
    degrees = _degree_columns(data)
    if not settings.one_hot:
        return append_columns(data, degrees, unscaled=True)
    capped = np.minimum(degrees, settings.max_degree)
    columns = sp.hstack([one_hot_rows(column, settings.max_degree + 1) for column in capped.T], format="csr")
    fits_dense = data.num_nodes * columns.shape[1] <= MAX_DENSE_ONE_HOT_VALUES
    if fits_dense and not sp.issparse(data.x):
        columns = columns.toarray()
    return append_columns(data, columns, unscaled=False)


def degree_centrality(data: Dataset, *, settings: DegreeCentralitySettings) -> Dataset:
    """Append the degree as a share of the other nodes of the same graph."""
    num_others = np.maximum(graph_size_of_nodes(data) - 1, 1)
    return append_columns(data, _degree_columns(data) / num_others[:, None], unscaled=True)


def _degree_columns(data: Dataset) -> np.ndarray:
    """Return the degrees [N, 1], or for a directed graph the in-degrees and the out-degrees [N, 2]."""
    matrix = adjacency(data)
    if data.directed:
        return np.column_stack([in_degrees(matrix), out_degrees(matrix)])
    return in_degrees(matrix)[:, None]
