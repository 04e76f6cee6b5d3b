"""PyG's data sets and `Data` objects as a `Dataset`."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.utils import is_undirected

from gnnbench.data.dataset import Dataset, Labels, Level
from gnnbench.data.edges import pair_keys
from gnnbench.data.masks import part_of_mask, splits_of_masks
from gnnbench.errors import UserError

KEYS = ["x", "y", "edge_index", "edge_weight", "edge_attr", "edge_label", "edge_label_index"]

log = logging.getLogger(__name__)


def not_stored() -> None:
    raise UserError(
        "This run was trained on data in memory, which its folder does not hold. Pass the data from Python."
    )


def from_pyg(source: Any) -> Dataset:
    """Convert one `Data`, or a PyG data set or list of them."""
    source = source.to_data_list() if isinstance(source, Batch) else source
    graphs = [source] if isinstance(source, Data) or hasattr(source, "node_types") else list(source)
    if not graphs or not all(isinstance(graph, Data) and graph.edge_index is not None for graph in graphs):
        raise UserError(
            "The data set must hold PyG `Data` objects with an edge_index; heterogeneous graphs are not supported."
        )
    graphs = [_with_tensors(graph) for graph in graphs]
    if len(graphs) > 1:
        _check_each_graph(graphs)
    data: Any = graphs[0] if len(graphs) == 1 else Batch.from_data_list(graphs)
    edge_weight = _array(data.edge_weight)
    dataset = Dataset(
        num_nodes=data.num_nodes,
        edge_index=data.edge_index.long().numpy(),
        x=_features(data.x),
        edge_weight=None if edge_weight is None else edge_weight.reshape(-1),
        edge_attr=_matrix(data.edge_attr),
        directed=not is_undirected(data.edge_index, num_nodes=data.num_nodes),
        labels=_labels(data, len(graphs)),
        batch=data.batch.numpy() if len(graphs) > 1 else None,
    )
    return _each_edge_once(dataset)


def _with_tensors(graph: Data) -> Data:
    """Only what is read, as tensors on the host. The user's own object stays as it is."""
    keys = [key for key in graph.keys() if key in KEYS or part_of_mask(key)]  # noqa: SIM118
    found = {key: torch.atleast_1d(torch.as_tensor(graph[key]).detach().cpu()) for key in keys}
    if found["edge_index"].dim() != 2 or len(found["edge_index"]) != 2:
        raise UserError(f"edge_index must be [2, E], and this one is {list(found['edge_index'].shape)}.")
    return Data(**found, num_nodes=graph.num_nodes)


def _check_each_graph(graphs: list[Data]) -> None:
    """Once the graphs lie side by side, a fault in one would reach into the next without a trace."""
    first_keys = set(graphs[0].keys())
    for number, graph in enumerate(graphs):
        arrays = graph.to_dict()
        if odd := first_keys ^ arrays.keys():
            raise UserError(f"Only one of graph 0 and graph {number} has {min(odd)}. All must have the same fields.")
        num_nodes = arrays["num_nodes"]
        num_edges = arrays["edge_index"].shape[1]
        for key in ("edge_index", "edge_label_index"):
            nodes = arrays[key].numpy() if key in arrays else np.zeros(0)
            if nodes.size and not 0 <= nodes.min() <= nodes.max() < num_nodes:
                raise UserError(f"In graph {number}, {key} names nodes outside 0 to {num_nodes - 1}.")
        for key, rows in (("x", num_nodes), ("edge_weight", num_edges), ("edge_attr", num_edges)):
            if key in arrays and len(arrays[key]) != rows:
                raise UserError(f"In graph {number}, {key} has {len(arrays[key])} rows, but needs {rows}.")
        for key in arrays.keys() & {"x", "edge_attr"}:
            if arrays[key].numel() and graphs[0][key].numel() and arrays[key].shape[1:] != graphs[0][key].shape[1:]:
                raise UserError(f"{key} has different widths in graph 0 and graph {number}.")


def _each_edge_once(data: Dataset) -> Dataset:
    """An undirected edge that is labelled both ways round could train one way and test the other."""
    labels = data.labels
    if labels is None or labels.pairs is None or data.directed:
        return data
    keys = pair_keys(labels.pairs, data.num_nodes)
    _, first, edge = np.unique(keys, return_index=True, return_inverse=True)
    if not np.array_equal(labels.y, labels.y[first[edge]], equal_nan=True):
        log.info("Some edges have different labels in their two directions, so the graph is read as directed.")
        return replace(data, directed=True)
    splits, attr, rows = labels.splits, labels.pair_attr, np.sort(first)
    if splits is not None and not np.array_equal(splits, splits[:, first[edge]]):
        raise UserError(
            "The masks put the two ways of one edge in different splits, so the scores would not be honest."
        )
    splits, attr = None if splits is None else splits[:, rows], None if attr is None else attr[rows]
    return replace(
        data, labels=replace(labels, y=labels.y[rows], pairs=labels.pairs[:, rows], splits=splits, pair_attr=attr)
    )


def _array(tensor: torch.Tensor | None) -> np.ndarray | None:
    return None if tensor is None else tensor.float().numpy()


def _matrix(tensor: torch.Tensor | None) -> np.ndarray | None:
    if tensor is None or 0 in tensor.shape[1:]:
        return None
    return _array(tensor[:, None] if tensor.dim() == 1 else tensor.flatten(1))


def _features(x: torch.Tensor | None) -> Any:
    """Bags of words become sparse at once, so that nothing later has to pass over their zeros."""
    if (
        x is not None
        and x.layout == torch.strided
        and (x.dim() != 2 or x.shape[1] < 64 or 5 * x.count_nonzero() > x.numel())
    ):
        return _matrix(x)
    if x is None:
        return None
    x = x.to_sparse().coalesce()
    return sp.csr_array((_array(x.values()), tuple(x.indices().numpy())), tuple(x.shape))


def _labels(data: Any, num_graphs: int) -> Labels | None:
    level: Level
    pairs = data.get("edge_label_index", data.edge_index).numpy() if "edge_label" in data else None
    y = data.y if pairs is None else data.edge_label
    if y is None:
        return None
    if pairs is not None:
        level = "edge"
    elif len(y) in (num_graphs, data.num_nodes):
        level = "graph" if num_graphs == len(y) > 1 else "node"
    else:
        raise UserError(f"y has {len(y)} rows, but there are {data.num_nodes} nodes and {num_graphs} graphs.")
    y = y.reshape(len(y), -1)
    known = y[~y.isnan()]
    binary = bool(((known == 0) | (known == 1)).all())
    masks = {key: value.numpy() for key, value in data.items() if part_of_mask(key)}
    if num_graphs > 1 and (lists := [key for key in masks if "mask" not in key]):
        raise UserError(f"In a set of graphs, give the split as masks such as train_mask, and not as {lists[0]}.")
    rest: dict[str, Any] = {"splits": splits_of_masks(masks, len(y)), "mask_names": tuple(masks), "pairs": pairs}
    if level == "edge" and "edge_label_index" not in data:
        rest["pair_attr"] = _matrix(data.edge_attr)
    if y.shape[1] == 1 and (binary or not y.is_floating_point()):
        classes = y[:, 0].nan_to_num(-1).long().clamp(min=-1).numpy()
        return Labels(level, "classes", classes, [str(k) for k in range(classes.max() + 1)], **rest)
    return Labels(
        level, "labels" if binary else "values", y.float().numpy(), [f"y{k}" for k in range(y.shape[1])], **rest
    )
