"""A block's features and attributes under PyG's names, in the dtypes in which the user gave them."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from gnnbench.data.dataset import Dataset
from gnnbench.graph.block import Block

FEATURES = ("x", "edge_attr")

Attribute = Tensor | list[str]  # PyG batches text as a list


def node_arrays(data: Dataset) -> dict[str, ndarray]:
    return _present(data.node_attrs, node_type=data.node_type, node_time=data.node_time, time=data.node_time)


def edge_arrays(data: Dataset) -> dict[str, ndarray]:
    time = data.edge_time if data.node_time is None else None
    typed = {"edge_type": data.edge_type, "edge_time": data.edge_time, "time": time}
    return _present(data.edge_attrs, edge_weight=data.edge_weight, edge_attr=data.edge_attr, **typed)


def _present(further: dict[str, ndarray], **fields: ndarray | None) -> dict[str, ndarray]:
    arrays = {name: array for name, array in further.items() if name not in FEATURES}
    return arrays | {name: array for name, array in fields.items() if array is not None}


class BlockAttributes:
    """Each is cut out and sent to the device when it is first asked for. Get one with `block.derived`."""

    def __init__(self, block: Block, by_graph: bool) -> None:
        """With `by_graph`, the nodes and the edges are renumbered if need be, so that `batch` is sorted."""
        self.block = block
        self.data = block.graph.data
        self.node_arrays = node_arrays(self.data)
        self.edge_arrays = edge_arrays(self.data)
        self.names = {
            "edge_index",
            "batch",
            "ptr",
            "n_id",
            *self.node_arrays,
            *self.edge_arrays,
            *self.data.graph_attrs,
        }
        self._values: dict[str, Attribute] = {}

        self.node_order: ndarray | None = None  # the block's rows in the order in which the module gets them
        if by_graph and (np.diff(block.graph_of_rows) < 0).any():
            self.node_order = np.argsort(block.graph_of_rows, kind="stable")

    def __getitem__(self, name: str) -> Attribute:
        if name not in self._values:
            self._values[name] = self._make(name)
        return self._values[name]

    def reordered(self, rows: Tensor) -> Tensor:
        """The block's rows in the module's order."""
        return rows if self.node_order is None else rows[self._on_device(self.node_order)]

    def restored(self, rows: Tensor) -> Tensor:
        """The inverse of `reordered`."""
        return rows if self.node_order is None else rows[self._new_numbers]

    def as_given(self, name: str, features: Tensor) -> Tensor:
        """`x` or `edge_attr` in its original dtype and shape, as far as what has been done to it allows."""
        originals, rows = (self.data.node_attrs, self._nodes) if name == "x" else (self.data.edge_attrs, self._edges)
        if name not in originals:
            return features
        original = self._on_device(originals[name][rows])
        if not original.is_floating_point() and not torch.equal(features, features.round()):
            return features  # a transform has made fractions of them
        if original.numel() != features.numel():  # columns have been added or left out
            return features.to(original.dtype)
        features = features.view_as(original)
        is_unchanged = features == original.to(features.dtype)
        return torch.where(is_unchanged, original, features.to(original.dtype))  # which keeps every digit

    def note_read(self, names: Collection[str]) -> None:
        self.block.graph.names_read.update(names)

    def _make(self, name: str) -> Attribute:
        block = self.block
        if name == "edge_index":
            return (
                block.edge_index
                if self.node_order is None
                else self._new_numbers[block.edge_index][:, self._edge_order]
            )
        if name == "batch":
            return self.reordered(self._on_device(block.graph_of_rows))
        if name == "ptr":
            return self._on_device(np.concatenate([[0], np.bincount(block.graph_of_rows).cumsum()]))
        if name == "n_id":
            return self._on_device(self._nodes)
        if name in self.node_arrays:
            values = self.node_arrays[name][self._nodes]
        elif name in self.edge_arrays:
            values = self.edge_arrays[name][self._edges]
        else:
            values = self.data.graph_attrs[name][block.graphs]
        return values.tolist() if values.dtype.kind == "U" else self._on_device(values)

    @cached_property
    def _nodes(self) -> ndarray:
        return self.block.nodes if self.node_order is None else self.block.nodes[self.node_order]

    @cached_property
    def _edges(self) -> ndarray:
        """Positions among the data's own edges."""
        edges = self.block.edges if self.node_order is None else self.block.edges[self._edge_order]
        return self.block.graph.edges_as_given(edges)

    @cached_property
    def _edge_order(self) -> ndarray:
        """It keeps the edges sorted by their target, which some of PyG's aggregations need."""
        targets = np.arange(self.block.num_out).repeat(np.diff(self.block.ptr))
        return np.argsort(self.block.graph_of_rows[targets], kind="stable")

    @cached_property
    def _new_numbers(self) -> Tensor:
        assert self.node_order is not None
        return self._on_device(np.argsort(self.node_order))

    def _on_device(self, array: ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.block.graph.device)
