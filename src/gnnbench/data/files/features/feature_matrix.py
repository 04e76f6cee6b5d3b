"""Encoded features, with the name of the user's column behind each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Features
from gnnbench.data.files import limits

SPARSE_BELOW = 0.2  # the share of cells that are not zero
ROWS_PER_COPY = 8192  # pieces that fit the processor's cache are copied several times faster


@dataclass(frozen=True)
class FeatureMatrix:
    x: Features  # float32 [R, F]
    unscaled: np.ndarray  # bool [F]
    names: list[str]  # [F]

    @classmethod
    def of_flags(cls, x: Features, name: str) -> "FeatureMatrix":
        """Make the features of one column from zeros and ones, which need no scaling."""
        width = x.shape[1]
        return cls(x, np.zeros(width, bool), [name] * width)

    def by_node(self, nodes: np.ndarray, num_nodes: int) -> "FeatureMatrix":
        """Move row i to `nodes[i]`, or drop it for -1. Nodes with no row get gaps, or zeros."""
        if np.array_equal(nodes, np.arange(num_nodes)):
            return self
        blank_row = np.where(self.unscaled, np.nan, 0).astype(np.float32)[None]
        if isinstance(self.x, np.ndarray):
            with_blank_row = np.vstack([self.x, blank_row])
        else:
            with_blank_row = sp.vstack([self.x, sp.csr_array(blank_row)], format="csr")
        row_of_node = np.full(num_nodes, len(nodes))
        row_of_node[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
        return replace(self, x=with_blank_row[row_of_node])


def side_by_side(matrices: Sequence[FeatureMatrix], dense: bool = False) -> FeatureMatrix | None:
    """Join the columns, or return None if there are none. Mostly zeros make the result sparse, unless `dense`."""
    parts = [matrix.x for matrix in matrices if matrix.x.shape[1]]
    if not parts:
        return None
    unscaled = np.concatenate([matrix.unscaled for matrix in matrices])
    names = [name for matrix in matrices for name in matrix.names]
    num_cells = parts[0].shape[0] * len(unscaled)
    if not dense and sum(map(_count_nonzero, parts)) < SPARSE_BELOW * num_cells:
        x = _sparse_hstack(parts)
    else:
        limits.check("The table of features", num_cells, limits.CELLS, "cells")
        x = _dense_hstack([part if isinstance(part, np.ndarray) else part.toarray() for part in parts])
    return FeatureMatrix(x, unscaled, names)


def _count_nonzero(x: Features) -> int:
    return int(np.count_nonzero(x != 0)) if isinstance(x, np.ndarray) else x.nnz


def _sparse_hstack(parts: list[Features]) -> sp.csr_array:
    """Neighbouring dense parts are joined first, as each conversion has its cost."""
    blocks = []
    for is_dense, group in groupby(parts, key=lambda part: isinstance(part, np.ndarray)):
        neighbours = list(group)
        blocks += [sp.csr_array(_dense_hstack(neighbours))] if is_dense else neighbours
    x = sp.hstack(blocks, format="csr")
    x.sort_indices()
    return x


def _dense_hstack(arrays: list[np.ndarray]) -> np.ndarray:
    if len(arrays) == 1:
        return np.ascontiguousarray(arrays[0])
    width = sum(array.shape[1] for array in arrays)
    joined = np.empty((len(arrays[0]), width), np.float32)
    for start in range(0, len(joined), ROWS_PER_COPY):
        rows = slice(start, start + ROWS_PER_COPY)
        np.concatenate([array[rows] for array in arrays], axis=1, out=joined[rows])
    return joined
