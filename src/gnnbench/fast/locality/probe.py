"""Confirm a proof by trial: outputs and gradients on a small graph must be those on its pruned part."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

NODES_PER_LEVEL = 4
EDGES_PER_NODE = 3
TOLERANCE = 1e-3  # of the largest value


class Layout(NamedTuple):
    """What a module is called with."""

    in_channels: int
    edge_arguments: dict[str, tuple[int, ...]]  # by name, the shape of one edge's data
    takes_edges: bool

    def arguments(self, num_nodes: int, edge_index: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Random features, and the further arguments."""
        num_edges = edge_index.shape[1]
        further = {name: torch.rand(num_edges, *shape) + 0.5 for name, shape in self.edge_arguments.items()}
        if self.takes_edges:
            further["edge_index"] = edge_index
        return torch.rand(num_nodes, self.in_channels), further


class _WithoutDropout(TorchFunctionMode):
    def __init__(self) -> None:
        self.skipped: list[Tensor] = []  # what dropout would have changed

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is not F.dropout:
            return function(*args, **(kwargs or {}))
        if kwargs["p"] > 0:
            self.skipped.append(args[0])
        return args[0]


@torch.no_grad()
def dropped_per_node(module: nn.Module, layout: Layout, counts_input: bool) -> int:
    """About how many values go through dropout for each node. The module must be in evaluation mode."""
    nodes = torch.arange(NODES_PER_LEVEL)
    x, further = layout.arguments(len(nodes), torch.stack([nodes, nodes.roll(1)]))
    with _WithoutDropout() as mode:
        module(x, **further)
    return sum(values.numel() for values in mode.skipped if counts_input or values is not x) // len(nodes)


def survives_pruning(module: nn.Module, layout: Layout, hops: int) -> bool:
    """The nodes stand in levels, and edges lead from each to the one before. The outputs of the first are compared."""
    num_nodes = NODES_PER_LEVEL * (hops + 3)
    target = torch.arange(num_nodes).repeat_interleave(EDGES_PER_NODE)
    next_level = (target // NODES_PER_LEVEL + 1) * NODES_PER_LEVEL
    source = (next_level + torch.randint(NODES_PER_LEVEL, target.shape)) % num_nodes
    x, whole = layout.arguments(num_nodes, torch.stack([source, target]))

    num_edges = hops * NODES_PER_LEVEL * EDGES_PER_NODE
    pruned = {name: data[:, :num_edges] if name == "edge_index" else data[:num_edges] for name, data in whole.items()}
    expected = _output_and_gradients(module, x, whole)
    found = _output_and_gradients(module, x[: (hops + 1) * NODES_PER_LEVEL], pruned)
    return torch.allclose(found, expected, rtol=0, atol=TOLERANCE * float(expected.abs().max()))


@torch.enable_grad()
def _output_and_gradients(module: nn.Module, x: Tensor, further: dict[str, Tensor]) -> Tensor:
    x = x.clone().requires_grad_()
    with _WithoutDropout():
        out = module(x, **further)[:NODES_PER_LEVEL]
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    loss = (out.flatten() * torch.linspace(1, 2, out.numel())).sum()
    of_x, *of_weights = torch.autograd.grad(loss, [x, *weights], allow_unused=True, materialize_grads=True)
    of_nodes = of_x.sum(dim=0)  # in which a NaN shows, whichever node has it
    return torch.cat([part.detach().flatten() for part in (out, of_nodes, *of_weights)])
