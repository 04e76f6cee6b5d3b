"""The fixed matrices that convs multiply by. Each operator turns a graph's edges into its matrix's entries."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_remaining_self_loops, add_self_loops, get_laplacian, remove_self_loops, scatter


class EdgeList(NamedTuple):
    """A graph as an operator reads it."""

    edge_index: Tensor  # [2, E]
    edge_weight: Tensor | None  # [E]
    num_nodes: int
    batch: Tensor | None = None  # [N] each node's graph, if there are several


Entries = tuple[Tensor, Tensor]  # a sparse matrix, as an edge_index and a weight for each edge

# Called as `operator(edges, *options)`. It may add and remove self-loops, and must keep the other edges in order.
Operator = Callable[..., Entries]

NORMALIZED_LAPLACIAN_BOUND = 2.0  # no eigenvalue of a normalised Laplacian is larger


def adjacency(edges: EdgeList, normalization: str | None, loop_weight: float) -> Entries:
    """A + loop_weight * I, with "sym", "row" or no normalisation. A self-loop in the graph keeps its own weight."""
    edge_index, edge_weight, num_nodes, _ = edges
    if edge_weight is None:
        edge_weight = torch.ones(edge_index.shape[1], device=edge_index.device)
    if loop_weight:
        edge_index, edge_weight = add_remaining_self_loops(edge_index, edge_weight, loop_weight, num_nodes)
    if normalization == "sym":
        return gcn_norm(edge_index, edge_weight, num_nodes, add_self_loops=False)
    if normalization == "row":
        target = edge_index[1]
        degree = scatter(edge_weight, target, dim_size=num_nodes)
        edge_weight = edge_weight / degree.where(degree > 0, 1)[target]
    return edge_index, edge_weight


def neighbours(edges: EdgeList, aggr: str) -> Entries:
    """The matrix that takes the sum or the mean over each node's neighbours. It ignores edge weights."""
    normalization = "row" if aggr == "mean" else None
    return adjacency(edges._replace(edge_weight=None), normalization, loop_weight=0)


def with_self_loops(edges: EdgeList) -> Entries:
    """The unweighted edges with exactly one self-loop on each node, as attention layers use them."""
    edge_index, _ = remove_self_loops(edges.edge_index)
    edge_index, _ = add_self_loops(edge_index, num_nodes=edges.num_nodes)
    return edge_index, torch.ones(edge_index.shape[1])


def unweighted_symmetric(edges: EdgeList) -> Entries:
    """D^-1/2 A D^-1/2, with no weights and no added self-loops."""
    return adjacency(edges._replace(edge_weight=None), "sym", loop_weight=0)


UNWEIGHTED = (neighbours, with_self_loops, unweighted_symmetric)  # the operators that ignore edge weights


def laplacian_bound(edges: EdgeList, normalization: str | None) -> Tensor:
    """An upper bound on the Laplacian's eigenvalues: one for each graph, or a single one that holds for all."""
    if normalization:
        return torch.full((1,), NORMALIZED_LAPLACIAN_BOUND, device=edges.edge_index.device)
    _, values = get_laplacian(edges.edge_index, edges.edge_weight, num_nodes=edges.num_nodes)
    degree = values[-edges.num_nodes :]  # PyG lists the diagonal last
    largest = degree.max()[None] if edges.batch is None else scatter(degree, edges.batch, reduce="max")
    return 2 * largest.where(largest > 0, 1)


def scaled_laplacian(edges: EdgeList, normalization: str | None) -> Entries:
    """2 L / bound - I, whose eigenvalues are between -1 and 1."""
    bound = laplacian_bound(edges, normalization)
    edge_index, values = get_laplacian(edges.edge_index, edges.edge_weight, normalization, num_nodes=edges.num_nodes)
    source, target = edge_index
    if edges.batch is not None and len(bound) > 1:
        bound = bound[edges.batch[source]]
    identity = (source == target).float()
    return edge_index, 2 * values / bound - identity
