"""Edge lists in the form that `Graph` takes without sorting."""

import numpy as np
from numpy import ndarray


def undirected(a: ndarray, b: ndarray, num_nodes: int) -> ndarray:
    """Edges both ways, sorted by destination, with no loops or repeats."""
    keys = np.concatenate([a * num_nodes + b, b * num_nodes + a])[np.tile(a != b, 2)]
    keys.sort()
    destination, source = np.divmod(keys[np.diff(keys, prepend=-1) > 0], num_nodes)
    return np.stack([source, destination])
