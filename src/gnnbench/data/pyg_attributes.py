"""What PyG's `Data` objects hold beyond edges, features and labels: types, times and further attributes."""

import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch_geometric.data import Data

from gnnbench.data.dataset import Attributes, Dataset
from gnnbench.data.masks import PART_OF_WORD
from gnnbench.data.settings import Level

log = logging.getLogger(__name__)

STRUCTURE_KEYS = ("num_nodes", "batch", "ptr")
# A name with one of these words in it, as in y_true, pos_edge_label or test_edge_index, may give labels away.
LABEL_WORDS = {"y", "label", "labels", "target", "targets", "mask", "masks", "split", "splits", *PART_OF_WORD}


class _LeftOut(Exception):
    """An attribute cannot be kept. The message says why."""


def with_attributes(data: Dataset, graphs: list[Data], whole: Data) -> Dataset:
    """Add to `data` whatever `graphs` hold that is not in `whole`, the `Data` that it was converted from."""
    kept: dict[Level, Attributes] = {"node": {}, "edge": {}, "graph": {}}
    left_out = defaultdict(list)
    labels = [_as_array(whole[key]) for key in ("y", "edge_label") if key in whole]
    for key in _further_keys(graphs, whole):
        try:
            _check_name(key)
            level, array = _join(key, graphs, data)
            if any(_is_copy(array, y) for y in labels):
                raise _LeftOut("a copy of the labels")
        except _LeftOut as error:
            left_out[str(error)].append(key)
        else:
            kept[level][key] = array
    for reason, keys in left_out.items():
        log.info("Left out of the data (%s): %s", reason, ", ".join(keys))

    node_attrs = kept["node"] | _if_converted(whole, "x")
    edge_attrs = kept["edge"] | _if_converted(whole, "edge_attr")
    return replace(
        data,
        node_type=_pop_integers(node_attrs, "node_type"),
        edge_type=_pop_integers(edge_attrs, "edge_type"),
        node_time=_pop_integers(node_attrs, "node_time", "time"),
        edge_time=_pop_integers(edge_attrs, "edge_time", "time"),
        node_attrs=node_attrs,
        edge_attrs=edge_attrs,
        graph_attrs=kept["graph"],
    )


def _further_keys(graphs: list[Data], whole: Data) -> list[str]:
    keys = set().union(*(graph.keys() for graph in graphs))
    return sorted(keys.difference(whole.keys(), STRUCTURE_KEYS))


def _check_name(key: str) -> None:
    if LABEL_WORDS.intersection(key.lower().split("_")):
        raise _LeftOut("named like labels or a split")
    if "index" in key or key == "face":  # PyG's rule
        raise _LeftOut("node numbers, which would not follow a change of the graph")


def _join(key: str, graphs: list[Data], data: Dataset) -> tuple[Level, np.ndarray]:
    """Return the level of an attribute, and its values in all the graphs with a row for each node, edge or graph."""
    if not all(key in graph for graph in graphs):
        raise _LeftOut("only in some of the graphs")
    parts = [_as_array(graph[key]) for graph in graphs]
    lengths = [len(part) if part.ndim else None for part in parts]
    is_per_node = lengths == [graph.num_nodes for graph in graphs]
    is_per_edge = lengths == [graph.edge_index.shape[1] for graph in graphs]
    # Where the two counts are equal, the name decides, as it does in PyG.
    if is_per_edge and (not is_per_node or "edge" in key):
        return "edge", _concatenate(parts)
    if is_per_node:
        return "node", _concatenate(parts)
    if data.came_batched:
        if lengths != [data.num_graphs]:
            raise _LeftOut("no row for each node, edge or graph")
        return "graph", parts[0]
    has_one_row_each = set(lengths) == {1}
    return "graph", _concatenate(parts if has_one_row_each else [part[None] for part in parts])


def _concatenate(parts: list[np.ndarray]) -> np.ndarray:
    # A graph with no edges often has an empty array of any shape and dtype.
    parts = [part for part in parts if len(part)] or parts[:1]
    if len({part.shape[1:] for part in parts}) > 1:
        raise _LeftOut("of different shapes in different graphs")
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _as_array(value: object) -> np.ndarray:
    if isinstance(value, torch.Tensor) and value.dtype == torch.bfloat16:  # which NumPy lacks
        value = value.float()
    try:
        array = value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # as for a sparse tensor or a ragged list
        raise _LeftOut("not a dense array of numbers or text") from error
    if array.dtype != object:
        return array
    if not all(isinstance(item, str) for item in array.flat):
        raise _LeftOut("not a dense array of numbers or text")
    return array.astype(str)


def _is_copy(array: np.ndarray, y: np.ndarray) -> bool:
    is_numeric = array.dtype.kind in "biuf"
    return is_numeric and array.size == y.size and np.array_equal(array.ravel(), y.ravel(), equal_nan=True)


def _if_converted(whole: Data, key: str) -> Attributes:
    """Return the features called `key` as they came, unless they were float32 [R, F] all along."""
    if key not in whole or whole[key].layout != torch.strided:
        return {}
    is_plain = whole[key].dtype == torch.float32 and whole[key].dim() == 2
    return {} if is_plain else {key: _as_array(whole[key])}


def _pop_integers(attributes: Attributes, *keys: str) -> np.ndarray | None:
    """Remove the first of `keys` that is a vector of integers, and return it as int64."""
    for key in keys:
        if key in attributes and attributes[key].ndim == 1 and attributes[key].dtype.kind in "iu":
            return attributes.pop(key).astype(np.int64)
    return None
