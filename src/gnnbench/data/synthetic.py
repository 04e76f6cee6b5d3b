"""Generated data sets, which need no download. Each takes time linear in its size."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import undirected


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


def edges(num_nodes: int, seed: int) -> Dataset:
    """A citation graph in which each edge's class says whether its ends share a topic. Features hint at topics."""
    data = citations(num_nodes, num_classes=3, num_features=1, num_words=1, degree=8, homophily=0.4, seed=seed)
    assert data.labels is not None
    x = np.eye(3)[data.labels.y] + np.random.default_rng(seed).normal(0, 0.25, (num_nodes, 3))
    pairs = data.edge_index[:, data.edge_index[0] < data.edge_index[1]]
    y = np.equal(*data.labels.y[pairs]).astype(np.int64)
    return replace(data, x=x.astype(np.float32), labels=Labels("edge", "classes", y, ["across", "within"], pairs=pairs))


def graphs(num_graphs: int, seed: int) -> Dataset:
    """Rings of nodes in two colours, which either alternate or form two arcs. Only the edges tell which."""
    rng = np.random.default_rng(seed)
    y, sizes = np.arange(num_graphs) % 2, 2 * rng.integers(3, 9, num_graphs)
    batch = np.arange(num_graphs).repeat(sizes)
    node, first, size = np.arange(len(batch)), (sizes.cumsum() - sizes)[batch], sizes[batch]
    colour = np.where(y[batch], 2 * (node - first) // size, (node - first) % 2)
    edge_index = undirected(node, first + (node - first + 1) % size, len(node))
    labels = Labels("graph", "classes", y, ["alternating", "arcs"])
    return Dataset(len(node), edge_index, np.eye(2, dtype=np.float32)[colour], labels=labels, batch=batch)


def chains(num_chains: int, length: int, seed: int) -> Dataset:
    """Paths whose class is written on their first node only, so the last is `length - 1` hops from it."""
    node = np.arange(num_chains * length)
    y = np.random.default_rng(seed).integers(2, size=num_chains).repeat(length)
    x = np.eye(2, dtype=np.float32)[y] * (node % length == 0)[:, None]
    later = node[node % length > 0]
    return Dataset(
        len(node), undirected(later - 1, later, len(node)), x, labels=Labels("node", "classes", y, ["a", "b"])
    )


def series(num_nodes: int, num_steps: int, seed: int) -> Dataset:
    """Noise that travels around a one-way ring, a node a step, with a few readings lost."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(num_steps, num_nodes)).astype(np.float32)
    for step in range(1, num_steps):
        values[step] += 0.9 * np.roll(values[step - 1], 1)
    values[rng.random(values.shape) < 0.01] = np.nan
    node = np.arange(num_nodes)
    return Dataset(num_nodes, np.stack([node, np.roll(node, -1)]), directed=True, series=50 + 10 * values)
