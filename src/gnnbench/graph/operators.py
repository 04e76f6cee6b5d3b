"""The fixed matrices that convs multiply by, each as a weighted edge list."""

import torch
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import add_remaining_self_loops, add_self_loops, get_laplacian, remove_self_loops, scatter

Edges = tuple[Tensor, Tensor]


def adjacency(
    edge_index: Tensor, edge_weight: Tensor | None, num_nodes: int, normalization: str | None, loop: float
) -> Edges:
    """A + loop * I, with "sym", "row" or no normalisation. A node's own self-loop keeps its weight."""
    if edge_weight is None:
        edge_weight = torch.ones(edge_index.shape[1], device=edge_index.device)
    if loop:
        edge_index, edge_weight = add_remaining_self_loops(edge_index, edge_weight, loop, num_nodes)
    if normalization == "sym":
        return gcn_norm(edge_index, edge_weight, num_nodes, add_self_loops=False)
    if normalization == "row":
        degree = scatter(edge_weight, edge_index[1], dim_size=num_nodes)
        edge_weight = edge_weight / degree.where(degree > 0, 1)[edge_index[1]]
    return edge_index, edge_weight


def neighbours(edge_index: Tensor, edge_weight: Tensor | None, num_nodes: int, aggr: str) -> Edges:
    """The sum or the mean over neighbours, whatever the edges weigh."""
    return adjacency(edge_index, None, num_nodes, "row" if aggr == "mean" else None, loop=0)


def looped(edge_index: Tensor, edge_weight: Tensor | None, num_nodes: int) -> Edges:
    """Exactly one self-loop on each node, as attention layers have it."""
    edge_index, _ = add_self_loops(remove_self_loops(edge_index)[0], num_nodes=num_nodes)
    return edge_index, torch.ones(edge_index.shape[1])


def laplacian_bound(
    edge_index: Tensor, edge_weight: Tensor | None, num_nodes: int, normalization: str | None, batch: Tensor | None
) -> Tensor:
    """For each graph, a bound on its Laplacian's eigenvalues: twice the largest diagonal entry."""
    if normalization:
        return torch.full((1,), 2.0, device=edge_index.device)
    degree = get_laplacian(edge_index, edge_weight, num_nodes=num_nodes)[1][-num_nodes:]
    largest = degree.max()[None] if batch is None else scatter(degree, batch, reduce="max")
    return 2 * largest.where(largest > 0, 1)


def scaled_laplacian(
    edge_index: Tensor, edge_weight: Tensor | None, num_nodes: int, normalization: str | None, batch: Tensor | None
) -> Edges:
    """2 L / bound - I, whose eigenvalues are between -1 and 1."""
    bound = laplacian_bound(edge_index, edge_weight, num_nodes, normalization, batch)
    edge_index, edge_weight = get_laplacian(edge_index, edge_weight, normalization, num_nodes=num_nodes)
    bound = bound[batch[edge_index[0]]] if batch is not None and len(bound) > 1 else bound
    return edge_index, 2 * edge_weight / bound - (edge_index[0] == edge_index[1]).float()
