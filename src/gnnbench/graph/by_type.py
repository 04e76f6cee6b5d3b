"""A block of a typed graph in the form that PyG's heterogeneous layers take: dicts by type."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from gnnbench.data.types import Types
from gnnbench.errors import UserError
from gnnbench.graph.block import Block

EdgeKey = tuple[str, str, str]


def metadata(types: Types) -> tuple[list[str], list[EdgeKey]]:
    """As `HeteroData.metadata()`."""
    return list(types.nodes), [(types.nodes[own.source], own.name, types.nodes[own.target]) for own in types.relations]


def edge_types(block: Block) -> np.ndarray:
    assert block.graph.data.edge_type is not None
    block.graph.names_read.add("edge_type")
    return block.graph.data.edge_type[block.graph.edges_as_given(block.edges)]


class ByType:
    """Get one with `block.derived`."""

    def __init__(self, block: Block) -> None:
        data = block.graph.data
        if data.types is None or data.node_type is None:
            raise UserError("This model takes x_dict, so it needs a graph with types: see docs/types.md.")
        self.types = data.types
        self.num_rows = len(block.nodes)
        node_type = data.node_type[block.nodes]
        edge_type = edge_types(block)
        node_names, edge_keys = metadata(data.types)
        if edge_type.max(initial=0) >= len(edge_keys):
            raise UserError("This model needs a type for every edge, and a transform has added edges that have none.")

        device = block.graph.device
        self.rows: dict[str, Tensor] = {}
        place_in_type = np.empty(self.num_rows, np.int64)
        for number, name in enumerate(node_names):
            rows = np.flatnonzero(node_type == number)
            place_in_type[rows] = np.arange(len(rows))
            self.rows[name] = torch.from_numpy(rows).to(device)
        ends = place_in_type[np.stack([block.source, np.arange(block.num_out).repeat(np.diff(block.ptr))])]
        self.edge_index = {key: torch.from_numpy(ends[:, edge_type == k]).to(device) for k, key in enumerate(edge_keys)}

    def split(self, x: Tensor) -> dict[str, Tensor]:
        return {name: x.index_select(0, rows) for name, rows in self.rows.items()}

    def joined(self, outputs: Mapping[str, Tensor | None] | Tensor) -> Tensor:
        """A type that has no output gets zeros. A tensor alone is for the type that has the labels."""
        if isinstance(outputs, Tensor):
            if self.types.labelled is None:
                raise UserError("A model that takes x_dict must return a dict with the states of each type.")
            outputs = {self.types.nodes[self.types.labelled]: outputs}
        given = {name: states for name, states in outputs.items() if states is not None}
        states = torch.cat(list(given.values()))
        rows = torch.cat([self.rows[name] for name in given])
        return states.new_zeros(self.num_rows, states.shape[1]).index_copy(0, rows, states)
