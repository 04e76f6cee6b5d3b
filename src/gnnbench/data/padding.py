"""The data of nodes and edges that a transform adds. Each function appends `count` rows, and leaves None as it is."""

import numpy as np
import scipy.sparse as sp


def features(
    x: np.ndarray | sp.csr_array | None, unscaled: np.ndarray | None, count: int
) -> np.ndarray | sp.csr_array | None:
    """Append zeros. Zero may be far out of range in a column that has its own units, so those get a gap."""
    if x is None:
        return None
    blank = np.zeros((1, x.shape[1]), np.float32)
    if unscaled is not None:
        blank[0, unscaled] = np.nan
    if sp.issparse(x):
        return sp.vstack([x, sp.csr_array(blank)[np.zeros(count, np.int64)]], format="csr")
    return np.vstack([x, blank.repeat(count, axis=0)])


def weights(values: np.ndarray | None, count: int) -> np.ndarray | None:
    """Append weights of one."""
    if values is None:
        return None
    return np.concatenate([values, np.ones(count, np.float32)])


def types(values: np.ndarray | None, count: int) -> np.ndarray | None:
    """Append a type that nothing else has."""
    if values is None:
        return None
    new_type = values.max(initial=-1) + 1
    return np.concatenate([values, np.full(count, new_type)])


def times(values: np.ndarray | None, count: int) -> np.ndarray | None:
    """Append the latest time. What is added may be made from the whole graph, so it is known no earlier."""
    if values is None:
        return None
    latest = values.max() if len(values) else 0
    return np.concatenate([values, np.full(count, latest, values.dtype)])


def attributes(arrays: dict[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
    """Append zeros, or empty text, to each array."""
    padded = {}
    for name, array in arrays.items():
        blanks = np.zeros((count, *array.shape[1:]), array.dtype)
        padded[name] = np.concatenate([array, blanks])
    return padded
