"""PyG's data sets and `Data` objects as a `Dataset`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from filelock import FileLock
from torch_geometric.data import Batch, Data
from torch_geometric.utils import is_undirected

from gnnbench.data.dataset import SPLITS, Dataset, Labels, Level, fingerprint
from gnnbench.errors import UserError


def load(source: Callable[..., Any], data_dir: Path) -> Any:
    """Call a data set's class, with `data_dir` as its root unless it has another, one process at a time."""
    root = inspect.signature(source).parameters.get("root")
    if root is None:
        return source()
    folder = Path(root.default if isinstance(root.default, str) else data_dir)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{fingerprint(getattr(source, 'keywords', {}).get('name'))}.lock"):
            return source(root=str(folder))
    except OSError as error:
        raise UserError(
            f"Cannot fetch or prepare the data set in {folder}: {error}\n"
            "Put its raw files there, choose another data_dir=, or try dataset=synthetic, which needs no download."
        ) from error


def not_stored() -> None:
    raise UserError(
        "This run was trained on data in memory, which its folder does not hold. Pass the data from Python."
    )


def from_pyg(source: Any) -> Dataset:
    """Convert one `Data`, or a PyG data set or list of them."""
    graphs = [source] if isinstance(source, Data) or hasattr(source, "node_types") else list(source)
    if not graphs or not all(isinstance(graph, Data) and graph.edge_index is not None for graph in graphs):
        raise UserError(
            "The data set must hold PyG `Data` objects with an edge_index; heterogeneous graphs are not supported."
        )
    data: Any = (graphs[0] if len(graphs) == 1 else Batch.from_data_list(graphs)).cpu()
    edge_weight = _array(data.edge_weight)
    return Dataset(
        num_nodes=data.num_nodes,
        edge_index=data.edge_index.long().numpy(),
        x=_features(data.x),
        edge_weight=None if edge_weight is None else edge_weight.reshape(-1),
        edge_attr=_matrix(data.edge_attr),
        directed=not is_undirected(data.edge_index, num_nodes=data.num_nodes),
        labels=_labels(data, len(graphs)),
        batch=data.batch.numpy() if len(graphs) > 1 else None,
    )


def _array(tensor: torch.Tensor | None) -> np.ndarray | None:
    return None if tensor is None else tensor.detach().float().numpy()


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
    rest: dict[str, Any] = {"splits": _splits(data, len(y)), "pairs": pairs}
    if level == "edge" and "edge_label_index" not in data:
        rest["pair_attr"] = _matrix(data.edge_attr)
    if y.shape[1] == 1 and (binary or not y.is_floating_point()):
        classes = y[:, 0].nan_to_num(-1).long().clamp(min=-1).numpy()
        return Labels(level, "classes", classes, [str(k) for k in range(classes.max() + 1)], **rest)
    return Labels(
        level, "labels" if binary else "values", y.float().numpy(), [f"y{k}" for k in range(y.shape[1])], **rest
    )


def _splits(data: Any, size: int) -> np.ndarray | None:
    if not all(f"{name}_mask" in data for name in SPLITS):
        return None
    masks = [data[f"{name}_mask"].numpy() for name in SPLITS]
    if any(mask.dtype not in (bool, np.uint8) or len(mask) != size for mask in masks):
        raise UserError(
            f"train_mask, val_mask and test_mask must be boolean, with a row for each of the {size} labels."
        )
    stacked = np.stack(np.broadcast_arrays(*(mask.reshape(size, -1).T for mask in masks)))
    if stacked.sum(axis=0).max() > 1:
        raise UserError("train_mask, val_mask and test_mask overlap, so the scores would not be honest.")
    return np.where(stacked.any(axis=0), stacked.argmax(axis=0), -1).astype(np.int8)
