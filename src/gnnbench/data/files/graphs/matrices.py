"""Adjacency matrices, in a table or a MatrixMarket file, turned into edge lists."""

import logging
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gnnbench.data.files import limits
from gnnbench.data.files.graphs.nodes import NodeIndex
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import reading
from gnnbench.data.files.words import is_number
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

PLAIN_LIST_WIDTH = 3  # source, destination and weight


def is_matrix_market(path: Path | None) -> bool:
    return path is not None and path.name.lower().endswith((".mtx", ".mtx.gz"))


def read_matrix_market(path: Path, key: str, index: NodeIndex) -> Table:
    """Return the edge list. An empty `index` gets the ids 1, 2, ..., as the file counts its rows."""
    from scipy.io import mminfo, mmread

    limits.check_file(path, f"dataset.{key}", limits.TABLE_BYTES)
    try:
        with reading(path):
            size, width, num_entries, *_ = mminfo(path)
            limits.check(str(path), size, limits.NODES, "nodes")
            limits.check(str(path), num_entries, limits.CELLS, "entries")
            matrix = sp.coo_array(mmread(path))
    except ValueError as error:
        raise UserError(f"{path} cannot be read as MatrixMarket: {error}") from None
    if size != width or matrix.dtype.kind == "c":
        raise UserError(f"{path} is no adjacency matrix: it is {size} x {width}, and of type {matrix.dtype}.")
    if len(index) not in (0, size):
        raise UserError(f"{path} is a {size} x {size} matrix, but {index.origin} has {len(index)} nodes.")

    numbers = np.arange(size + 1).astype(str).astype(object)
    if not len(index):
        index.ids = numbers[1:]
    known = set(index.ids)
    ids = next((ids for ids in (numbers[1:], numbers[:-1]) if known == set(ids)), index.ids)
    log.info("%s: row 1 is the node '%s', and row %d the node '%s'", path.name, ids[0], size, ids[-1])
    matrix.eliminate_zeros()
    return _edge_list(str(path), ids[matrix.row], ids[matrix.col], matrix.data)


def from_matrix(table: Table, index: NodeIndex) -> Table | None:
    """Return the edge list of a table that is an adjacency matrix, or None for any other table."""
    ids = _ids_of_headed_matrix(table, index) if table.has_header else _ids_of_bare_matrix(table, index)
    if ids is None:
        return None
    row_ids, column_ids = ids
    size = table.num_rows
    width = len(table.names)
    matrix = table.number_matrix(range(width - size, width))
    rows, columns = np.nonzero(np.nan_to_num(matrix))
    log.info("%s: read as a %d x %d adjacency matrix", table.name, size, size)
    return _edge_list(table.file, row_ids[rows], column_ids[columns], matrix[rows, columns])


def _edge_list(file: str, sources: np.ndarray, destinations: np.ndarray, weights: np.ndarray) -> Table:
    if not len(weights):
        raise UserError(f"{file} is an adjacency matrix of zeros: it has no edges.")
    edges = {"source": sources, "target": destinations, "weight": weights}
    return Table.of(f"{file} (its cells that are not zero)", edges)


def _ids_of_headed_matrix(table: Table, index: NodeIndex) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the ids of the rows and columns, if the header lists the nodes of the first column or of `index`."""
    size = table.num_rows
    column_ids = np.array(table.names[-size:], dtype=object)
    if len(table.names) == size + 1:
        row_ids = table.text(0)
        return (row_ids, column_ids) if set(column_ids) == set(row_ids) else None
    if len(table.names) == size and set(column_ids) == set(index.ids):
        return column_ids, column_ids
    return None


def _ids_of_bare_matrix(table: Table, index: NodeIndex) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the ids of the rows and columns of a square of numbers. An empty `index` gets the ids 0, 1, ..."""
    size = table.num_rows
    is_square = len(table.names) == size
    if not is_square or not all(is_number(table.cell(column, 0)) for column in range(min(size, 2))):
        return None
    # So few columns are an edge list, unless they name nodes that do not exist.
    if size <= PLAIN_LIST_WIDTH and (size != len(index) or set(table.text(0)) <= set(index.ids)):
        return None
    if not len(index):
        index.ids = np.arange(size).astype(str).astype(object)
    if len(index) != size:
        raise UserError(
            f"{table.file} is a {size} x {size} matrix, but {index.origin} has {len(index)} nodes. "
            "If it is an edge list, give dataset.source=0 dataset.destination=1."
        )
    return index.ids, index.ids
