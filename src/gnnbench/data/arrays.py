"""A graph as a folder of NumPy files, whose features stay on disk."""

import errno
from pathlib import Path

import numpy as np

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import undirected
from gnnbench.errors import UserError


def arrays(folder: str | Path, directed: bool) -> Dataset:
    """`x.npy` [N, F] in float32 and `edge_index.npy` [2, E]; optionally `y.npy` [N] and `split.npy` [N].

    Integer `y` are classes, with -1 for none. `split` is 0, 1 or 2 for training, validation and test, or -1.
    """

    def read(name: str, dimensions: int, kinds: str) -> np.ndarray:
        path = Path(folder) / f"{name}.npy"
        try:
            array = _mapped(path)
        except (OSError, ValueError, EOFError) as error:
            raise UserError(f"Cannot read {path}: {error}") from error
        if array.ndim != dimensions or array.dtype.kind not in kinds:
            raise UserError(f"{path} holds {array.dtype} of shape {array.shape}. {arrays.__doc__}")
        return np.asarray(array)

    x, edge_index, labels = read("x", 2, "f"), read("edge_index", 2, "iu").astype(np.int64), None
    if (
        x.dtype != np.float32
        or len(edge_index) != 2
        or (edge_index.size and not 0 <= edge_index.min() <= edge_index.max() < len(x))
    ):
        raise UserError(f"In {folder}, x.npy must be float32, and edge_index.npy must be [2, E] of rows of x.npy.")
    if (Path(folder) / "y.npy").exists():
        y = read("y", 1, "iuf")
        splits = read("split", 1, "i")[None].astype(np.int8) if (Path(folder) / "split.npy").exists() else None
        if len(y) != len(x) or (splits is not None and splits.size != len(x)):
            raise UserError(
                f"In {folder}, y.npy and split.npy must have a value for each of the {len(x)} rows of x.npy."
            )
        if y.dtype.kind == "f":
            labels = Labels("node", "values", y[:, None].astype(np.float32), ["y"], splits)
        else:
            labels = Labels("node", "classes", y.astype(np.int64), [str(k) for k in range(y.max() + 1)], splits)
    edge_index = edge_index if directed else undirected(edge_index[0], edge_index[1], len(x))
    return Dataset(len(x), edge_index, x, directed=directed, labels=labels)


def _mapped(path: Path) -> np.ndarray:
    """The file's array, which a model may change in place without changing the file, if memory allows that."""
    try:
        return np.load(path, mmap_mode="c")
    except OSError as error:
        if error.errno != errno.ENOMEM:
            raise
    # The system refuses a private copy that memory could not hold. A read-only map needs none.
    return np.load(path, mmap_mode="r")
