"""The labels of a PyG `Data`, and the split that its masks give."""

import logging
from dataclasses import replace

import numpy as np
import torch
from torch_geometric.data import Data

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import pair_keys
from gnnbench.data.masks import part_of_mask, splits_of_masks
from gnnbench.data.settings import Level
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def labels_of(source: Data, data: Dataset) -> Labels | None:
    """Read `edge_label`, or else `y`. `data` is the rest of `source`, already converted."""
    if "edge_label_index" in source and "edge_label" in source:
        labels = replace(read_labels(source.edge_label, "edge"), pairs=source.edge_label_index.numpy())
    elif "edge_label" in source:
        labels = replace(
            read_labels(source.edge_label, "edge"), pairs=source.edge_index.numpy(), pair_attr=data.edge_attr
        )
    elif source.y is not None:
        labels = read_labels(source.y, _level(len(source.y), data))
    else:
        return None
    masks = {key: value.numpy() for key, value in source.items() if part_of_mask(key)}
    position_lists = [key for key in masks if "mask" not in key]
    if data.num_graphs > 1 and position_lists:
        raise UserError(
            f"In a set of graphs, give the split as masks such as train_mask, and not as {position_lists[0]}."
        )
    return replace(labels, splits=splits_of_masks(masks, len(labels.y)), mask_names=tuple(masks))


def edge_split_of(masks: dict[str, np.ndarray], num_edges: int) -> np.ndarray | None:
    """Return `Dataset.edge_split`, from those masks of unlabelled data that have a row for each edge."""
    of_edges = {key: mask for key, mask in masks.items() if "mask" in key and len(mask) == num_edges}
    splits = splits_of_masks(of_edges, num_edges)
    return None if splits is None else np.ascontiguousarray(splits.T)


def _level(num_rows: int, data: Dataset) -> Level:
    if num_rows not in (data.num_graphs, data.num_nodes):
        raise UserError(f"y has {num_rows} rows, but there are {data.num_nodes} nodes and {data.num_graphs} graphs.")
    is_per_graph = data.num_graphs > 1 and num_rows == data.num_graphs
    return "graph" if is_per_graph else "node"


def read_labels(y: torch.Tensor, level: Level) -> Labels:
    """Tell classes, yes-or-no labels and values apart by the shape and contents of `y`."""
    y = y.reshape(len(y), -1)
    num_columns = y.shape[1]
    known = y[~y.isnan()]
    is_binary = bool(((known == 0) | (known == 1)).all())
    if num_columns == 1 and (is_binary or not y.is_floating_point()):
        classes = y[:, 0].nan_to_num(-1).long().clamp(min=-1).numpy()
        return Labels(level, "classes", classes, [str(number) for number in range(classes.max() + 1)])
    names = [f"y{column}" for column in range(num_columns)]
    return Labels(level, "labels" if is_binary else "values", y.float().numpy(), names)


def each_edge_once(data: Dataset) -> Dataset:
    """Keep one label for an undirected edge. Labelled both ways round, it could train one way and test the other."""
    labels = data.labels
    if labels is None or labels.pairs is None or data.directed:
        return data
    keys = pair_keys(labels.pairs, data.num_nodes)
    _, first_rows, edge_of_row = np.unique(keys, return_index=True, return_inverse=True)
    first_of_same_edge = first_rows[edge_of_row]
    if not np.array_equal(labels.y, labels.y[first_of_same_edge], equal_nan=True):
        log.info("Some edges have different labels in their two directions, so the graph is read as directed.")
        return replace(data, directed=True)
    if labels.splits is not None and not np.array_equal(labels.splits, labels.splits[:, first_of_same_edge]):
        raise UserError(
            "The masks put the two ways of one edge in different splits, so the scores would not be honest."
        )
    rows = np.sort(first_rows)
    labels = replace(
        labels,
        y=labels.y[rows],
        pairs=labels.pairs[:, rows],
        splits=None if labels.splits is None else labels.splits[:, rows],
        pair_attr=None if labels.pair_attr is None else labels.pair_attr[rows],
    )
    return replace(data, labels=labels)
