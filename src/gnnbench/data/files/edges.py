"""Edge lists and adjacency matrices, read into distinct edges."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.layout import Layout
from gnnbench.data.files.nodes import NodeIndex
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import read_table
from gnnbench.data.files.words import ENDS, HEADINGS, fold, is_number
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def open_edges(options: Options, index: NodeIndex) -> Table:
    """The edge list. A matrix is turned into one."""
    path = options.paths["edges"]

    def has_header(layout: Layout) -> bool:
        if "edges" in options.no_header:
            return False
        first = layout.rows[0]
        if 2 < len(index) <= len(first) and set(first[-len(index) :]) == set(index.ids):
            return True  # of a matrix
        if (header := _has_header(layout, index, options.named)) is None and len(first) > 1:
            raise UserError(
                f"{path}: is the first row ({', '.join(first[:3])}) a header or an edge? For a header, give "
                "dataset.source=NAME and dataset.destination=NAME; for an edge, dataset.no_header=[edges]."
            )
        return bool(header)

    table = read_table(path, "dataset.edges", has_header)
    return table if options.source is not None else _from_matrix(table, index) or table


def _has_header(layout: Layout, index: NodeIndex, named: Sequence[str] = ()) -> bool | None:
    header, ends = layout.has_header(named), layout.rows[0][:2]
    if header is False or not len(index):
        return header
    known = [bool((index.ids == end).any()) for end in ends]
    # A node may be called "source", so usual headings give way only when both are nodes.
    return not all(known) if all(fold(end) in HEADINGS for end in ends) else not any(known)


def _from_matrix(table: Table, index: NodeIndex) -> Table | None:
    size, width = table.num_rows, len(table.names)
    if table.has_header:
        ids = np.array(table.names[-size:], dtype=object)
        sources = table.text(0) if width == size + 1 else ids
        if width - size not in (0, 1) or set(ids) != set(sources if width > size else index.ids):
            return None
    else:
        if width != size or not all(is_number(table.cell(column, 0)) for column in range(min(width, 2))):
            return None
        # Up to three columns are an edge list, unless they name nodes that do not exist.
        if size <= 3 and (size != len(index) or set(table.text(0)) <= set(index.ids)):
            return None
        if len(index) not in (0, size):
            raise UserError(
                f"{table.file} is a {size} x {size} matrix, but {index.origin} has {len(index)} nodes. "
                "If it is an edge list, give dataset.source=0 dataset.destination=1."
            )
        if not len(index):
            index.ids = np.arange(size).astype(str).astype(object)
        sources = ids = index.ids
    matrix = np.stack([table.numbers(column) for column in range(width - size, width)], axis=1)
    rows, columns = np.nonzero(np.nan_to_num(matrix))
    if not len(rows):
        raise UserError(f"{table.file} is an adjacency matrix of zeros: it has no edges.")
    log.info("%s: read as a %d x %d adjacency matrix", table.name, size, size)
    edges = {"source": sources[rows], "target": ids[columns], "weight": matrix[rows, columns]}
    return Table.of(f"{table.file} (its cells that are not zero)", edges)


def end_columns(table: Table, options: Options | None = None) -> list[int]:
    """The columns of sources and destinations: as named, as in training, by their usual names, or the first two."""
    ends: list[int | None] = [None, None]
    for i, key in enumerate(("source", "destination")):
        if options and (name := getattr(options, key)) is not None:
            ends[i] = table.find(name, key)[0]
    trained_on = options.saved.get("ends", []) if options else []
    usual = next((pair for names in (trained_on, *ENDS) if len(pair := table.match(names)) == 2), [])
    named = [column for column, name in enumerate(table.names) if name]
    target = table.match(options.target) if options and options.task == "edge" else []
    free = (c for c in dict.fromkeys(usual + named) if c not in {*ends, *table.used, *target})
    found = [next(free, -1) if end is None else end for end in ends]
    if -1 in found or found[0] == found[1]:
        raise UserError(f"{table.file} needs two columns of node ids, one for each end of an edge.")
    table.used.update(found)
    return found


def weight_column(table: Table, options: Options) -> int | None:
    """As named, or `weight`, or the third of three columns with no header. Never one with another role."""
    if options.saved:
        name = options.saved["weight"]
        return None if name is None else table.find(name, "weight")[0]
    if options.weight is not None:
        column = table.find(options.weight, "weight")[0]
        if column in table.used:
            raise UserError(f"{table.file}: dataset.weight={options.weight} is already the target or an id.")
        return column
    usual = table.get("weight") if table.has_header or len(table.names) != 3 else 2
    taken = {*table.used, *table.match(options.ignore + options.columns + options.categories)}
    return None if usual is None or usual in taken or not table.holds_numbers(usual) else usual


def read_weights(table: Table, column: int) -> np.ndarray:
    """Float32 [R]."""
    weights, name = table.numbers(column), table.names[column]
    if not (weights >= 0).all():
        row = int(np.argmin(weights >= 0))
        fault = f"the edge weight {weights[row]:g} is negative" if weights[row] < 0 else "the weight is missing"
        raise UserError(
            f"{table.at(column, row)}: {fault}. Correct it, or leave the weights out with "
            f"dataset.ignore=[{name}], or make them an edge feature by listing them in dataset.columns."
        )
    return weights


def read_pairs(path: str | Path, dataset: Dataset) -> np.ndarray:
    """Int64 [2, P]: the nodes of `dataset` that a table of id pairs names, row for row."""
    ids = np.arange(dataset.num_nodes) if dataset.node_ids is None else dataset.node_ids
    index = NodeIndex(np.array([str(id) for id in ids], dtype=object), "the data set")
    table = read_table(Path(path), "the file of pairs", lambda layout: bool(_has_header(layout, index)))
    columns = end_columns(table)
    log.info("%s: pairs of '%s' and '%s'", table.name, *(table.names[column] for column in columns))
    return index.locate(table, columns).astype(np.int64)
