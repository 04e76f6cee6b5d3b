"""Generated data sets, which need no download. Each takes time linear in its size."""

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Labels


def citations(
    num_nodes: int, num_classes: int, num_features: int, num_words: int, degree: float, homophily: float, seed: int
) -> Dataset:
    """Papers that use a few words and mostly cite their own topic, some of them far more often than others."""
    rng = np.random.default_rng(seed)
    y = np.arange(num_nodes) % num_classes

    def of_topic(draws: ndarray, topic: ndarray, chance: float, size: int) -> ndarray:
        """Move a share of `draws` in range(size) to the nearby value that belongs to `topic`."""
        moved = draws - draws % num_classes + topic
        return np.where((rng.random(len(draws)) < chance) & (moved < size), moved, draws)

    citing = rng.integers(num_nodes, size=int(num_nodes * degree / 2))
    cited = of_topic((num_nodes * rng.random(len(citing)) ** 2).astype(np.int64), y[citing], homophily, num_nodes)
    words = of_topic(rng.integers(num_features, size=num_nodes * num_words), y.repeat(num_words), 0.15, num_features)
    ptr = np.arange(num_nodes + 1) * num_words
    x = sp.csr_array((np.ones(len(words), np.float32), words, ptr), (num_nodes, num_features))
    x.sum_duplicates()
    labels = Labels("node", "classes", y, [f"topic{k}" for k in range(num_classes)])
    return Dataset(num_nodes, undirected(citing, cited, num_nodes), x, labels=labels)


def undirected(a: ndarray, b: ndarray, num_nodes: int) -> ndarray:
    """Edges both ways, sorted by destination, with no loops or repeats."""
    keys = np.concatenate([a * num_nodes + b, b * num_nodes + a])[np.tile(a != b, 2)]
    keys.sort()
    destination, source = np.divmod(keys[np.diff(keys, prepend=-1) > 0], num_nodes)
    return np.stack([source, destination])
