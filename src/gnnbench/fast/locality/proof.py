"""The whole proof for one conv or model."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from gnnbench.data.dataset import Dataset
from gnnbench.fast.locality import layers
from gnnbench.fast.locality.modules import EDGE_DATA, check_is_ordinary, is_from_library
from gnnbench.fast.locality.probe import Layout, dropped_per_node, survives_pruning
from gnnbench.fast.locality.reader import Reader
from gnnbench.fast.locality.values import EXAMPLE_NODES, Edges, Origin, Rows, Unproven, is_node_rows, require

EXAMPLE_EDGES = [[0, 1, 2, 3, 4, 0, 2], [1, 2, 3, 4, 0, 3, 2]]
OTHER_NAMES_FOR_X = ("h", "input", "inputs", "feat", "features")


@dataclass
class Proof:
    hops: int
    holds_in_training: bool
    premises: list[Callable[[], bool]]  # it holds for as long as all of these are true
    dropped_per_node: int  # how many dense values go through dropout


def prove(module: nn.Module, in_channels: int, data: Dataset, is_input_sparse: bool = False) -> Proof:
    """Raises `Unproven` unless the module, which is on the CPU, gives the same on a graph pruned to some hops."""
    modes = {part: part.training for part in module.modules()}
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            return _prove(module, _layout(module, in_channels, data), is_input_sparse)
    except Unproven:
        raise
    except Exception as error:
        raise Unproven(f"fails on a small trial graph, with {type(error).__name__}") from error
    finally:
        for part, training in modes.items():
            part.training = training


def _prove(module: nn.Module, layout: Layout, is_input_sparse: bool) -> Proof:
    require(not any(map(nn.parameter.is_lazy, module.parameters())), "has lazy weights")
    hooks = layers.hooks(module)
    require(not any(hooks), "has hooks")
    for part in module.modules():
        check_is_ordinary(part)

    _set_mode(module, training=False)  # so that the examples leave batch norm's statistics alone
    readers = [Reader(module, training=False), Reader(module, training=True)]
    hops = max(_read(reader, module, layout) for reader in readers)
    dropped = dropped_per_node(module, layout, counts_input=not is_input_sparse)
    holds_in_training = not any(isinstance(part, layers.WHOLE_GRAPH_IN_TRAINING) for part in module.modules())
    for training in (False, True) if holds_in_training else (False,):
        _set_mode(module, training)
        require(survives_pruning(module, layout, hops), "gives other results on a pruned trial graph")

    for part in module.modules():
        for name in layers.OPTIONS & vars(part).keys():
            readers[0].assume_constant(partial(getattr, part, name))
    premises = [premise for reader in readers for premise in reader.premises]
    return Proof(hops, holds_in_training, [*premises, lambda: not any(hooks)], dropped)


def _layout(module: nn.Module, in_channels: int, data: Dataset) -> Layout:
    first, *names = inspect.signature(module.forward).parameters
    is_attribute = first in (*data.node_attrs, *data.edge_attrs, *data.graph_attrs)
    require(first == "x" or (first in OTHER_NAMES_FOR_X and not is_attribute), f"takes `{first}`")
    for name, as_given in (("x", data.node_attrs), ("edge_attr", data.edge_attrs)):
        is_read = name == "x" or name in names
        require(not is_read or name not in as_given or as_given[name].ndim == 2, f"gets an `{name}` that is no matrix")
    further = [name for name in names if name not in ("edge_index", *EDGE_DATA)]
    if is_from_library(module):  # The known ones do without their further arguments.
        further = ["batch"] if "batch" in names and data.batch is not None else []
    require(not further, f"takes `{'`, `'.join(further)}`")
    arrays = {name: getattr(data, name) for name in EDGE_DATA if name in names}
    shapes = {name: array.shape[1:] for name, array in arrays.items() if array is not None}
    return Layout(in_channels, shapes, takes_edges="edge_index" in names)


@torch.no_grad()
def _read(reader: Reader, module: nn.Module, layout: Layout) -> int:
    """The hops of the module's output."""
    edges = Edges(torch.tensor(EXAMPLE_EDGES))
    x, examples = layout.arguments(EXAMPLE_NODES, edges.example)
    further = {
        name: edges if name == "edge_index" else Rows(example, edges, Origin(hops=1, learnt=name == "edge_attr"))
        for name, example in examples.items()
    }
    out = reader.call(module, Rows(x, None, Origin(learnt=True)), **further)
    require(is_node_rows(out), "returns something other than a row for each node")
    is_unwritten = all(tensor._version == 0 for tensor in (x, *examples.values(), *reader.lasting))
    require(is_unwritten, "writes to its input or its weights")
    return out.origin.hops


def _set_mode(module: nn.Module, training: bool) -> None:
    for part in module.modules():
        part.training = training
