"""Feature transforms that take one pass over the data."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.transforms.adjacency import adjacency, graph_of_nodes, graph_size_of_nodes
from gnnbench.transforms.columns import append_columns, one_hot_rows
from gnnbench.transforms.options import check_number

MAX_DENSE_ONE_HOT = 50_000_000  # values


def standardize(data: Dataset, *, max_values: float) -> Dataset:
    """Mark every column for the task to standardise, on the rows that it may look at."""
    check_number("standardize.max_values", max_values, 1)
    if data.x is None:
        raise UserError("standardize needs node features, and this data set has none. Leave it out of transforms.")
    rows, width = data.x.shape
    if sp.issparse(data.x) and rows * width > max_values:
        raise UserError(
            f"standardize would turn sparse features into {rows:,} x {width:,} dense values; the limit is "
            f"{max_values:,.0f}. Use normalize, or raise transform.standardize.max_values."
        )
    return replace(data, unscaled=np.ones(width, bool))


def constant(data: Dataset) -> Dataset:
    """Append a column of ones."""
    return append_columns(data, np.ones((data.num_nodes, 1), np.float32), unscaled=False)


def one_hot_id(data: Dataset, *, width: int | None) -> Dataset:
    """Append each node's position in its graph, one-hot. With no `width`, the largest graph sets it."""
    graph = graph_of_nodes(data)
    sizes = np.bincount(graph, minlength=1)
    width = int(sizes.max()) if width is None else width
    check_number("one_hot_id.width", width, int(sizes.max()), whole=True)
    positions = np.empty(data.num_nodes, np.int64)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    positions[np.argsort(graph, kind="stable")] = np.arange(data.num_nodes) - starts
    return append_columns(data, one_hot_rows(positions, width), unscaled=False)


def degree(data: Dataset, *, one_hot: bool, max_degree: int) -> Dataset:
    """Append the number of neighbours, or that number one-hot with `max_degree` standing for any more."""
    check_number("degree.max_degree", max_degree, 1, whole=True)
    degrees = _degrees(data)
    if not one_hot:
        return append_columns(data, degrees, unscaled=True)
    blocks = [one_hot_rows(np.minimum(column, max_degree), max_degree + 1) for column in degrees.T]
    columns = sp.hstack(blocks, format="csr")
    if not sp.issparse(data.x) and data.num_nodes * columns.shape[1] <= MAX_DENSE_ONE_HOT:
        columns = columns.toarray()
    return append_columns(data, columns, unscaled=False)


def degree_centrality(data: Dataset) -> Dataset:
    """Append the degree as a share of the other nodes of the same graph."""
    others = np.maximum(graph_size_of_nodes(data) - 1, 1)
    return append_columns(data, _degrees(data) / others[:, None], unscaled=True)


def _degrees(data: Dataset) -> np.ndarray:
    """[N, 1], or for a directed graph [N, 2]: in, then out."""
    matrix = adjacency(data)
    incoming = np.bincount(matrix.indices, minlength=data.num_nodes)
    return np.column_stack([incoming, np.diff(matrix.indptr)] if data.directed else [incoming])
