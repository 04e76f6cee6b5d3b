"""PyG's `HeteroData` as one graph with types."""

import logging
from dataclasses import replace

import numpy as np
import torch
from torch_geometric.data import HeteroData
from torch_geometric.data.storage import BaseStorage
from torch_geometric.utils import is_undirected

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import are_nodes
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.joining import EdgeSet, NodeSet, join
from gnnbench.data.masks import part_of_mask, splits_of_masks
from gnnbench.data.pyg import as_matrix, node_features
from gnnbench.data.pyg_labels import each_edge_once, edge_split_of, read_labels
from gnnbench.data.types import REVERSE_PREFIX
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

NODE_KEYS = ("x", "y", "num_nodes", "time", "node_time")
EDGE_KEYS = ("edge_index", "edge_weight", "edge_attr", "edge_label", "edge_label_index", "time", "edge_time")


def from_hetero(graph: HeteroData) -> Dataset:
    if not graph.edge_types:
        raise UserError("The HeteroData has no edges.")
    node_sets = [_node_set(name, store) for name, store in graph.node_items()]
    # The ways back come last, so that the first relation is one of the user's own.
    keys = sorted(graph.edge_types, key=lambda key: key[1].startswith(REVERSE_PREFIX))
    edge_sets = [_edge_set(key, graph[key], node_sets, keys) for key in keys]
    labelled = [own.name for own in node_sets if own.labels] + [own.name for own in edge_sets if own.edges.labels]
    if len(labelled) > 1:
        raise UserError(f"The HeteroData has labels on {' and '.join(labelled)}. Keep those that are to be predicted.")
    _log_left_out(graph)
    return join(node_sets, edge_sets)


def _node_set(name: str, store: BaseStorage) -> NodeSet:
    size = store.num_nodes
    if size is None:
        raise UserError(f"The node type '{name}' has no x. Give it a num_nodes.")
    for key in ("x", "y", "time", "node_time"):
        if key in store and len(store[key]) != size:
            raise UserError(f"{key} of '{name}' has {len(store[key])} rows, but needs {size}.")
    features = None
    if (x := node_features(_tensor(store, "x"))) is not None:
        width = x.shape[1]
        features = FeatureMatrix(x, np.zeros(width, bool), [f"x_{column}" for column in range(width)])
    y = _tensor(store, "y")
    labels = None if y is None else _with_masks(read_labels(y, "node"), store)
    return NodeSet(name, size, features, time=_time(store, "node_time"), labels=labels)


def _edge_set(
    key: tuple[str, str, str], store: BaseStorage, node_sets: list[NodeSet], keys: list[tuple[str, str, str]]
) -> EdgeSet:
    names = [own.name for own in node_sets]
    for end in (key[0], key[2]):
        if end not in names:
            raise UserError(f"The edges {key} name the node type '{end}', which has no x or num_nodes.")
    source, target = names.index(key[0]), names.index(key[2])
    sizes = node_sets[source].size, node_sets[target].size
    edge_index = _pairs(store, "edge_index", sizes, key)
    weight = _tensor(store, "edge_weight")
    is_symmetric = source == target and is_undirected(torch.from_numpy(edge_index), num_nodes=sizes[0])
    edges = Dataset(
        num_nodes=max(sizes),
        edge_index=edge_index,
        edge_weight=None if weight is None else weight.float().numpy().reshape(-1),
        edge_attr=as_matrix(_tensor(store, "edge_attr")),
        edge_time=_time(store, "edge_time"),
        directed=not is_symmetric,
    )
    for name in ("edge_weight", "edge_attr", "edge_time"):
        if (array := getattr(edges, name)) is not None and len(array) != edges.num_edges:
            raise UserError(f"{name} of {key} has {len(array)} rows, but needs {edges.num_edges}.")

    y = _tensor(store, "edge_label")
    # PyG's `ToUndirected` copies the labels and masks to the way back.
    is_way_back = key[1].startswith(REVERSE_PREFIX) and (key[2], key[1].removeprefix(REVERSE_PREFIX), key[0]) in keys
    if y is not None and not is_way_back:
        labels = replace(read_labels(y, "edge"), pairs=edge_index, pair_attr=edges.edge_attr)
        if "edge_label_index" in store:
            labels = replace(labels, pairs=_pairs(store, "edge_label_index", sizes, key), pair_attr=None)
        edges = each_edge_once(replace(edges, labels=_with_masks(labels, store)))
    elif not is_way_back:
        edges = replace(edges, edge_split=edge_split_of(_masks(store), edges.num_edges))
    return EdgeSet(key[1], source, target, edges)


def _pairs(store: BaseStorage, name: str, sizes: tuple[int, int], key: tuple[str, str, str]) -> np.ndarray:
    pairs = _tensor(store, name)
    if pairs is None or pairs.dim() != 2 or len(pairs) != 2:
        raise UserError(f"The edges {key} need an {name} of the shape [2, E].")
    for ends, size, node_type in zip(pairs.numpy(), sizes, key[::2], strict=True):
        if not are_nodes(ends, size):
            raise UserError(f"{name} of {key} names nodes of '{node_type}' outside 0 to {size - 1}.")
    return pairs.long().numpy()


def _tensor(store: BaseStorage, key: str) -> torch.Tensor | None:
    return torch.as_tensor(store[key]).detach().cpu() if key in store else None


def _time(store: BaseStorage, key: str) -> np.ndarray | None:
    time = _tensor(store, key if key in store else "time")
    if time is None:
        return None
    if time.is_floating_point() and (time != time.round()).any():
        raise UserError("A time must be a whole number, as in PyG's loaders. Use a finer unit, such as seconds.")
    return time.long().numpy().reshape(-1)


def _masks(store: BaseStorage) -> dict[str, np.ndarray]:
    return {key: torch.as_tensor(value).cpu().numpy() for key, value in store.items() if part_of_mask(key)}


def _with_masks(labels: Labels, store: BaseStorage) -> Labels:
    masks = _masks(store)
    return replace(labels, splits=splits_of_masks(masks, len(labels.y)), mask_names=tuple(masks))


def _log_left_out(graph: HeteroData) -> None:
    stores: list[tuple[str, BaseStorage, tuple[str, ...]]] = [
        (name, store, NODE_KEYS) for name, store in graph.node_items()
    ]
    stores += [(key[1], store, EDGE_KEYS) for key, store in graph.edge_items()]
    names = [
        f"{name}.{key}" for name, store, read in stores for key in store if key not in read and not part_of_mask(key)
    ]
    if names:
        log.info("Left out of the data (a typed graph keeps no further attributes): %s", ", ".join(names))
