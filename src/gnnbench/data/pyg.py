"""PyG's data sets and `Data` objects as a `Dataset`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NoReturn, TypeAlias

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.utils import is_undirected

from gnnbench.data.dataset import Dataset, Features
from gnnbench.data.edges import are_nodes
from gnnbench.data.masks import part_of_mask
from gnnbench.data.pyg_attributes import with_attributes
from gnnbench.data.pyg_labels import each_edge_once, edge_split_of, labels_of
from gnnbench.data.settings import MemorySettings
from gnnbench.errors import UserError

PygGraphs: TypeAlias = Data | HeteroData | Iterable[Data]

CORE_KEYS = ("x", "y", "edge_index", "edge_weight", "edge_attr", "edge_label", "edge_label_index")
# Features are kept sparse if they are at least this wide, and at most one value in so many is not zero.
SPARSE_MIN_WIDTH = 64
SPARSE_ONE_IN = 5


def not_stored(settings: MemorySettings) -> NoReturn:
    """Stand in a run's config for data that was passed from Python."""
    raise UserError(
        "This run was trained on data in memory, which its folder does not hold. Pass the data from Python."
    )


def from_pyg(source: PygGraphs) -> Dataset:
    """Convert one `Data`, or a PyG data set or list of them. A `Data` with a `batch` vector is a set of graphs."""
    graphs = as_graphs(source)
    if len(graphs) == 1 and isinstance(graphs[0], HeteroData):
        from gnnbench.data.hetero import from_hetero  # which builds on this module

        return from_hetero(graphs[0])
    if not graphs or not all(isinstance(graph, Data) and graph.edge_index is not None for graph in graphs):
        raise UserError("The data set must hold PyG `Data` objects with an edge_index, or a single `HeteroData`.")
    cores = [_core(graph) for graph in graphs]
    if len(graphs) == 1:
        whole = cores[0]
        batch = _own_batch(graphs[0], whole)
    else:
        _refuse_nested_sets(graphs)
        _check_each_graph(cores)
        whole = Batch.from_data_list(cores)
        batch = whole.batch.numpy()
    data = Dataset(
        num_nodes=whole.num_nodes,
        edge_index=whole.edge_index.long().numpy(),
        x=node_features(whole.x),
        edge_weight=None if whole.edge_weight is None else whole.edge_weight.float().numpy().reshape(-1),
        edge_attr=as_matrix(whole.edge_attr),
        directed=not is_undirected(whole.edge_index, num_nodes=whole.num_nodes),
        batch=batch,
        came_batched=len(graphs) == 1 and batch is not None,
    )
    data = replace(data, labels=labels_of(whole, data))
    if data.labels is None:
        masks = {key: value.numpy() for key, value in whole.items() if part_of_mask(key)}
        data = replace(data, edge_split=edge_split_of(masks, data.num_edges))
    return each_edge_once(with_attributes(data, graphs, whole))


def as_graphs(source: PygGraphs) -> list[Data]:
    """Return the `Data` objects that a source holds."""
    if isinstance(source, Batch) and hasattr(source, "_slice_dict"):  # PyG can only undo a batch that it made
        return source.to_data_list()
    is_heterogeneous = hasattr(source, "node_types")
    return [source] if isinstance(source, Data) or is_heterogeneous else list(source)


def _core(graph: Data) -> Data:
    """Return a graph's edges, features, labels and masks as tensors on the host. The user's object stays as it is."""
    tensors = {}
    for key, value in graph.items():
        if key in CORE_KEYS or part_of_mask(key):
            tensors[key] = torch.atleast_1d(torch.as_tensor(value).detach().cpu())
    edge_index = tensors["edge_index"]
    if edge_index.dim() != 2 or len(edge_index) != 2:
        raise UserError(f"edge_index must be [2, E], and this one is {list(edge_index.shape)}.")
    return Data(**tensors, num_nodes=graph.num_nodes)


def _own_batch(graph: Data, core: Data) -> np.ndarray | None:
    """Return the `batch` vector of a `Data` that holds several graphs, or None if it holds one."""
    if graph.batch is None:
        return None
    advice = "PyG takes `batch` for each node's graph. If it means something else here, give it another name."
    batch = graph.batch.detach().cpu().numpy() if isinstance(graph.batch, torch.Tensor) else np.asarray(graph.batch)
    if batch.shape != (core.num_nodes,) or batch.dtype.kind not in "iu":
        raise UserError(f"batch must have an integer for each of the {core.num_nodes} nodes. {advice}")
    numbers = np.unique(batch)
    if not np.array_equal(numbers, np.arange(len(numbers))):
        raise UserError(f"batch must number the graphs 0, 1, 2, ... with none left out. {advice}")
    for key in ("edge_index", "edge_label_index"):
        if key not in core:
            continue
        ends = core[key].long().numpy()
        if not are_nodes(ends, core.num_nodes):
            raise UserError(f"{key} names nodes outside 0 to {core.num_nodes - 1}.")
        if (batch[ends[0]] != batch[ends[1]]).any():
            raise UserError(f"{key} joins nodes that batch puts in different graphs. {advice}")
    return batch.astype(np.int64) if len(numbers) > 1 else None


def _refuse_nested_sets(graphs: list[Data]) -> None:
    for number, graph in enumerate(graphs):
        if graph.batch is not None and len(torch.as_tensor(graph.batch).unique()) > 1:
            raise UserError(
                f"Graph {number} has a batch vector, so it is a set of graphs itself. "
                "Give a list of single graphs, as `to_data_list()` makes."
            )


def _check_each_graph(graphs: list[Data]) -> None:
    """Check graph by graph, since a fault in one would reach into the next once they lie side by side."""
    first = graphs[0].to_dict()
    for number, graph in enumerate(graphs):
        tensors = graph.to_dict()
        odd_keys = first.keys() ^ tensors.keys()
        if odd_keys:
            raise UserError(
                f"Only one of graph 0 and graph {number} has {min(odd_keys)}. All must have the same fields."
            )
        num_nodes = tensors["num_nodes"]
        num_edges = tensors["edge_index"].shape[1]
        for key in ("edge_index", "edge_label_index"):
            if key in tensors and not are_nodes(tensors[key].numpy(), num_nodes):
                raise UserError(f"In graph {number}, {key} names nodes outside 0 to {num_nodes - 1}.")
        for key, num_rows in (("x", num_nodes), ("edge_weight", num_edges), ("edge_attr", num_edges)):
            if key in tensors and len(tensors[key]) != num_rows:
                raise UserError(f"In graph {number}, {key} has {len(tensors[key])} rows, but needs {num_rows}.")
        for key in ("x", "edge_attr"):
            both_have_values = key in tensors and tensors[key].numel() > 0 and first[key].numel() > 0
            if both_have_values and tensors[key].shape[1:] != first[key].shape[1:]:
                raise UserError(f"{key} has different widths in graph 0 and graph {number}.")


def as_matrix(tensor: torch.Tensor | None) -> np.ndarray | None:
    """Return float32 [R, F], or None if there are no columns."""
    if tensor is None or 0 in tensor.shape[1:]:
        return None
    matrix = tensor[:, None] if tensor.dim() == 1 else tensor.flatten(1)
    return matrix.float().numpy()


def node_features(x: torch.Tensor | None) -> Features | None:
    """Bags of words become sparse at once, so that nothing later has to pass over their zeros."""
    if x is None:
        return None
    is_dense = x.layout == torch.strided
    if is_dense and not _is_wide_and_mostly_zero(x):
        return as_matrix(x)
    x = x.to_sparse().coalesce()
    rows, columns = x.indices().numpy()
    return sp.csr_array((x.values().float().numpy(), (rows, columns)), tuple(x.shape))


def _is_wide_and_mostly_zero(x: torch.Tensor) -> bool:
    is_wide = x.dim() == 2 and x.shape[1] >= SPARSE_MIN_WIDTH
    return is_wide and SPARSE_ONE_IN * int(x.count_nonzero()) <= x.numel()
