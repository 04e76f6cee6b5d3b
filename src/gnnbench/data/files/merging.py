"""Rows of an edge list merged into distinct edges, in an order that the file's own does not affect."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Edges:
    """M distinct edges; an undirected one has its lower node first."""

    pairs: np.ndarray  # int32 [2, M]
    rows: np.ndarray  # int64 [M]: each one's first row in the table; empty if no row carries any data
    weight: np.ndarray | None  # float32 [M]

    def listed(self, directed: bool) -> tuple[np.ndarray, np.ndarray | slice]:
        """`edge_index` [2, E], and the index that takes data on the M edges to those E."""
        if directed:
            return self.pairs.astype(np.int64, order="C"), slice(None)
        back = self.pairs[0] != self.pairs[1]
        edge_index = np.empty((2, len(back) + np.count_nonzero(back)), np.int64)
        edge_index[:, : len(back)] = self.pairs
        for row, other_end in zip(edge_index, self.pairs[::-1], strict=True):
            row[len(back) :] = other_end[back]
        return edge_index, np.r_[: len(back), np.flatnonzero(back)] if len(self.rows) else slice(0)


def merge(
    table: Table, ends: np.ndarray, weight: np.ndarray | None, data: Sequence[np.ndarray], options: Options
) -> Edges:
    """Rows that repeat an edge must agree in `weight` and in each of `data` [R, ...].

    `ends` is int32 [2, R], with -1 in the rows to drop.
    """
    keys = np.left_shift(ends[0] if options.directed else np.minimum(*ends), 32, dtype=np.int64)
    keys |= ends[1] if options.directed else np.maximum(*ends)
    summing = options.repeated_edges == "sum"
    if weight is None and not data and not summing:
        keys.sort()  # several times faster than finding the order
        order = np.empty(0, np.int64)
    else:
        order = np.argsort(keys)
        keys = keys[order]
    dropped = np.searchsorted(keys, 0)
    keys, order = keys[dropped:], order[dropped:]
    new = np.r_[True, keys[1:] != keys[:-1]]
    distinct = keys[new].astype("<i8", copy=False)
    pairs = distinct.view("<i4").reshape(-1, 2).T[::-1]  # the keys' two halves, with no copy
    if len(distinct) < len(keys):
        log.info("%s: %d rows repeat an edge, and are merged with it", table.name, len(keys) - len(distinct))
    if not len(order):
        return Edges(pairs, order, None)
    starts = np.flatnonzero(new)
    rows = np.minimum.reduceat(order, starts)
    if summing:
        weight = np.ones(table.num_rows, np.float32) if weight is None else weight
        return Edges(pairs, rows, np.add.reduceat(weight[order], starts))
    if options.repeated_edges is None:
        repeats = np.flatnonzero(~new)
        for values in [*data] if weight is None else [weight, *data]:
            _refuse_conflicts(table, values, order[repeats - 1], order[repeats], options.directed)
    return Edges(pairs, rows, None if weight is None else weight[rows])


def differ(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Bool [R]: the rows in which two arrays differ. Gaps equal each other."""
    return ((a != b) & ((a == a) | (b == b))).any(axis=tuple(range(1, a.ndim)))


def _refuse_conflicts(table: Table, values: np.ndarray, a: np.ndarray, b: np.ndarray, directed: bool) -> None:
    if (conflict := differ(values[a], values[b])).any():
        rows = sorted((a[conflict][0] + 1, b[conflict][0] + 1))
        one_way = "" if directed else " If the two directions are different edges, use dataset.directed=true."
        raise UserError(
            f"{table.file}: data rows {rows[0]} and {rows[1]} give one edge different values.{one_way} "
            "dataset.repeated_edges=first keeps the first row, and =sum also adds up the weights."
        )
