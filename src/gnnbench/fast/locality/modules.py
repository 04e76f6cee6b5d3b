"""The effect of calling a module, and of `propagate`."""

import inspect
from functools import partial
from typing import TYPE_CHECKING, Any

from torch import nn
from torch_geometric.nn import Aggregation, MessagePassing

from gnnbench.fast.locality import edges, layers
from gnnbench.fast.locality.values import (
    EXAMPLE_NODES,
    Count,
    Edges,
    Ends,
    Origin,
    Rows,
    example_of,
    is_node_count,
    is_node_rows,
    leaves,
    require,
    row_wise,
)

if TYPE_CHECKING:
    from gnnbench.fast.locality.reader import Reader

# A module that overrides anything else, such as `train` or `__call__`, may do work that its `forward` does not show.
MAY_OVERRIDE = {
    *("__init__", "__repr__", "extra_repr", "reset_parameters", "forward", "message", "aggregate", "update"),
    *("message_and_aggregate", "edge_update", "propagate", "edge_updater"),
}
EDGE_DATA = ("edge_weight", "edge_attr")


def check_is_ordinary(module: nn.Module) -> None:
    """Check that calling the module runs its class's `forward`, and nothing besides."""
    for name, value in vars(module).items():
        require(not (callable(value) and callable(getattr(type(module), name, None))), f"replaces `{name}`")
    if is_from_library(module):
        return
    base = MessagePassing if isinstance(module, MessagePassing) else nn.Module
    for name in set(dir(base)) - MAY_OVERRIDE:
        inherited = inspect.getattr_static(base, name)
        if callable(inherited) or isinstance(inherited, property):
            require(inspect.getattr_static(type(module), name) is inherited, f"overrides `{name}`")


def is_from_library(module: nn.Module) -> bool:
    return type(module).__module__.startswith(("torch.", "torch_geometric.", "gnnbench."))


def call(reader: "Reader", module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    if type(module) is nn.Sequential:
        (x,) = args
        for layer in module:
            x = call(reader, layer, x, **kwargs)
        return x
    if layers.is_row_wise(module):
        (x,) = args
        layers.check_parts(module)
        require(isinstance(x, Rows) and not kwargs)
        is_elementwise = type(module) in layers.ACTIVATIONS or isinstance(module, nn.Dropout)
        require(is_elementwise or x.example.dim() > 1)
        return row_wise(module(x.example), [x], learnt=True)
    if type(module) in layers.AGGREGATIONS:
        return _aggregate(module, *args, **kwargs)
    if is_from_library(module):
        return _known_conv(module, args, kwargs)
    return reader.call(reader.attribute(module, "forward"), *args, **kwargs)


def _aggregate(module: Any, x: Any, index: Any, ptr: None = None, dim_size: Any = None, dim: int = -2) -> Rows:
    require(isinstance(module, Aggregation) and ptr is None)
    return edges.aggregate(partial(module, dim_size=EXAMPLE_NODES, dim=dim), x, index, dim_size, dim)


def _known_conv(conv: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Rows:
    spans = layers.spans(conv)
    given = inspect.signature(conv.forward).bind(*args, **kwargs).arguments
    given = {name: value for name, value in given.items() if value is not None}
    require(given.keys() <= {"x", "edge_index", *EDGE_DATA})
    x = given["x"]
    require(is_node_rows(x) and x.example.dim() == 2 and isinstance(given["edge_index"], Edges))
    hops = x.origin.hops
    for name in given.keys() & EDGE_DATA:
        require(isinstance(given[name], Rows) and given[name].edges is given["edge_index"])
        require(name == "edge_attr" or not given[name].origin.aggregated, "may not be finite when edges are cut")
        hops = max(hops, given[name].origin.hops - 1)
    for span in spans:
        hops = span.after(hops)
    example = conv(**{name: example_of(value) for name, value in given.items()})
    out = row_wise(example, [x])  # which notes it if the conv hands back its input
    out.origin.include(Origin(hops, learnt=True, aggregated=True))
    return out


def pass_messages(
    reader: "Reader", conv: MessagePassing, method: str, /, edge_index: Any, size: Any = None, **given: Any
) -> Any:
    """PyG's `propagate` or `edge_updater`."""
    function = getattr(type(conv), method)
    is_generated = function.__qualname__ == method and function.__module__.endswith(f"_{method}")
    require(function is getattr(MessagePassing, method) or is_generated, f"overrides `{method}`")
    layers.check_direction(conv)
    require(isinstance(edge_index, Edges) and (size is None or all(map(is_node_count, leaves(size)))))
    target = Ends(edge_index, is_target=True)
    source = Ends(edge_index, is_target=False)
    offered = given | {"edge_index": edge_index, "edge_index_j": source, "edge_index_i": target, "index": target}
    offered["ptr"] = None

    steps = ("message", "aggregate", "update") if method == "propagate" else ("edge_update",)
    parameters = {step: list(inspect.signature(getattr(conv, step)).parameters) for step in steps}
    knows_size = size is not None
    for name in {name for names in parameters.values() for name in names if name.endswith(("_i", "_j"))}:
        if name[:-2] in given:
            ends = target if name.endswith("_i") else source
            value = given[name[:-2]]
            if isinstance(value, tuple | list):
                value = value[ends.is_target]
            offered[name] = None if value is None else edges.gather(value, ends, conv.node_dim)
            knows_size |= value is not None
    require(knows_size, "does not give the number of nodes")
    offered |= dict.fromkeys(("size_i", "size_j", "dim_size"), Count(None))

    previous: list[Any] = []  # the last step's result, which is the next one's first argument
    for step in steps:
        arguments = {name: offered[name] for name in parameters[step][len(previous) :]}
        previous = [reader.call(reader.attribute(conv, step), *previous, **arguments)]
    return previous[0]
