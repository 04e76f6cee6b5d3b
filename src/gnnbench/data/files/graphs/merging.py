"""Rows of an edge list merged into distinct edges, in an order that the file's own does not affect."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.reading.table import Table
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

MIN_DIFFERING_PAIRS = 10  # fewer may be slips in a list of undirected edges


class ConflictingRows(UserError):
    """Two rows give one edge different values."""


@dataclass(frozen=True)
class RowData:
    """What the R rows of an edge list carry."""

    is_present: bool  # whether they carry anything
    weight: np.ndarray | None  # float32 [R]
    must_agree: Sequence[np.ndarray]  # each [R, ...]: by default, the rows of one edge may not differ in these
    seconds: np.ndarray | None  # [R]: their times
    are_events: bool  # then repeats are kept, unless the first is asked for
    to_sum: np.ndarray | None  # float32 [R, K]: a target that `repeated_edges=sum` adds up

    @property
    def compared(self) -> Sequence[np.ndarray]:
        return self.must_agree if self.weight is None else [self.weight, *self.must_agree]


@dataclass(frozen=True)
class DistinctEdges:
    """M distinct edges; an undirected one has its lower node first."""

    pairs: np.ndarray  # int32 [2, M]
    rows: np.ndarray  # int64 [M]: the row of the table that each one keeps; empty if no row carries any data
    weight: np.ndarray | None  # float32 [M]
    totals: np.ndarray | None = None  # float32 [M, K], of `RowData.to_sum`

    def listed(self, directed: bool) -> tuple[np.ndarray, np.ndarray | slice]:
        """Return `edge_index` [2, E], and the index that takes data on the M edges to those E."""
        if directed:
            return self.pairs.astype(np.int64, order="C"), slice(None)
        num_distinct = self.pairs.shape[1]
        has_way_back = self.pairs[0] != self.pairs[1]
        edge_index = np.empty((2, num_distinct + np.count_nonzero(has_way_back)), np.int64)
        edge_index[:, :num_distinct] = self.pairs
        edge_index[0, num_distinct:] = self.pairs[1][has_way_back]
        edge_index[1, num_distinct:] = self.pairs[0][has_way_back]
        if not len(self.rows):
            return edge_index, slice(0)
        return edge_index, np.concatenate([np.arange(num_distinct), np.flatnonzero(has_way_back)])


def differ_by_direction(ends: np.ndarray, data: RowData) -> bool:
    """Whether the rows can only be directed edges: none is repeated, and most that have a way back differ from it."""
    keys = _edge_keys(ends, directed=False)
    order = np.argsort(keys)
    repeats = np.flatnonzero((keys[order[1:]] == keys[order[:-1]]) & (keys[order[1:]] >= 0))
    rows = order[repeats]
    ways_back = order[repeats + 1]
    has_repeated_row = (np.diff(repeats) == 1).any() or (ends[0, rows] == ends[0, ways_back]).any()
    differs = np.any([rows_differ(values[rows], values[ways_back]) for values in data.compared], axis=0)
    return not has_repeated_row and differs.sum() >= max(MIN_DIFFERING_PAIRS, len(rows) / 2)


def merge(table: Table, ends: np.ndarray, data: RowData, directed: bool, settings: FileSettings) -> DistinctEdges:
    """Merge the rows that repeat an edge. `ends` is int32 [2, R], with -1 in the rows to drop."""
    keys = _edge_keys(ends, directed)
    if data.are_events and settings.repeated_edges is None:
        rows = np.lexsort((np.asarray(data.seconds), keys))[np.count_nonzero(keys < 0) :]
        return DistinctEdges(_pairs_of_keys(keys[rows]), rows, None if data.weight is None else data.weight[rows])
    sums_weights = settings.repeated_edges == "sum"
    needs_rows = data.is_present or sums_weights
    if needs_rows:
        by_time = data.seconds is not None and (data.are_events or settings.repeated_edges != "first")
        order = np.lexsort((np.asarray(data.seconds), keys)) if by_time else np.argsort(keys)
        keys = keys[order]
    else:
        by_time = False
        order = np.empty(0, np.int64)
        keys.sort()  # several times faster than finding the order
    num_dropped = np.searchsorted(keys, 0)
    keys = keys[num_dropped:]
    order = order[num_dropped:]

    is_new_edge = np.concatenate([[True], keys[1:] != keys[:-1]])
    pairs = _pairs_of_keys(keys[is_new_edge])
    num_repeats = len(keys) - pairs.shape[1]
    if needs_rows and settings.repeated_edges is None:
        repeats = np.flatnonzero(~is_new_edge)
        for values in data.compared:
            _refuse_conflicts(table, values, order[repeats - 1], order[repeats], directed)
    if num_repeats:
        kept = f", which keeps the {'earliest' if by_time else 'first'} row's data" if data.is_present else ""
        log.info("%s: %d rows repeat an edge, and are merged with it%s", table.name, num_repeats, kept)
    if not needs_rows:
        return DistinctEdges(pairs, order, None)

    starts = np.flatnonzero(is_new_edge)
    kept_rows = order[starts] if by_time else np.minimum.reduceat(order, starts)
    weight = data.weight
    if sums_weights:
        if weight is None:
            weight = np.ones(table.num_rows, np.float32)
        totals = None if data.to_sum is None else _totals(data.to_sum[order], starts)
        return DistinctEdges(pairs, kept_rows, np.add.reduceat(weight[order], starts), totals)
    return DistinctEdges(pairs, kept_rows, None if weight is None else weight[kept_rows])


def _totals(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Sum each run of rows. A total with a gap in it is a gap."""
    return np.add.reduceat(values, starts, dtype=np.float64).astype(np.float32)


def _edge_keys(ends: np.ndarray, directed: bool) -> np.ndarray:
    """Return int64 [R], with one end in each half. The key of a row to drop is negative."""
    keys = np.left_shift(ends[0] if directed else np.minimum(*ends), 32, dtype=np.int64)
    keys |= ends[1] if directed else np.maximum(*ends)
    return keys


def _pairs_of_keys(keys: np.ndarray) -> np.ndarray:
    """Return the keys' upper and lower halves as int32 [2, M], with no copy."""
    lower_and_upper = keys.astype("<i8", copy=False).view("<i4").reshape(-1, 2)
    return lower_and_upper.T[::-1]


def rows_differ(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return bool [R]: the rows in which two arrays differ. Gaps equal each other."""
    both_are_gaps = np.isnan(a) & np.isnan(b)
    cells_differ = (a != b) & ~both_are_gaps
    return cells_differ.any(axis=tuple(range(1, a.ndim)))


def _refuse_conflicts(table: Table, values: np.ndarray, rows: np.ndarray, repeats: np.ndarray, directed: bool) -> None:
    is_conflict = rows_differ(values[rows], values[repeats])
    if not is_conflict.any():
        return
    earlier, later = sorted((rows[is_conflict][0], repeats[is_conflict][0]))
    one_way = "" if directed else " If the two directions are different edges, use dataset.directed=true."
    raise ConflictingRows(
        f"{table.file}: data rows {earlier + 1} and {later + 1} give one edge different values.{one_way} "
        "dataset.repeated_edges=first keeps the first row, and =sum also adds up the weights."
    )
