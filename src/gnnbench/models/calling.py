"""Call a module in PyG's style: its `forward` gets whatever it has a parameter for.

| Parameter                                | Gets                                                               |
|------------------------------------------|--------------------------------------------------------------------|
| The first                                | The node features, unless it has the name of an attribute          |
| `edge_index`, or else a required second  | The edges                                                          |
| `batch`, `ptr`, `n_id`                   | Each node's graph, sorted; where each graph starts; node numbers   |
| Any attribute's name                     | That attribute: `edge_weight`, `edge_attr`, `edge_type`, `pos`, ... |
| `x_0`, for a conv                        | The input of the first layer                                       |
| `x_dict`, `edge_index_dict`              | The features and the edges of a typed graph, by type               |
| `data` or the like, as the first         | All of it, as a PyG `Batch`                                        |

An optional parameter for something that the data lacks keeps its default.
"""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from torch import Tensor, nn
from torch_geometric.data import Batch

from gnnbench.errors import UserError, did_you_mean
from gnnbench.graph.attributes import BlockAttributes
from gnnbench.graph.block import Block
from gnnbench.graph.by_type import ByType
from gnnbench.graph.sparse import Matrix

WHOLE_BATCH_NAMES = ("data", "batch", "batched_data", "batch_data", "graph", "g")
NONE_IF_LACKING = ("edge_weight", "edge_attr")  # as `data.edge_weight` is in PyG
NEVER_THE_EDGES = ("batch", "ptr", "x_0", *NONE_IF_LACKING)
GROUPED_BY_GRAPH = ("batch", "ptr")


@dataclass(frozen=True)
class Signature:
    """What a `forward` asks for."""

    names: tuple[str, ...]  # without `self`, `*args` and `**kwargs`
    required: frozenset[str]
    has_var_positional: bool

    @property
    def takes_whole_batch(self) -> bool:
        return bool(self.names) and self.names[0] in WHOLE_BATCH_NAMES and "edge_index" not in self.names

    @property
    def needs_sorted_graphs(self) -> bool:
        return self.takes_whole_batch or any(name in self.names for name in GROUPED_BY_GRAPH)


def signature_of(module: nn.Module) -> Signature:
    return _signature(type(module).forward)


def attributes_for(module: nn.Module, block: Block) -> BlockAttributes:
    return block.derived(BlockAttributes, signature_of(module).needs_sorted_graphs)


def call_conv(conv: nn.Module, x: Matrix, block: Block, x_0: Matrix | None = None) -> Tensor:
    """Run a conv of the stack. Its output has a row for each of the block's nodes."""
    out = call_module(conv, x, block, x_0)
    if not isinstance(out, Tensor):
        raise UserError(f"A conv must return one tensor, and {type(conv).__name__} returned a {type(out).__name__}.")
    return attributes_for(conv, block).restored(out)


def call_module(module: nn.Module, x: Any, block: Block, x_0: Any = None, as_given: Collection[str] = ()) -> object:
    """Return whatever the module does. Its rows are in the order of `attributes_for(module, block)`.

    `as_given` names those of `x` and `edge_attr` that are to have their original dtype, rather than float32.
    """
    signature = signature_of(module)
    if signature.names[:2] == ("x_dict", "edge_index_dict"):
        by_type = block.derived(ByType)
        return by_type.joined(module(by_type.split(x), dict(by_type.edge_index)))
    attributes = attributes_for(module, block)

    def value(name: str) -> object:
        if name == "x_0":
            return attributes.reordered(x_0)
        found: Any = attributes.reordered(x) if name == "x" else attributes[name]
        return attributes.as_given(name, found) if name in as_given else found

    if signature.takes_whole_batch:
        attributes.note_read(attributes.names)
        return module(_whole_batch({name: value(name) for name in ("x", *attributes.names)}, block))

    available = attributes.names if x_0 is None else attributes.names | {"x_0"}
    sources = _sources(signature, frozenset(available), block.graph.data.batch is not None, type(module).__name__)
    attributes.note_read([source for source in sources.values() if source])
    arguments = {name: value(source) if source else None for name, source in sources.items()}
    # The leading arguments go by position, which is where hooks look for them.
    positional = []
    for name in signature.names:
        if name not in arguments:
            break
        positional.append(arguments.pop(name))
    if signature.has_var_positional and len(signature.names) < 2:
        positional = [value("x"), value("edge_index")]
    return module(*positional, **arguments)


def takes_x_0(conv: nn.Module) -> bool:
    """Whether the conv also reads the input of the first layer, as GCNII does."""
    return "x_0" in signature_of(conv).names


@cache
def _signature(forward: Callable[..., object]) -> Signature:
    _, *parameters = inspect.signature(forward).parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return Signature(
        names=tuple(each.name for each in named),
        required=frozenset(each.name for each in named if each.default is each.empty),
        has_var_positional=any(each.kind is each.VAR_POSITIONAL for each in parameters),
    )


@cache
def _sources(signature: Signature, available: frozenset[str], is_set: bool, module_name: str) -> dict[str, str | None]:
    """For each parameter that gets a value, the name of that value. None is passed as it is."""
    sources: dict[str, str | None] = {}
    for position, name in enumerate(signature.names):
        is_required = name in signature.required
        if name in GROUPED_BY_GRAPH and not is_set and not is_required:
            continue  # as in PyG, where a single graph has no `batch`
        if name in available or name == "x":
            sources[name] = name
        elif position == 0:
            sources[name] = "x"
        elif position == 1 and "edge_index" not in signature.names and name not in NEVER_THE_EDGES:
            sources[name] = "edge_index"
        elif is_required and name in NONE_IF_LACKING:
            sources[name] = None
        elif is_required:
            raise UserError(
                f"{module_name}.forward needs '{name}', which this data does not have.{did_you_mean(name, available)} "
                f"It has: x, {', '.join(sorted(available))}."
            )
    return sources


def _whole_batch(values: dict[str, object], block: Block) -> Batch:
    """A new object for every call, since a model may change it. It holds no labels."""
    batch = Batch(**values)
    batch.num_nodes = len(block.nodes)
    batch._num_graphs = len(block.graphs)
    return batch
