"""Predict which pairs of nodes are joined, from a graph whose held-out links are gone."""

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.data.edges import pair_keys
from gnnbench.errors import UserError
from gnnbench.links import ranking
from gnnbench.links.known import Known, distinct_links, link_rows, rows_of_both_ways
from gnnbench.links.suggesting import Ranker
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.settings import LinkSettings
from gnnbench.tasks.targets import Links
from gnnbench.tasks.task import Examples, Task
from gnnbench.tasks.timeline import NEVER, Timeline, cuts_for, splits_by_time

log = logging.getLogger(__name__)

MOST_TRAIN_LINKS_TO_SCORE = 200_000
MIN_REPEATED_SHARE = 0.05  # of the training events, for a link that is known to be suggested again


class LinkTask(Task):
    """An item is a pair of nodes. The links come first among a split's examples, and then as many non-links.

    A random split is of unordered pairs, so no held-out link stays in the graph reversed or repeated.
    """

    has_fixed_examples = False
    known: Known  # what `data` is made from
    train_known: Known
    train_links: ndarray  # [P, 2]

    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: LinkSettings) -> None:
        super().__init__(options, fitted)
        if data.batch is not None:
            raise UserError("task=link needs one graph, and this data is a set of graphs.")
        self.settings = settings
        self.target = Links(1)
        data = self._without_leaks(with_relation(replace(data, labels=None), settings.relation))
        given = data.edge_split
        data = replace(data, edge_split=None)
        if splits_by_time(options.split, data, has_own_split=given is not None):
            self._split_by_time(data)
        else:
            self._split_links(self._without_unseen(data), given)

    @property
    def metrics(self) -> list[str]:
        """The usual ones, and those with any K that was asked for."""
        metrics = [*super().metrics, "recall@10", "ndcg@10"]
        for asked in (self.options.metric or "", *self.options.log_metrics):
            if (re.fullmatch(r"hits@\d+", asked) or ranking.METRIC.fullmatch(asked)) and asked not in metrics:
                metrics.append(asked)
        return metrics

    @property
    def usual_metric(self) -> str:
        return "recall@10" if self.options.own_data else super().usual_metric

    def score(self, metric: str, outputs: ndarray, y: ndarray) -> float:
        if ranking.METRIC.fullmatch(metric):
            return ranking.list_score(metric, outputs)
        return super().score(metric, outputs[:, :1], y)

    def train_examples(self, rng: np.random.Generator) -> Examples:
        """The training links, and as many fresh negatives. With `pairwise`, an item is a link and then a rival."""
        known = self.train_known
        positives = self.train_links
        if self.settings.pairwise:
            return _with_rivals(positives, known, rng)
        if self.settings.self_pairs:
            # Half of the nodes, because each link stands for two entries of the adjacency matrix.
            nodes = rng.permutation(self.data.num_nodes - self.data.num_virtual)[::2]
            positives = np.concatenate([positives, np.stack([nodes, nodes], axis=1)])
        # Training may draw a held-out link as a negative: avoiding them would reveal them.
        return _examples(positives, known.open_pairs.draw(len(positives), rng))

    def before_test(self) -> Self:
        earlier = super().before_test()
        if earlier is not self:
            earlier.known = self._val_known
        return earlier

    def links_of(self, split: str) -> ndarray:
        items, y = self.examples[split]
        return items[y[:, 0] == 1]

    def taken(self, split: str) -> sp.csr_array:
        """The pairs that are no suggestions for a split. By the time of the test, the validation links are known."""
        if split == "val" or self.known.repeats:
            return self.known.taken
        return self.known.taken + self.known.as_matrix(self.links_of("val"))

    def with_lists(self, outputs: ndarray, ranker: Ranker, top: int, seconds: Mapping[str, float]) -> ndarray:
        """Add to the outputs for `eval_items` the columns that the metrics of lists are read from.

        `seconds` has the splits to make lists for, each with the time that its sample of nodes may take.
        """
        columns = np.zeros((len(outputs), ranking.NUM_COLUMNS), np.float32)
        columns[:, 0] = outputs[:, 0]
        for split in seconds.keys() & self.scored_splits:
            links = self.links_of(split)
            held_out = self.known.as_matrix(links)
            nodes = ranking.sample_of_nodes(held_out, ranker, seconds[split])
            lists = ranker.suggest(nodes, min(top, len(self.known.targets)), self.taken(split)).others
            own = ranking.list_columns(links, held_out, nodes, lists, self.known.data.has_ordered_pairs)
            columns[self.rows_of(split)][: len(links), 1:] = own
        return columns

    def _split_links(self, data: Dataset, given: ndarray | None) -> None:
        edge_keys = pair_keys(data.edge_index, data.num_nodes)
        is_link = link_rows(data)
        links, link_of_row = np.unique(edge_keys[is_link], return_inverse=True)
        ends = np.stack(np.divmod(links, data.num_nodes))
        own_splits = None if given is None else _latest_parts(given[is_link], link_of_row, len(links))
        parts = self._split(Items("links", np.zeros(len(links), np.int64), own_splits, data=data, pairs=ends))

        is_held_out = np.isin(edge_keys, links[np.concatenate(parts[1:])]) & rows_of_both_ways(data)
        self.known = Known(data.with_edges(~is_held_out), repeats=self.fitted.values.get("repeats", False))
        self.train_known = self.known
        self.data = self._prepared(self.known.data)
        train, val, test = (distinct_links(data, np.isin(edge_keys, links[part])) for part in parts)
        self.train_links = train
        train = _thinned(train)
        rng = np.random.default_rng(self.options.split_seed)
        open_pairs = self.known.pairs_other_than(distinct_links(data, is_link))
        not_val, not_test, not_train = open_pairs.draw_distinct([len(val), len(test), len(train)], rng)
        examples = _examples(train, not_train), _examples(val, not_val), _examples(test, not_test)
        self.examples = dict(zip(SPLITS, examples, strict=True))

    def _split_by_time(self, data: Dataset) -> None:
        """Each part is predicted from the edges before it, and among the nodes that there are by its end."""
        timeline = Timeline.of(data)
        is_event = link_rows(data)
        if not data.has_ordered_pairs:
            is_event &= data.edge_index[0] < data.edge_index[1]
        cuts = cuts_for(timeline.edges[is_event], self.options.split, data, "links")
        is_training = timeline.edges < cuts.val
        self.validation_end = cuts.val
        data = self._without_unseen(data, timeline.nodes < cuts.val, is_training)
        repeated_share = 1 - len(distinct_links(data, is_training)) / np.count_nonzero(is_event & is_training)
        repeats = self.fitted.get_or_fit("repeats", lambda: bool(repeated_share >= MIN_REPEATED_SHARE))
        if repeats:
            log.info(
                "%.0f%% of the training links repeat a pair, so known pairs are suggested too.", 100 * repeated_share
            )

        periods = {"train": (cuts.val, cuts.val), "val": (cuts.val, cuts.test), "test": (cuts.test, NEVER)}
        known = {}
        self.examples = {}
        for number, (split, (start, end)) in enumerate(periods.items()):
            known[split] = Known(data.with_edges(timeline.edges < start), timeline.nodes < end, repeats)
            links = distinct_links(data, (timeline.edges >= start) & (timeline.edges < end))
            if split == "train":
                self.train_links = known[split].links
                links = _thinned(self.train_links)
            elif not repeats:
                links = links[~known[split].linked[links[:, 0], links[:, 1]]]
            if not len(links):
                raise UserError(f"Every link in the {split} period joins a pair that was linked before.")
            open_pairs = known[split].pairs_other_than(distinct_links(data, timeline.edges < end))
            rng = np.random.default_rng([self.options.split_seed, number])
            self.examples[split] = _examples(links, *open_pairs.draw_distinct([len(links)], rng))

        self.train_known, self._val_known, self.known = known.values()
        self._prepare_periods([(own.data, own.exists) for own in known.values()])


def with_relation(data: Dataset, name: str | None) -> Dataset:
    """Make the relation of that name the main one."""
    if name is None:
        return data
    if data.types is None:
        raise UserError(f"task.relation={name} is for a graph with types, and this one has none.")
    return replace(data, types=replace(data.types, main=data.types.find_relation(name)))


def _latest_parts(given: ndarray, link_of_row: ndarray, num_links: int) -> ndarray:
    """Return [S, links]. A pair whose rows are in several parts is held out with the last of them."""
    parts = np.zeros((num_links, given.shape[1]), np.int8)  # a row in no part trains
    np.maximum.at(parts, link_of_row, given)
    if num_moved := np.count_nonzero((given >= 0) & (given != parts[link_of_row])):
        log.info("%d edges join the same pair as one in a later part of the split, and go with that.", num_moved)
    return parts.T


def _thinned(links: ndarray) -> ndarray:
    return links[:: len(links) // MOST_TRAIN_LINKS_TO_SCORE + 1]


def _examples(positives: ndarray, negatives: ndarray) -> Examples:
    y = np.zeros((len(positives) + len(negatives), 1), np.float32)
    y[: len(positives)] = 1
    return Examples(np.concatenate([positives, negatives]), y)


def _with_rivals(links: ndarray, known: Known, rng: np.random.Generator) -> Examples:
    """Items [P, 3]: a node, a partner, and any possible partner that it should be ranked above."""
    if not known.data.has_ordered_pairs:
        links = rng.permuted(links, axis=1)
    rivals = rng.choice(known.targets, len(links))
    return Examples(np.column_stack([links, rivals]), np.ones((len(links), 1), np.float32))
