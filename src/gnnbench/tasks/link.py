"""Predict which pairs of nodes are joined, from a graph whose held-out links are gone."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.data.edges import pair_keys
from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.models.heads import PairDot, PairMLP
from gnnbench.tasks.batch import Batch, Examples, Factory, Network
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.edge import PairTask
from gnnbench.tasks.features import prepared_graph
from gnnbench.tasks.negatives import PairSet
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.targets import Links


class LinkTask(PairTask):
    """Links are split as unordered pairs, so no held-out one stays behind reversed or repeated."""

    fixed_examples = False

    def __init__(self, data: Dataset, setup: Setup, channels: int, head: str, self_pairs: bool) -> None:
        super().__init__(setup)
        if data.batch is not None:
            raise UserError("task=link needs one graph, and this data is a set of graphs.")
        self.channels, self.self_pairs, self.target = channels, self_pairs, Links(1)
        self.head = head if head != "auto" else "mlp" if data.directed else "dot"  # a dot product has no direction
        size, (source, destination) = data.num_nodes, data.edge_index
        keys = pair_keys(data.edge_index, size)
        links = np.unique(keys[source != destination])
        train, val, test = (links[part] for part in setup.parts(Items("links", np.zeros(len(links), np.int64))))

        kept = ~np.isin(keys, np.concatenate([val, test]))
        self.graph = prepared_graph(setup.without_leaks(replace(data, labels=None), links[:0]).with_edges(kept), setup)
        # Training may draw a held-out link as a negative: avoiding them would reveal them.
        self.known = PairSet(np.unique(keys[kept & (source != destination)]), size)

        def positives(chosen: ndarray) -> ndarray:
            if data.directed:
                chosen = np.unique((source * size + destination)[np.isin(keys, chosen)])
            return np.stack(np.divmod(chosen, size), axis=1)

        self.positives, rng = positives(train), np.random.default_rng(setup.split_seed)
        held_out = [positives(val), positives(test)]
        negatives = PairSet(links, size).distinct_others([*map(len, held_out), len(self.positives)], rng)
        examples = map(_examples, [self.positives, *held_out], [negatives[2], *negatives[:2]])
        self.examples = dict(zip(SPLITS, examples, strict=True))

    @property
    def metrics(self) -> list[str]:
        asked = self.setup.metric or ""
        return self.target.metrics + [asked] * (
            asked.startswith("hits@") and asked[5:].isdigit() and asked not in self.target.metrics
        )

    def network(self, model: Factory) -> Network:
        head = PairDot() if self.head == "dot" else PairMLP(self.channels, 1, 0, self.graph.data.directed)
        return Network(self.make_encoder(model, self.channels), head)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        return self.pair_batch(graph, items, None, training, hide=True)

    def train_examples(self, rng: np.random.Generator) -> Examples:
        positives, data = self.positives, self.graph.data
        if self.self_pairs:  # half of them, as each link stands for two entries of the adjacency matrix
            nodes = rng.permutation(data.num_nodes - data.num_virtual)[::2]
            positives = np.concatenate([positives, np.stack([nodes, nodes], axis=1)])
        return _examples(positives, self.known.others(len(positives), rng))


def _examples(positives: ndarray, negatives: ndarray) -> Examples:
    y = np.repeat(np.array([[1], [0]], np.float32), [len(positives), len(negatives)], axis=0)
    return Examples(np.concatenate([positives, negatives]), y)
