"""Find the training data's nodes, edges and graphs in new data, by their ids."""

import unicodedata
from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import find_edges
from gnnbench.jobs.roster import Roster, fingerprint_without_labels, graph_keys, node_keys
from gnnbench.transforms.ids import NEW, TrainingNodes


def match_nodes(data: Dataset, roster: Roster) -> TrainingNodes | None:
    """None if either side has no ids."""
    ids = node_keys(data)
    if ids is None or roster.node_ids is None:
        return None
    return TrainingNodes(_positions(ids, roster.node_ids), len(roster.node_ids))


def match_items(data: Dataset, labels: Labels, nodes: TrainingNodes | None, roster: Roster) -> ndarray | None:
    """Where each item of `labels` was among the training data's, or NEW. None if there is no telling."""
    if roster.inputs is not None and roster.inputs == fingerprint_without_labels(data):
        return np.arange(len(labels.y))
    if labels.level == "graph":
        return _match_graphs(data, roster)
    if nodes is None:
        return None
    if labels.pairs is None or roster.pairs is None:
        return nodes.positions

    pairs_then = roster.pairs.astype(np.int64)
    pairs_now = nodes.positions[labels.pairs]
    if not data.directed:
        pairs_then = np.sort(pairs_then, axis=0)
        pairs_now = np.sort(pairs_now, axis=0)
    has_new_end = (pairs_now == NEW).any(axis=0)
    return np.where(has_new_end, NEW, find_edges(pairs_then, pairs_now, nodes.total))


def _match_graphs(data: Dataset, roster: Roster) -> ndarray | None:
    """Ids may repeat, as molecules do. Then the graph that training used the most stands for all of them."""
    ids = graph_keys(data)
    if ids is None or roster.graph_ids is None or roster.roles is None:
        return None
    most_used_last = np.argsort(-roster.roles, kind="stable")
    position = {_cleaned(roster.graph_ids[graph]): graph for graph in most_used_last.tolist()}
    return np.array([position.get(_cleaned(graph_id), NEW) for graph_id in ids], np.int64)


def _positions(ids: list[str], ids_then: list[str]) -> ndarray:
    if ids == ids_then:
        return np.arange(len(ids))
    position = {_cleaned(old_id): number for number, old_id in enumerate(ids_then)}
    return np.array([position.get(_cleaned(new_id), NEW) for new_id in ids], np.int64)


def _cleaned(text: str) -> str:
    """As between the files of one data set, outer spaces and the encoding of accents make no difference."""
    return unicodedata.normalize("NFC", text.strip())


def training_order(nodes: TrainingNodes) -> ndarray:
    """The known nodes in the order that training had them, and then the new ones."""
    return np.argsort(np.where(nodes.positions == NEW, nodes.total, nodes.positions), kind="stable")


def reordered(data: Dataset, order: ndarray) -> Dataset:
    """Make node `order[k]` node k. The items of the labels keep their order, so those must all be missing."""
    if np.array_equal(order, np.arange(data.num_nodes)):
        return data
    new_position = np.argsort(order)
    labels = data.labels
    if labels is not None and labels.pairs is not None:
        typed_pairs = None if labels.typed_pairs is None else new_position[labels.typed_pairs]
        labels = replace(labels, pairs=new_position[labels.pairs], typed_pairs=typed_pairs)
    return replace(
        data.with_node_attributes_of(order),
        edge_index=new_position[data.edge_index],
        x=None if data.x is None else data.x[order],
        batch=None if data.batch is None else data.batch[order],
        node_ids=None if data.node_ids is None else data.node_ids[order],
        labels=labels,
    )
