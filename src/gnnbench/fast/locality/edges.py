"""The operations that carry rows along edges, and what they add to the hops. Signatures are those of PyG."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch_geometric import utils
from torch_geometric.nn.conv import gcn_conv

from gnnbench.fast.locality.values import (
    EXAMPLE_NODES,
    Edges,
    Ends,
    Origin,
    Rows,
    is_node_count,
    is_node_rows,
    is_option,
    require,
)

SOURCE_DEGREE_HOPS = 2  # one to the source, and one for the edges into it


def gather(x: Any, ends: Any, dim: int = 0) -> Rows:
    """Give each edge the row of one of its ends."""
    require(not isinstance(x, torch.Tensor), "has a weight for each node or edge")
    require(is_node_rows(x) and isinstance(ends, Ends) and dim in (0, -x.example.dim()))
    hops = max(x.origin.hops, 1) if ends.is_target else x.origin.hops + 1
    return Rows(x.example[ends.example], ends.edges, replace(x.origin, hops=hops))


def aggregate(function: Callable[..., torch.Tensor], messages: Any, index: Any, size: Any, dim: int) -> Rows:
    """Give each node `function(messages, index)` of the edges into it."""
    _check_grouped_by_target(messages, index, dim)
    require(is_node_count(size), "does not give the number of nodes")
    return Rows(function(messages.example, index.example), None, replace(messages.origin, aggregated=True))


def _check_grouped_by_target(messages: Any, index: Any, dim: int) -> None:
    require(isinstance(index, Ends) and isinstance(messages, Rows) and messages.edges is index.edges)
    require(index.is_target, "reads the edges that leave a node")
    require(dim in (0, -messages.example.dim()))


def scatter(src: Any, index: Any, dim: int = 0, dim_size: Any = None, reduce: str = "sum") -> Rows:
    require(reduce in ("sum", "add", "mean", "min", "max"))
    return aggregate(partial(utils.scatter, dim_size=EXAMPLE_NODES, reduce=reduce), src, index, dim_size, dim)


def degree(index: Any, num_nodes: Any = None, dtype: torch.dtype | None = None) -> Rows:
    require(isinstance(index, Ends))
    ones = Rows(torch.ones(len(index.example), dtype=dtype), index.edges, Origin(hops=1))
    return scatter(ones, index, dim_size=num_nodes)


def softmax(src: Any, index: Any = None, ptr: None = None, num_nodes: Any = None, dim: int = 0) -> Rows:
    _check_grouped_by_target(src, index, dim)
    require(ptr is None and (num_nodes is None or is_node_count(num_nodes)))
    return Rows(src.example.clone(), src.edges, replace(src.origin, aggregated=True))


def remove_self_loops(edge_index: Any, edge_attr: Any = None) -> tuple[Edges, Rows | None]:
    return _with_other_loops(utils.remove_self_loops, edge_index, edge_attr)


def _add_loops(
    add: Callable[..., Any], edge_index: Any, edge_attr: Any = None, fill_value: Any = None, num_nodes: Any = None
) -> tuple[Edges, Rows | None]:
    require(is_node_count(num_nodes), "does not give the number of nodes")
    require(fill_value is None or type(fill_value) in (int, float))
    return _with_other_loops(partial(add, fill_value=fill_value, num_nodes=EXAMPLE_NODES), edge_index, edge_attr)


def _with_other_loops(change: Callable[..., Any], edges: Any, attr: Any) -> tuple[Edges, Rows | None]:
    require(isinstance(edges, Edges) and (attr is None or (isinstance(attr, Rows) and attr.edges is edges)))
    edge_index, edge_attr = change(edges.example, None if attr is None else attr.example)
    changed = Edges(edge_index)
    return changed, None if attr is None else Rows(edge_attr, changed, replace(attr.origin))


def gcn_norm(
    edge_index: Any,
    edge_weight: Any = None,
    num_nodes: Any = None,
    improved: bool = False,
    add_self_loops: bool = True,
    flow: str = "source_to_target",
    dtype: torch.dtype | None = None,
) -> tuple[Edges, Rows]:
    require(is_node_count(num_nodes), "does not give the number of nodes")
    require(flow == "source_to_target" and is_option([improved, add_self_loops]))
    require(edge_weight is None or not edge_weight.origin.learnt)
    edges = edge_index
    if add_self_loops:
        edges, _ = _add_loops(utils.add_remaining_self_loops, edge_index, edge_weight, num_nodes=num_nodes)
    hops = SOURCE_DEGREE_HOPS if edge_weight is None else edge_weight.origin.hops + 1
    return edges, Rows(torch.ones(edges.example.shape[1]), edges, Origin(hops, aggregated=True))


FUNCTIONS: dict[object, Callable[..., object]] = {
    utils.scatter: scatter,
    utils.degree: degree,
    utils.softmax: softmax,
    utils.remove_self_loops: remove_self_loops,
    utils.add_self_loops: partial(_add_loops, utils.add_self_loops),
    utils.add_remaining_self_loops: partial(_add_loops, utils.add_remaining_self_loops),
    gcn_conv.gcn_norm: gcn_norm,
}
