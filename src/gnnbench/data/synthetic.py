"""Generated data sets, which need no download. Each takes time linear in its size."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import undirected
from gnnbench.data.settings import (
    SyntheticChainSettings,
    SyntheticCitationSettings,
    SyntheticEdgeSettings,
    SyntheticGraphSettings,
    SyntheticSeriesSettings,
)

TOPICAL_WORDS = 0.15  # the share of a paper's words that are drawn from its topic's own
FEATURE_NOISE = 0.25  # standard deviation, beside a signal of one
CARRIED_OVER = 0.9  # the share of a reading that reaches the next node in the next step
LOST_READINGS = 0.01


def citations(settings: SyntheticCitationSettings) -> Dataset:
    """Make papers that use a few words and mostly cite their own topic, some of them far more often than others."""
    num_nodes = settings.num_nodes
    num_classes = settings.num_classes
    rng = np.random.default_rng(settings.seed)
    y = np.arange(num_nodes) % num_classes

    def towards_topic(draws: ndarray, topics: ndarray, share: float, size: int) -> ndarray:
        """Move a share of `draws`, which are in range(size), to the nearby value that belongs to their topic."""
        moved = draws - draws % num_classes + topics
        is_moved = (rng.random(len(draws)) < share) & (moved < size)
        return np.where(is_moved, moved, draws)

    num_citations = int(num_nodes * settings.degree / 2)
    citing = rng.integers(num_nodes, size=num_citations)
    cited = (num_nodes * rng.random(num_citations) ** 2).astype(np.int64)  # squaring favours the first papers
    cited = towards_topic(cited, y[citing], settings.homophily, num_nodes)

    words = rng.integers(settings.num_features, size=num_nodes * settings.num_words)
    words = towards_topic(words, y.repeat(settings.num_words), TOPICAL_WORDS, settings.num_features)
    row_starts = np.arange(num_nodes + 1) * settings.num_words
    x = sp.csr_array((np.ones(len(words), np.float32), words, row_starts), (num_nodes, settings.num_features))
    x.sum_duplicates()

    labels = Labels("node", "classes", y, [f"topic{number}" for number in range(num_classes)])
    return Dataset(num_nodes, undirected(citing, cited, num_nodes), x, labels=labels)


def edges(settings: SyntheticEdgeSettings) -> Dataset:
    """Make citations whose class says whether their two papers share a topic. Features hint at the topics."""
    papers = SyntheticCitationSettings(
        num_nodes=settings.num_nodes,
        num_classes=3,
        num_features=1,
        num_words=1,
        degree=8,
        homophily=0.4,
        seed=settings.seed,
    )
    data = citations(papers)
    assert data.labels is not None
    topics = data.labels.y
    noise = np.random.default_rng(settings.seed).normal(0, FEATURE_NOISE, (papers.num_nodes, papers.num_classes))
    x = np.eye(papers.num_classes)[topics] + noise
    pairs = data.edge_index[:, data.edge_index[0] < data.edge_index[1]]
    share_topic = topics[pairs[0]] == topics[pairs[1]]
    labels = Labels("edge", "classes", share_topic.astype(np.int64), ["across", "within"], pairs=pairs)
    return replace(data, x=x.astype(np.float32), labels=labels)


def graphs(settings: SyntheticGraphSettings) -> Dataset:
    """Make rings of nodes in two colours, which either alternate or form two arcs. Only the edges tell which."""
    rng = np.random.default_rng(settings.seed)
    y = np.arange(settings.num_graphs) % 2
    ring_sizes = 2 * rng.integers(3, 9, settings.num_graphs)
    batch = np.arange(settings.num_graphs).repeat(ring_sizes)

    nodes = np.arange(len(batch))
    first_of_ring = (ring_sizes.cumsum() - ring_sizes)[batch]
    size_of_ring = ring_sizes[batch]
    place = nodes - first_of_ring
    colour = np.where(y[batch] == 1, 2 * place // size_of_ring, place % 2)
    next_nodes = first_of_ring + (place + 1) % size_of_ring
    return Dataset(
        num_nodes=len(nodes),
        edge_index=undirected(nodes, next_nodes, len(nodes)),
        x=np.eye(2, dtype=np.float32)[colour],
        labels=Labels("graph", "classes", y, ["alternating", "arcs"]),
        batch=batch,
    )


def chains(settings: SyntheticChainSettings) -> Dataset:
    """Make paths whose class is written on their first node only, so the last is `length - 1` hops from it."""
    nodes = np.arange(settings.num_chains * settings.length)
    y = np.random.default_rng(settings.seed).integers(2, size=settings.num_chains).repeat(settings.length)
    is_first = nodes % settings.length == 0
    x = np.eye(2, dtype=np.float32)[y]
    x[~is_first] = 0
    later_nodes = nodes[~is_first]
    edge_index = undirected(later_nodes - 1, later_nodes, len(nodes))
    return Dataset(len(nodes), edge_index, x, labels=Labels("node", "classes", y, ["a", "b"]))


def series(settings: SyntheticSeriesSettings) -> Dataset:
    """Make noise that travels around a one-way ring, a node a step, with a few readings lost."""
    rng = np.random.default_rng(settings.seed)
    values = rng.normal(size=(settings.num_steps, settings.num_nodes)).astype(np.float32)
    for step in range(1, settings.num_steps):
        values[step] += CARRIED_OVER * np.roll(values[step - 1], 1)
    values[rng.random(values.shape) < LOST_READINGS] = np.nan
    nodes = np.arange(settings.num_nodes)
    ring = np.stack([nodes, np.roll(nodes, -1)])
    return Dataset(settings.num_nodes, ring, directed=True, series=50 + 10 * values)
