"""Try the model on tiny graphs, to learn before training whether it suits the loader and fits in memory."""

import logging
from dataclasses import replace

import numpy as np
import torch

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import neighbourhood
from gnnbench.graph.view import View
from gnnbench.machine import free_memory, release_freed_memory
from gnnbench.models.encoder import Encoder
from gnnbench.models.external import External
from gnnbench.models.stack import Stack
from gnnbench.networks.adapter import Adapter
from gnnbench.networks.node import NodeAdapter
from gnnbench.tasks.task import Task

log = logging.getLogger(__name__)

PROBE_NODES = 32
PROBE_EDGES = 64


def check_looks_only_at_neighbours(encoder: Encoder, graph: Graph) -> None:
    if isinstance(encoder, External):  # which is never evaluated in pieces
        return
    if not (encoder.takes_samples() and _same_in_pieces(encoder, _probe(graph, num_nodes=48, num_edges=200))):
        raise UserError(
            "loader=neighbor needs a stack of convs that look only at a node's neighbours, such as sage, gat, gin, "
            "or gcn with fast=true. This model looks farther. Use one of those, or loader=full."
        )
    if encoder.shortcuts and not encoder.shortcuts.hops:
        log.warning("loader=neighbor takes the conv to read only a node's neighbours. A trial agrees, but is no proof.")


@torch.no_grad()
def _same_in_pieces(encoder: Encoder, graph: Graph) -> bool:
    graph.piece_size = 16
    nodes = np.arange(graph.num_nodes)
    encoder.eval()
    whole = encoder(View(graph, nodes))
    in_pieces = encoder(View(graph, nodes, by_layer=True))
    return torch.allclose(whole, in_pieces, rtol=1e-3, atol=1e-4 * float(whole.abs().max()))


def check_fits(encoder: Encoder, adapter: Adapter[Task]) -> None:
    graph = adapter.train_graph
    needed = training_bytes(encoder, adapter)
    if needed <= _free_bytes(graph.device):
        return
    release_freed_memory()
    free = _free_bytes(graph.device)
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


def training_bytes(encoder: Encoder, adapter: Adapter[Task]) -> float:
    """What a step keeps for its backward pass, estimated from how that grows with the nodes and the edges."""
    graph = adapter.train_graph
    base = _bytes_kept(encoder, _probe(graph, PROBE_NODES, PROBE_EDGES))
    bytes_per_node = (_bytes_kept(encoder, _probe(graph, 2 * PROBE_NODES, PROBE_EDGES)) - base) / PROBE_NODES
    bytes_per_edge = (_bytes_kept(encoder, _probe(graph, PROBE_NODES, 2 * PROBE_EDGES)) - base) / PROBE_EDGES

    num_nodes = graph.num_nodes
    num_edges = len(graph.source)
    if isinstance(adapter, NodeAdapter) and isinstance(encoder, Stack):
        labelled = adapter.task.examples["train"].items
        reach = encoder.reach(View(graph, labelled))
        if reach:  # only the nodes near a label take part
            block, sizes = neighbourhood(graph, labelled, sum(reach))
            num_nodes = int(np.mean(sizes))
            num_edges = int(block.ptr[sizes].mean())
    return num_nodes * bytes_per_node + num_edges * bytes_per_edge


def _bytes_kept(encoder: Encoder, graph: Graph) -> int:
    by_address = {}

    def remember(tensor: torch.Tensor) -> torch.Tensor:
        by_address[tensor.untyped_storage().data_ptr()] = tensor  # kept alive, so that no other takes its address
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(remember, lambda tensor: tensor):
        run = encoder.train().unchecked_output if isinstance(encoder, External) else encoder.train()
        run(View(graph, np.arange(graph.num_nodes)))
    return sum(tensor.untyped_storage().nbytes() for tensor in by_address.values())


def _probe(graph: Graph, num_nodes: int, num_edges: int) -> Graph:
    """A small graph with some of this one's nodes, and random edges that have the data of its edges."""
    data = graph.data
    x = data.x
    assert x is not None
    rng = np.random.default_rng(0)
    nodes = rng.integers(data.num_nodes, size=num_nodes)
    if not data.num_edges:
        data = data.with_added_edges(np.zeros((2, 1), np.int64))
    edges = rng.integers(data.num_edges, size=num_edges)
    edge_index = rng.integers(num_nodes, size=(2, num_edges))
    if data.types is not None:  # each node stands for an end of an edge, and edges join only the types that they may
        chosen = edges[: num_nodes // 2]
        nodes = data.edge_index[:, chosen].ravel()
        edges = np.resize(chosen, num_edges)  # which repeats them
        edge_index = _ends_of_right_types(data, edges, nodes, rng)
    small = replace(
        data.with_node_attributes_of(nodes).with_edges(edges),
        num_nodes=num_nodes,
        x=x[nodes],
        edge_index=edge_index,
        batch=None,
        num_virtual=0,
    )
    return Graph(small, graph.device)


def _ends_of_right_types(data: Dataset, edges: np.ndarray, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return [2, E]: for each end of the `edges`, a random one of the `nodes` that has its type."""
    assert data.node_type is not None
    is_of_type = data.node_type[data.edge_index[:, edges], None] == data.node_type[nodes]
    return (is_of_type * (1 + rng.random(is_of_type.shape))).argmax(axis=2)
