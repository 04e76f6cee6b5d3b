"""A row for each labelled edge."""

from functools import cached_property

import numpy as np
from numpy import ndarray

from gnnbench.tables.edge_labels import EdgeLabels, folds_of_pairs
from gnnbench.tables.known_labels import label_values
from gnnbench.tables.one_graph import OneGraphTable
from gnnbench.tables.pairs import pair_structure
from gnnbench.tables.table import Scope
from gnnbench.tasks.edge import EdgeTask
from gnnbench.transforms.ids import positions_now


class EdgeTable(OneGraphTable[EdgeTask]):
    def rows(self, items: ndarray, scope: Scope, training: bool = False) -> ndarray:
        if training and self.task.train_data is not self.task.data:
            return self._of_past.rows(items, scope)
        pairs = self.task.pairs[items]
        own = self.columns.own[pairs]  # [items, 2, F]
        groups = [self._edge_features[items], np.abs(own[:, 0] - own[:, 1]), _similarity(own)]
        ends = [group[pairs] for group in self.columns.groups(scope)]
        if scope in ("portable", "all"):
            groups.append(self._structure[items])
        if scope == "all":
            coordinates = self.columns.coordinates[pairs]
            labels = self._known_labels.at_ends(pairs)
            groups += [_similarity(coordinates), labels.sum(axis=1)]
            ends += [coordinates, labels]
        return np.hstack([*groups, *self._in_order(np.concatenate(ends, axis=2), pairs, scope)], dtype=np.float32)

    def _in_order(self, ends: ndarray, pairs: ndarray, scope: Scope) -> list[ndarray]:
        """Return the columns of the two ends. On an undirected graph, the way round that a pair is listed is lost.

        The end with fewer neighbours comes first. With as many, each column's lesser value does.
        """
        first = ends[:, 0]
        second = ends[:, 1]
        if self.task.data.has_ordered_pairs:
            return [first, second]
        by_value = [np.minimum(first, second), np.maximum(first, second)]
        if scope == "own":  # which may not read degrees
            return by_value
        degrees = self.columns.neighbours.degree[pairs]
        cases = [degrees[:, :1] < degrees[:, 1:], degrees[:, :1] > degrees[:, 1:]]
        return [np.select(cases, [first, second], by_value[0]), np.select(cases, [second, first], by_value[1])]

    @cached_property
    def _of_past(self) -> "EdgeTable":
        past = self.task.with_examples({})
        past.data = self.task.train_data
        return EdgeTable(past, self.fitted)

    @cached_property
    def _edge_features(self) -> ndarray:
        if self.task.pair_attr is None:
            return np.zeros((len(self.task.pairs), 0), np.float32)
        return self.reduced("pair_attr", self.task.pair_attr, lambda: self.task.examples["train"].items)

    @cached_property
    def _structure(self) -> ndarray:
        return pair_structure(self.columns.neighbours, self.task.pairs)

    @cached_property
    def _known_labels(self) -> EdgeLabels:
        """Those of the training edges whose ends are both in this data."""
        task = self.task
        items, y = task.examples["train"]
        pairs = self.get_or_fit("labels.pairs", lambda: task.pairs[items])
        values = self.get_or_fit("labels.values", lambda: label_values(task.target, y))
        folds = self.get_or_fit("labels.folds", lambda: folds_of_pairs(pairs, task.data.num_nodes, task.options.seed))
        pairs = positions_now(task.data)[pairs]
        is_here = (pairs >= 0).all(axis=1)
        ordered = task.data.has_ordered_pairs
        return EdgeLabels(pairs[is_here], values[is_here], folds[is_here], task.data.num_nodes, ordered)


def _similarity(ends: ndarray) -> ndarray:
    """Return [items, 2] for `ends` [items, 2, F]: their inner product and their distance. No columns if F is 0."""
    if not ends.shape[2]:
        return ends[:, 0]
    product = (ends[:, 0] * ends[:, 1]).sum(axis=1)
    return np.column_stack([product, np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)])
