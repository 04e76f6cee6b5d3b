"""A `Dataset` as PyG's `Data`, for someone else's code to read or change, and the way back. Labels never go along."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from numpy import ndarray
from torch_geometric.data import Data
from torch_geometric.utils import is_undirected

from gnnbench.data import padding
from gnnbench.data.checks import check
from gnnbench.data.dataset import Attributes, Dataset, Features
from gnnbench.data.edges import are_nodes, find_edges
from gnnbench.data.masks import part_of_mask
from gnnbench.data.settings import Level
from gnnbench.errors import UserError
from gnnbench.sizes import check_memory

log = logging.getLogger(__name__)

# Each node's number goes along as an attribute. PyG's transforms carry it, and so show what became of the nodes.
NODE_NUMBER = "node_number"
NOT_ATTRIBUTES = ("edge_index", "num_nodes", "batch", "ptr", NODE_NUMBER)
COPIES_OF_FEATURES = 4  # dense, while they go there and back
KEEP_THE_NODES = "Labels and splits go by the nodes' positions, so do that where the data set is made."


class _Graph(NamedTuple):
    num_nodes: int
    edge_index: ndarray  # in the graph's own numbering
    arrays: Attributes


def as_one_graph(data: Dataset) -> Data:
    """All of the data in its own order, with a `batch` vector if it is a set of graphs."""
    arrays = {name: array for level in _arrays_by_level(data).values() for name, array in level.items()}
    if data.batch is not None:
        arrays["batch"] = data.batch
    return _as_pyg(_Graph(data.num_nodes, data.edge_index, arrays))


class PygCopy:
    """Hands out a `Data` for each graph, and makes a `Dataset` of what has become of them."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.arrays = _arrays_by_level(data)
        self.level_of = {name: level for level, arrays in self.arrays.items() for name in arrays}
        graph_of_node = np.zeros(data.num_nodes, np.int64) if data.batch is None else data.batch
        self.nodes = _members(graph_of_node, data.num_graphs)
        edges = _members(graph_of_node[data.edge_index[0]], data.num_graphs)
        position = np.empty(data.num_nodes, np.int64)
        self.originals = []
        for number, nodes in enumerate(self.nodes):
            position[nodes] = np.arange(len(nodes))
            rows = {"node": nodes, "edge": edges[number], "graph": np.array([number])}
            arrays = {name: self.arrays[level][name][rows[level]] for name, level in self.level_of.items()}
            self.originals.append(_Graph(len(nodes), position[data.edge_index[:, edges[number]]], arrays))

    def graphs(self) -> Iterator[Data]:
        """Copies, which may be changed in place."""
        for graph in self.originals:
            yield _as_pyg(graph._replace(arrays=graph.arrays | {NODE_NUMBER: np.arange(graph.num_nodes)}))

    def merged(self, results: Sequence[object], author: str) -> Dataset:
        """The data set with these graphs in place of its own. Added nodes become virtual ones, after all others."""
        graphs = [self._read(result, before, author) for result, before in zip(results, self.originals, strict=True)]
        num_added = [graph.num_nodes - len(nodes) for graph, nodes in zip(graphs, self.nodes, strict=True)]
        data = self.data
        if any(num_added):
            data = data.with_added_nodes(np.repeat(np.arange(len(graphs)), num_added))
        added = np.split(np.arange(self.data.num_nodes, data.num_nodes), np.cumsum(num_added)[:-1])
        numbers = [np.concatenate(old_and_new) for old_and_new in zip(self.nodes, added, strict=True)]
        edge_index = np.hstack([own[graph.edge_index] for own, graph in zip(numbers, graphs, strict=True)])

        arrays = self._joined(graphs, author)
        in_our_order = np.argsort(np.concatenate(numbers))
        arrays["node"] = {name: array[in_our_order] for name, array in arrays["node"].items()}
        directed = not is_undirected(torch.from_numpy(edge_index), num_nodes=data.num_nodes)
        try:
            return check(_with_arrays(replace(data, edge_index=edge_index, directed=directed), arrays))
        except UserError as error:
            raise UserError(f"After {author}: {error}") from error

    def _read(self, result: object, before: _Graph, author: str) -> _Graph:
        if not isinstance(result, Data) or result.edge_index is None:
            raise UserError(f"{author} must return one PyG `Data` with an edge_index, not {result!r:.80}.")
        arrays = {}
        for name, value in result.items():
            if name in ("y", "edge_label") or part_of_mask(name):
                raise UserError(f"{author} sets '{name}'. Labels come from the data set, and splits from `split`.")
            if name in NOT_ATTRIBUTES or value is None:
                continue
            array = None if "index" in name else _as_array(value)
            if array is not None:
                arrays[name] = array
            elif before is self.originals[0]:
                log.info("'%s' from %s is left out: it holds node numbers, or is no array.", name, author)
        num_nodes = len(arrays["x"]) if "x" in arrays else result.num_nodes
        graph = _Graph(num_nodes, result.edge_index.numpy(force=True).astype(np.int64), arrays)
        _check_nodes_stay(before, graph, result.get(NODE_NUMBER), author)
        if not are_nodes(graph.edge_index, num_nodes):
            raise UserError(f"{author} makes edges between nodes that the graph does not have.")

        for name in arrays.keys() & before.arrays.keys():  # those that were not brought up to date
            count, old = len(np.atleast_1d(arrays[name])), before.arrays[name]
            if self.level_of[name] == "node" and count == before.num_nodes < num_nodes:
                arrays[name] = _padded(name, arrays[name], num_nodes - count)
            elif self.level_of[name] == "edge" and count == len(old) != graph.edge_index.shape[1]:
                old_position = find_edges(before.edge_index, graph.edge_index, num_nodes)
                arrays[name] = _padded(name, arrays[name], 1)[old_position]  # a new edge has -1, the padding
        return graph

    def _joined(self, graphs: list[_Graph], author: str) -> dict[Level, Attributes]:
        """Each attribute of all the graphs, end to end."""
        joined: dict[Level, Attributes] = {"node": {}, "edge": {}, "graph": {}}
        for name in dict.fromkeys(name for graph in graphs for name in graph.arrays):
            if not all(name in graph.arrays for graph in graphs):
                raise UserError(f"{author} gives '{name}' to only some of the graphs.")
            parts = [graph.arrays[name] for graph in graphs]
            level = self._level(name, graphs)
            if level == "graph" and not all(part.shape[:1] == (1,) for part in parts):
                parts = [part[None] for part in parts]
            parts = [part for part in parts if len(part)] or parts[:1]  # an empty one may have any shape
            is_misplaced = self.level_of.get(name, level) != level or (name == "edge_attr" and level != "edge")
            if is_misplaced or len({part.shape[1:] for part in parts}) > 1:
                raise UserError(f"After {author}, '{name}' has the wrong length, or other shapes in other graphs.")
            joined[level][name] = np.concatenate(parts)
        return joined

    def _level(self, name: str, graphs: list[_Graph]) -> Level:
        """An attribute keeps its level if its length allows. Otherwise the name settles a doubt, as in PyG."""
        lengths = [graph.arrays[name].shape[:1] for graph in graphs]
        fits: dict[Level, bool] = {
            "node": lengths == [(graph.num_nodes,) for graph in graphs],
            "edge": lengths == [graph.edge_index.shape[1:] for graph in graphs],
            "graph": True,
        }
        likeliest: Level = self.level_of.get(name) or ("edge" if "edge" in name else "node")
        return next(level for level in (likeliest, *fits) if fits[level])


def _arrays_by_level(data: Dataset) -> dict[Level, Attributes]:
    if sp.issparse(data.x):
        size = COPIES_OF_FEATURES * 4 * int(np.prod(data.x.shape))  # type: ignore[union-attr]
        check_memory("Making the sparse features dense for PyG", size, "Do this step where the data set is made.")
    of_nodes = {"node_type": data.node_type, "node_time": data.node_time}
    of_edges = {"edge_weight": data.edge_weight, "edge_type": data.edge_type, "edge_time": data.edge_time}
    of_nodes["x"] = _as_it_came(data.x, data.node_attrs.get("x"))
    of_edges["edge_attr"] = _as_it_came(data.edge_attr, data.edge_attrs.get("edge_attr"))
    return {
        "node": data.node_attrs | {name: array for name, array in of_nodes.items() if array is not None},
        "edge": data.edge_attrs | {name: array for name, array in of_edges.items() if array is not None},
        "graph": data.graph_attrs,
    }


def _with_arrays(data: Dataset, arrays: dict[Level, Attributes]) -> Dataset:
    """The inverse of `_arrays_by_level`."""
    of_nodes, of_edges = arrays["node"], arrays["edge"]
    x = _pop_features(of_nodes, "x")
    edge_attr = _pop_features(of_edges, "edge_attr")
    edge_weight = of_edges.pop("edge_weight", None)
    keeps_columns = x is not None and data.x is not None and x.shape[1] >= data.x.shape[1]
    return replace(
        data,
        x=sp.csr_array(x) if x is not None and sp.issparse(data.x) else x,
        unscaled=_marks(data.unscaled, x),
        eigenvector_columns=data.eigenvector_columns if keeps_columns else (),
        edge_attr=edge_attr,
        edge_unscaled=_marks(data.edge_unscaled, edge_attr),
        edge_weight=None if edge_weight is None else edge_weight.astype(np.float32).reshape(-1),
        node_type=of_nodes.pop("node_type", None),
        node_time=of_nodes.pop("node_time", None),
        edge_type=of_edges.pop("edge_type", None),
        edge_time=of_edges.pop("edge_time", None),
        node_attrs=of_nodes,
        edge_attrs=of_edges,
        graph_attrs=arrays["graph"],
    )


def _as_it_came(features: Features | None, original: ndarray | None) -> ndarray | None:
    """Dense features, in their first dtype and shape if nothing has changed them since."""
    if features is None:
        return None
    dense = features if isinstance(features, ndarray) else features.toarray()
    if original is not None and np.array_equal(_as_matrix(original), dense):
        return original
    return dense


def _pop_features(arrays: Attributes, name: str) -> ndarray | None:
    """Features in any other form than float32 [R, F] also stay among the attributes."""
    if name not in arrays:
        return None
    is_plain = arrays[name].dtype == np.float32 and arrays[name].ndim == 2
    return arrays.pop(name) if is_plain else _as_matrix(arrays[name])


def _as_matrix(array: ndarray) -> ndarray:
    return array.reshape(len(array), int(np.prod(array.shape[1:]))).astype(np.float32)


def _marks(unscaled: ndarray | None, features: ndarray | None) -> ndarray | None:
    """Columns keep their marks, and further ones have none. Fewer columns are taken for new ones."""
    if unscaled is None or features is None or features.shape[1] < len(unscaled):
        return None
    return np.pad(unscaled, (0, features.shape[1] - len(unscaled)))


def _check_nodes_stay(before: _Graph, after: _Graph, numbers: torch.Tensor | None, author: str) -> None:
    count = before.num_nodes
    if after.num_nodes < count or (numbers is not None and len(numbers) < count):
        raise UserError(f"{author} removes nodes. {KEEP_THE_NODES}")
    old_x, new_x = before.arrays.get("x"), after.arrays.get("x")
    is_renumbered = numbers is not None and not torch.equal(numbers[:count], torch.arange(count))
    is_carried = numbers is not None and len(numbers) == after.num_nodes
    if old_x is None or new_x is None or old_x.shape[1:] != new_x.shape[1:]:
        is_replaced = after.num_nodes > count and not is_carried
    elif np.array_equal(old_x, new_x[:count], equal_nan=True) or np.array_equal(before.edge_index, after.edge_index):
        is_replaced = False
    else:  # code that moves the rows of `x` itself leaves the numbers as they were
        is_replaced = sorted(row.tobytes() for row in old_x) == sorted(row.tobytes() for row in new_x[:count])
    if is_renumbered or is_replaced:
        raise UserError(f"{author} reorders or replaces nodes. {KEEP_THE_NODES}")


def _padded(name: str, array: ndarray, count: int) -> ndarray:
    """With `count` more rows, of ones for weights and of zeros for anything else."""
    padded = padding.attributes({name: array}, count)[name]
    if name == "edge_weight":
        padded[len(array) :] = 1
    return padded


def _members(group_of: ndarray, num_groups: int) -> list[ndarray]:
    ends = np.bincount(group_of, minlength=num_groups).cumsum()
    return np.split(np.argsort(group_of, kind="stable"), ends[:-1])


def _as_pyg(graph: _Graph) -> Data:
    arrays = graph.arrays | {"edge_index": graph.edge_index}
    copies = {name: array.copy() for name, array in arrays.items()}
    data = Data(**{name: torch.from_numpy(a) if a.dtype.kind in "biuf" else a for name, a in copies.items()})
    if "x" not in arrays:
        data.num_nodes = graph.num_nodes
    return data


def _as_array(value: object) -> ndarray | None:
    if isinstance(value, torch.Tensor):
        return value.to_dense().numpy(force=True)
    return np.asarray(value) if isinstance(value, ndarray | np.generic | int | float | str) else None
