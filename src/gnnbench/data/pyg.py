"""PyG's data sets and `Data` objects as a `Dataset`."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.utils import is_undirected

from gnnbench.data.dataset import SPLITS, Dataset, Labels, Level, splits_of_masks
from gnnbench.data.edges import pair_keys
from gnnbench.errors import UserError

KEYS = ["x", "y", "edge_index", "edge_weight", "edge_attr", "edge_label", "edge_label_index"]
KEYS += [f"{name}_mask" for name in SPLITS]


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
    found = {key: torch.atleast_1d(torch.as_tensor(graph[key]).detach().cpu()) for key in KEYS if key in graph}
    if found["edge_index"].dim() != 2 or len(found["edge_index"]) != 2:
        raise UserError(f"edge_index must be [2, E], and this one is {list(found['edge_index'].shape)}.")
    return Data(**found, num_nodes=graph.num_nodes)


def _each_edge_once(data: Dataset) -> Dataset:
    """An undirected edge that is labelled both ways round could train one way and test the other."""
    labels = data.labels
    if labels is None or labels.pairs is None or data.directed:
        return data
    keys = pair_keys(labels.pairs, data.num_nodes)
    _, first, edge = np.unique(keys, return_index=True, return_inverse=True)
    if not np.array_equal(labels.y, labels.y[first[edge]], equal_nan=True):
        return replace(data, directed=True)  # by its labels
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
    rest: dict[str, Any] = {"splits": splits_of_masks(data.get, len(y)), "pairs": pairs}
    if level == "edge" and "edge_label_index" not in data:
        rest["pair_attr"] = _matrix(data.edge_attr)
    if y.shape[1] == 1 and (binary or not y.is_floating_point()):
        classes = y[:, 0].nan_to_num(-1).long().clamp(min=-1).numpy()
        return Labels(level, "classes", classes, [str(k) for k in range(classes.max() + 1)], **rest)
    return Labels(
        level, "labels" if binary else "values", y.float().numpy(), [f"y{k}" for k in range(y.shape[1])], **rest
    )
