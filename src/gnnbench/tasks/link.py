"""Predict which pairs of nodes are joined, from a graph whose held-out links are gone."""

import re
from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.data.edges import pair_keys
from gnnbench.errors import UserError
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.negatives import PairSet
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import LinkSettings
from gnnbench.tasks.targets import Links
from gnnbench.tasks.task import Examples, Task


class LinkTask(Task):
    """An item is a pair of nodes.

    Links are split as unordered pairs, so no held-out link stays in the graph reversed or repeated.
    """

    has_fixed_examples = False

    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: LinkSettings) -> None:
        super().__init__(options, fitted)
        if data.batch is not None:
            raise UserError("task=link needs one graph, and this data is a set of graphs.")
        self.settings = settings
        self.target = Links(1)
        data = self._without_leaks(replace(data, labels=None))

        edge_keys = pair_keys(data.edge_index, data.num_nodes)
        is_loop = data.edge_index[0] == data.edge_index[1]
        links = np.unique(edge_keys[~is_loop])
        ends = np.stack(np.divmod(links, data.num_nodes))
        parts = self._split(Items("links", strata=np.zeros(len(links), np.int64), data=data, pairs=ends))
        train_links, val_links, test_links = (links[part] for part in parts)

        is_visible = ~np.isin(edge_keys, np.concatenate([val_links, test_links]))
        self.data = self._prepared(data.with_edges(is_visible))
        # Training may draw a held-out link as a negative: avoiding them would reveal them.
        self.visible_links = PairSet(np.unique(edge_keys[is_visible & ~is_loop]), data.num_nodes)

        train, val, test = (_pairs(chosen, data, edge_keys) for chosen in (train_links, val_links, test_links))
        self.train_positives = train
        rng = np.random.default_rng(options.split_seed)
        counts = [len(val), len(test), len(train)]
        not_val, not_test, not_train = PairSet(links, data.num_nodes).distinct_others(counts, rng)
        examples = _examples(train, not_train), _examples(val, not_val), _examples(test, not_test)
        self.examples = dict(zip(SPLITS, examples, strict=True))

    @property
    def metrics(self) -> list[str]:
        """The usual ones, and `hits@K` for any K that was asked for."""
        metrics = super().metrics
        for asked in (self.options.metric or "", *self.options.log_metrics):
            if re.fullmatch(r"hits@\d+", asked) and asked not in metrics:
                metrics.append(asked)
        return metrics

    def train_examples(self, rng: np.random.Generator) -> Examples:
        """The training links, and as many fresh negatives."""
        positives = self.train_positives
        if self.settings.self_pairs:
            # Half of the nodes, because each link stands for two entries of the adjacency matrix.
            nodes = rng.permutation(self.data.num_nodes - self.data.num_virtual)[::2]
            positives = np.concatenate([positives, np.stack([nodes, nodes], axis=1)])
        return _examples(positives, self.visible_links.others(len(positives), rng))


def _pairs(links: ndarray, data: Dataset, edge_keys: ndarray) -> ndarray:
    """[P, 2]: the ends of some links. In a directed graph, each direction that occurs is a pair."""
    if data.directed:
        source, destination = data.edge_index[:, np.isin(edge_keys, links)]
        links = np.unique(source * data.num_nodes + destination)
    return np.stack(np.divmod(links, data.num_nodes), axis=1)


def _examples(positives: ndarray, negatives: ndarray) -> Examples:
    y = np.zeros((len(positives) + len(negatives), 1), np.float32)
    y[: len(positives)] = 1
    return Examples(np.concatenate([positives, negatives]), y)
