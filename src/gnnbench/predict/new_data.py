"""Data that a model was not trained on: what the model gets of it, and what training knew of its rows."""

import logging
from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset, Features, Labels, node_fingerprint
from gnnbench.errors import UserError
from gnnbench.jobs.roster import UNLABELLED, Roster
from gnnbench.predict.matching import match_items, match_nodes, reordered, training_order
from gnnbench.transforms.ids import NEW, TrainingNodes, with_training_nodes
from gnnbench.tree import Tree

log = logging.getLogger(__name__)


class NewData:
    """The model gets the data with no labels, and with the known nodes in their training order.

    So the order of the rows changes nothing, even for a transform or a model that depends on positions.
    """

    def __init__(self, given: Dataset, about_data: Tree, config: JobConfig, rosters: list[Roster] | None) -> None:
        """`about_data` is that part of `fitted.json`. There is a roster for each run, or none at all."""
        self.given = _with_trained_labels(given, about_data) if config.task.labels_on else given
        self._rosters = rosters or []
        self.nodes = match_nodes(self.given, rosters[0]) if rosters else None
        self.items: ndarray | None = None  # where each item of the labels was in training, or NEW
        if rosters and config.task.labels_on and self.given.labels is not None:
            self.items = match_items(self.given, self.given.labels, self.nodes, rosters[0])

        nodes = self.nodes or _without_ids(self.given, about_data)
        steps = config.transform_steps
        uses_ids = about_data["default_ids"] or any(transform.identifies_nodes for transform in steps)
        if uses_ids and self.given.batch is None and (nodes.positions == NEW).all():
            raise _knows_no_node(were_matched=self.nodes is not None)
        self._report(config, uses_ids)

        # The columns of a series already come in their training order.
        order = training_order(nodes) if given.series is None else np.arange(given.num_nodes)
        self.node_of_row = np.argsort(order)
        in_order = reordered(_without_labels(self.given), order)
        self.for_model = with_training_nodes(in_order, TrainingNodes(nodes.positions[order], nodes.total))

    def roles(self) -> list[ndarray] | None:
        """For each run, the role that each item had in it. None if there is no telling."""
        if self.items is None:
            return None
        is_new = self.items == NEW
        return [np.where(is_new, UNLABELLED, np.asarray(roster.roles)[self.items]) for roster in self._rosters]

    def features_of_new_rows(self) -> dict[str, Features]:
        data = self.given
        features = {}
        if self.nodes is not None and data.x is not None:
            features["x"] = data.x[np.flatnonzero(self.nodes.positions == NEW)]
        if self.items is not None and data.labels is not None and data.labels.pair_attr is not None:
            features["edge_attr"] = data.labels.pair_attr[self.items == NEW]
        return features

    def _report(self, config: JobConfig, uses_ids: bool) -> None:
        level = config.task.labels_on
        if level and self.items is None:
            log.info("This is not the training data, and there are no ids to match, so no row belongs to a split.")
        if level in ("edge", "graph") and self.items is not None:
            log.info("%s of the %s %ss are new.", f"{(self.items == NEW).sum():,}", f"{len(self.items):,}", level)
        if level == "graph" or self.nodes is None:
            return
        num_new = int((self.nodes.positions == NEW).sum())
        num_known = len(self.nodes.positions) - num_new
        num_gone = self.nodes.total - num_known
        log.info("%s", f"Nodes, matched by id: {num_known:,} known, {num_new:,} new, {num_gone:,} gone.")
        if num_new and uses_ids and self.given.batch is None:
            log.info("The model knows nodes by their ids, so a new node gets the mean of its known neighbours' ids.")


def _without_ids(data: Dataset, about_data: Tree) -> TrainingNodes:
    """With no ids to match, either the nodes are plainly the same, or none of them is known."""
    is_same = about_data["nodes"] == node_fingerprint(data)
    positions = np.arange(data.num_nodes) if is_same else np.full(data.num_nodes, NEW)
    return TrainingNodes(positions, data.num_nodes)


def _knows_no_node(were_matched: bool) -> UserError:
    other_ways = "train again on the new data, or train with features or transforms=[degree,...] that any node has."
    if were_matched:
        return UserError(
            "This model tells nodes apart by their ids, and this data has none of the ids that it was trained on. "
            f"Spell the ids as they were then, {other_ways}"
        )
    return UserError(
        "This model tells nodes apart by their ids, and either its folder or this data holds none, so it needs the "
        f"same nodes in the same order. Add the new rows to the old files with an empty target, {other_ways}"
    )


def _with_trained_labels(data: Dataset, about_data: Tree) -> Dataset:
    """The data with the trained model's kind of labels: those that it has, or else missing ones."""
    level, kind, names = about_data["labels"]
    labels = data.labels or Labels(level, kind, np.zeros(0), names)
    if level == "edge" and labels.pairs is None:
        labels = replace(labels, pairs=data.edge_index, pair_attr=data.edge_attr)
    if level == "graph" and data.batch is None:
        data = replace(data, batch=np.zeros(data.num_nodes, np.int64))
    num_pairs = 0 if labels.pairs is None else labels.pairs.shape[1]
    size = {"node": data.num_nodes, "graph": data.num_graphs, "edge": num_pairs}[level]
    y = np.full(size, -1) if kind == "classes" else np.full((size, len(names)), np.nan, np.float32)

    if data.labels is not None and len(labels.known):
        if labels.level != level or labels.y.shape != y.shape:
            log.warning("This data's labels are not the model's kind (%s on %ss), so they are left out.", kind, level)
        else:
            y = _as_trained_classes(labels, names) if kind == "classes" else labels.y
    return replace(data, labels=replace(labels, level=level, kind=kind, y=y, names=names, splits=None))


def _as_trained_classes(labels: Labels, names: list[str]) -> ndarray:
    position = {name: number for number, name in enumerate(names)}
    y = np.array([*(position.get(name, -1) for name in labels.names), -1])[labels.y]
    if num_unknown := len(labels.known) - np.count_nonzero(y >= 0):
        log.warning("%d labels are of classes that the model does not know, and are read as no label.", num_unknown)
    return y


def _without_labels(data: Dataset) -> Dataset:
    if data.labels is None:
        return data
    missing = -1 if data.labels.kind == "classes" else np.nan
    return replace(data, labels=replace(data.labels, y=np.full_like(data.labels.y, missing)))
