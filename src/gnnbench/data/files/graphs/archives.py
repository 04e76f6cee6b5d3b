"""A graph in a NumPy archive, by the names that PyG and the gnn-benchmark files give their arrays."""

import logging
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Features
from gnnbench.data.files import limits
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import first_few
from gnnbench.data.masks import part_of_mask, splits_of_masks

log = logging.getLogger(__name__)


class Archive(NamedTuple):
    node_columns: dict[str, np.ndarray]
    edge_columns: dict[str, np.ndarray]
    features: FeatureMatrix | None
    splits: np.ndarray | None
    mask_names: tuple[str, ...]


class _Arrays:
    """The arrays in an archive, with a record of which have not been read."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self.names = list(arrays)
        self.unread = list(arrays)

    def take(self, name: str) -> np.ndarray:
        if name not in self.unread:
            raise ValueError(f"it lacks {name}")
        self.unread.remove(name)
        return self._arrays[name]

    def take_any(self, *names: str) -> np.ndarray | None:
        """Return the first of `names` that is there."""
        return next((self.take(name) for name in names if name in self.unread), None)

    def take_sparse(self, prefix: str) -> sp.csr_array | None:
        if f"{prefix}_indptr" not in self.unread:
            return None
        parts = tuple(self.take(f"{prefix}_{part}") for part in ("data", "indices", "indptr"))
        matrix = sp.csr_array(parts, shape=tuple(self.take(f"{prefix}_shape")), dtype=np.float32)
        matrix.check_format()
        return matrix


def read_archive(path: Path, request: Request) -> Archive:
    """Read an `.npz` file. A `ValueError` says what is wrong with its arrays."""
    with zipfile.ZipFile(path) as zipped:
        size = sum(member.file_size for member in zipped.infolist())
    limits.check(str(path), size, limits.TABLE_BYTES, "bytes when unpacked")
    with np.load(path, allow_pickle=False) as opened:
        arrays = _Arrays(opened)
        adjacency = arrays.take_sparse("adj")
        ends, weight = _edges(arrays, adjacency)
        x = arrays.take_sparse("attr")
        if x is None:
            x = arrays.take_any("x", "node_features")
        y = arrays.take_any("y", "node_labels", "labels") if request.settings.has_labels else None

        edge_columns = {"source": ends[0], "target": ends[1]}
        edge_columns |= _as_columns("weight", weight)
        edge_columns |= _as_columns("edge_attr", arrays.take_any("edge_attr"))

        per_node = [array for array in (x, y, adjacency) if array is not None]
        num_nodes = per_node[0].shape[0] if per_node else int(ends.max(initial=0)) + 1
        limits.check(str(path), num_nodes, limits.NODES, "nodes")
        if y is not None and y.dtype.kind == "i":  # -1 is the usual mark of a node with no class
            y = np.where(y == -1, "", y.astype(str))
        node_columns = {"id": np.arange(num_nodes)} | _as_columns("y", y)

        reads_masks = request.needs.labels_on == "node"
        mask_names = tuple(filter(part_of_mask, arrays.unread)) if reads_masks else ()
        splits = splits_of_masks({name: arrays.take(name) for name in mask_names}, num_nodes)
    _check_rows(node_columns, num_nodes)
    _check_rows(edge_columns, ends.shape[1])
    if arrays.unread:
        log.info("%s: left out: %s", path.name, first_few(arrays.unread))
    return Archive(node_columns, edge_columns, None if x is None else _features(x), splits, mask_names)


def _edges(arrays: _Arrays, adjacency: sp.csr_array | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the ends [2, E] and any weights [E]."""
    if adjacency is not None:
        entries = adjacency.tocoo()
        return np.stack(entries.coords), entries.data
    ends = arrays.take_any("edge_index")
    if ends is None:
        ends = arrays.take_any("edges")
        if ends is not None and ends.shape[-1:] == (2,):
            ends = ends.T
    if ends is None or ends.ndim != 2 or len(ends) != 2 or ends.dtype.kind not in "iu":
        raise ValueError(f"it needs integer edge_index [2, E] or edges [E, 2], and has {first_few(arrays.names)}")
    return ends, arrays.take_any("edge_weight")


def _as_columns(name: str, array: np.ndarray | None) -> dict[str, np.ndarray]:
    """Return an array [R] or [R, K] as the text columns `name`, or `name_0`, `name_1`, ..."""
    if array is None:
        return {}
    columns = array.astype(str).astype(object).reshape(len(array), -1).T
    if len(columns) == 1:
        return {name: columns[0].copy()}
    return {f"{name}_{number}": column.copy() for number, column in enumerate(columns)}


def _check_rows(columns: dict[str, np.ndarray], num_rows: int) -> None:
    wrong = [name for name, column in columns.items() if column.shape != (num_rows,)]
    if wrong:
        raise ValueError(f"{first_few(wrong)} should have {num_rows} rows")


def _features(x: Features) -> FeatureMatrix:
    """A column is unscaled if it holds anything but zeros and ones."""
    x = x.astype(np.float32)
    values = x if isinstance(x, np.ndarray) else x.data
    if x.ndim != 2 or np.isinf(values).any():
        raise ValueError("its node features should be finite numbers [N, F]")
    is_other_value = (values != 0) & (values != 1)
    if isinstance(x, np.ndarray):
        unscaled = is_other_value.any(axis=0)
    else:
        unscaled = np.isin(np.arange(x.shape[1]), x.indices[is_other_value])
    return FeatureMatrix(x, unscaled, [f"x_{column}" for column in range(x.shape[1])])
