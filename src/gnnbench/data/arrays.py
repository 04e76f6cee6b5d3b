"""A graph as a folder of NumPy files, whose features stay on disk."""

import errno
from pathlib import Path

import numpy as np

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import are_nodes, undirected
from gnnbench.data.settings import ArraySettings
from gnnbench.errors import UserError

EXPECTED_FILES = (
    "The folder needs x.npy [N, F] in float32 and edge_index.npy [2, E], and may have y.npy [N] and split.npy [N]. "
    "Integers in y.npy are classes, with -1 for none. split.npy has 0, 1 or 2 for training, validation and test, or -1."
)


def arrays(settings: ArraySettings) -> Dataset:
    """Read the files that `EXPECTED_FILES` describes."""
    folder = Path(settings.folder)
    x = _read(folder / "x.npy", ndim=2, dtype_kinds="f")
    edge_index = _read(folder / "edge_index.npy", ndim=2, dtype_kinds="iu").astype(np.int64)
    num_nodes = len(x)
    if x.dtype != np.float32 or len(edge_index) != 2 or not are_nodes(edge_index, num_nodes):
        raise UserError(f"In {folder}, x.npy must be float32, and edge_index.npy must be [2, E] of rows of x.npy.")
    labels = _labels(folder, num_nodes) if (folder / "y.npy").exists() else None
    if not settings.directed:
        edge_index = undirected(edge_index[0], edge_index[1], num_nodes)
    return Dataset(num_nodes, edge_index, x, directed=settings.directed, labels=labels)


def _labels(folder: Path, num_nodes: int) -> Labels:
    y = _read(folder / "y.npy", ndim=1, dtype_kinds="iuf")
    splits = None
    if (folder / "split.npy").exists():
        splits = _read(folder / "split.npy", ndim=1, dtype_kinds="i")[None].astype(np.int8)
    if len(y) != num_nodes or (splits is not None and splits.size != num_nodes):
        raise UserError(
            f"In {folder}, y.npy and split.npy must have a value for each of the {num_nodes} rows of x.npy."
        )
    if y.dtype.kind == "f":
        return Labels("node", "values", y[:, None].astype(np.float32), ["y"], splits)
    class_names = [str(number) for number in range(y.max() + 1)]
    return Labels("node", "classes", y.astype(np.int64), class_names, splits)


def _read(path: Path, ndim: int, dtype_kinds: str) -> np.ndarray:
    try:
        array = _memory_map(path)
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f"Cannot read {path}: {error}") from error
    if array.ndim != ndim or array.dtype.kind not in dtype_kinds:
        raise UserError(f"{path} holds {array.dtype} of shape {array.shape}. {EXPECTED_FILES}")
    return np.asarray(array)


def _memory_map(path: Path) -> np.ndarray:
    """Map the file copy-on-write if memory allows that, so that a model may change its features in place."""
    try:
        return np.load(path, mmap_mode="c")
    except OSError as error:
        if error.errno != errno.ENOMEM:
            raise
    # The system refuses a private copy that memory could not hold. A read-only map needs none.
    return np.load(path, mmap_mode="r")
