"""Try the model on a tiny graph, to learn before training whether it suits the loader and fits in memory."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import neighbourhood
from gnnbench.graph.view import View
from gnnbench.machine import free_memory, release_freed_memory
from gnnbench.models.encoder import Encoder
from gnnbench.models.stack import Stack
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Task


def check_looks_only_at_neighbours(encoder: Encoder, task: Task) -> None:
    if not (encoder.takes_samples() and _same_in_pieces(encoder, _probe(task.graph, 48, 200))):
        raise UserError(
            "loader=neighbor needs a stack of convs that look only at a node's neighbours, such as sage, gat, gin, "
            "or gcn with fast=true. This model looks farther. Use one of those, or loader=full."
        )


@torch.no_grad()
def _same_in_pieces(encoder: Encoder, graph: Graph) -> bool:
    graph.piece_size, nodes = 16, np.arange(graph.num_nodes)
    whole, in_pieces = (encoder.eval()(View(graph, nodes, by_layer=by_layer)) for by_layer in (False, True))
    return torch.allclose(whole, in_pieces, rtol=1e-3, atol=1e-4 * float(whole.abs().max()))


def check_fits(encoder: Encoder, task: Task) -> None:
    graph, device = task.train_graph, task.setup.device
    needed = training_bytes(encoder, task)
    if needed <= _free_bytes(device):
        return
    release_freed_memory()
    free = _free_bytes(device)
    if needed > free:
        raise UserError(
            f"One batch of all {graph.num_nodes:,} nodes and {len(graph.source):,} edges needs at least "
            f"{needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free. Use loader=neighbor, or a narrower model."
        )


def _free_bytes(device: torch.device) -> int:
    if device.type != "cuda":
        return free_memory()
    # Torch keeps the blocks that earlier runs have freed, and the driver counts those as used.
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def training_bytes(encoder: Encoder, task: Task) -> float:
    """What a step keeps for its backward pass, from its growth with the nodes and with the edges."""
    graph = task.train_graph
    base, more_nodes, more_edges = (_kept(encoder, _probe(graph, *size)) for size in ((32, 64), (64, 64), (32, 128)))
    nodes, edges, items = graph.num_nodes, len(graph.source), task.examples["train"].items
    reach = encoder.reach(View(graph, items)) if isinstance(encoder, Stack) else None
    if reach and isinstance(task, NodeTask):  # only the nodes near a label take part
        block, sizes = neighbourhood(graph, items, sum(reach))
        nodes, edges = int(np.mean(sizes)), int(block.ptr[sizes].mean())
    return nodes * (more_nodes - base) / 32 + edges * (more_edges - base) / 64


def _kept(encoder: Encoder, graph: Graph) -> int:
    kept = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor  # alive, so that no other takes its address
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        encoder.train()(View(graph, np.arange(graph.num_nodes)))
    return sum(tensor.untyped_storage().nbytes() for tensor in kept.values())


def _probe(graph: Graph, num_nodes: int, num_edges: int) -> Graph:
    """Random edges between some of the graph's rows."""
    data: Any = graph.data
    rng = np.random.default_rng(0)
    attr = None if data.edge_attr is None else rng.random((num_edges, data.edge_attr.shape[1]), np.float32)
    x, edge_index = data.x[rng.integers(data.num_nodes, size=num_nodes)], rng.integers(num_nodes, size=(2, num_edges))
    changes = {"edge_weight": None, "edge_attr": attr, "batch": None, "num_virtual": 0}
    return Graph(replace(data, num_nodes=num_nodes, x=x, edge_index=edge_index, **changes), graph.device)
