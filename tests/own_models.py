"""Models in the usual PyG styles. Nothing here knows of gnnbench."""

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.utils import to_dense_batch


class Transformer(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.atom, self.last = nn.Embedding(9, 8), nn.Linear(8, out_channels)
        self.conv = pyg.GPSConv(8, pyg.GCNConv(8, 8), heads=2, norm=None)

    def forward(self, x, edge_index, batch=None):
        return self.last(self.conv(self.atom(x[:, 0]), edge_index, batch))


class DensePool(nn.Module):
    def __init__(self, num_features, num_classes):
        super().__init__()
        self.conv, self.last = pyg.SAGEConv(num_features, 8, aggr="max"), nn.Linear(8, num_classes)

    def forward(self, x, edge_index, batch):
        dense, mask = to_dense_batch(self.conv(x.float(), edge_index), batch)
        return self.last(dense.sum(dim=1) / mask.sum(dim=1, keepdim=True))


class WholeBatch(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv, self.last = pyg.GraphConv(3, 8), nn.Linear(10, out_channels)

    def forward(self, data):
        data.x = self.conv(data.pos, data.edge_index, data.edge_weight).relu()
        pooled = pyg.global_max_pool(data.x, data.batch, data.num_graphs)
        return F.log_softmax(self.last(torch.cat([pooled, data.conditions], dim=1)), dim=1)


class Bonds(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.atom, self.bond = nn.Embedding(9, 8), nn.Embedding(4, 8)
        self.conv = pyg.GINEConv(nn.Linear(8, out_channels))

    def forward(self, x, edge_index, edge_attr):
        return self.conv(self.atom(x).sum(dim=1), edge_index, self.bond(edge_attr))


class Relational(nn.Module):
    def __init__(self, in_channels, out_channels, num_relations):
        super().__init__()
        self.conv = pyg.RGCNConv(3, out_channels, num_relations)

    def forward(self, pos, edge_index, edge_type):
        return self.conv(pos, edge_index, edge_type)


class Sets(nn.Module):
    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.first, self.last = nn.Linear(in_dim, 8), nn.Linear(8, out_dim)

    def forward(self, x, batch):
        return self.last(pyg.global_mean_pool(self.first(x.float()).tanh(), batch)).squeeze()


class Regularised(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = pyg.GCNConv(in_channels, out_channels)

    def forward(self, features, adj, edge_weight=None):
        out = self.conv(features.float(), adj, edge_weight)
        return out, 10 * self.conv.lin.weight.square().sum(), {"size": out.abs().mean()}


class TopK(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv, self.pool, self.last = pyg.GCNConv(3, 8), pyg.TopKPooling(8), nn.Linear(8, out_channels)

    def forward(self, batch):
        x, _, _, graphs, _, _ = self.pool(self.conv(batch.pos, batch.edge_index), batch.edge_index, batch=batch.batch)
        return self.last(pyg.global_add_pool(x, graphs))


class Lazy(nn.Module):
    def __init__(self, out_channels):
        super().__init__()
        self.conv, self.norm = pyg.GATConv(-1, out_channels), pyg.GraphNorm(out_channels)

    def forward(self, x, edge_index, pos, batch):
        hidden = self.conv(torch.cat([x, pos], dim=1), edge_index)
        return self.norm(hidden, batch), hidden


def sequential(in_channels, out_channels):
    layers = [(pyg.EdgeConv(nn.Linear(6, 8)), "pos, edge_index -> h"), (pyg.global_add_pool, "h, batch -> h")]
    return pyg.Sequential("pos, edge_index, batch", [*layers, nn.Linear(8, out_channels)])


class PositionConv(nn.Module):
    """A conv for the stack, which checks that its attributes belong to its rows."""

    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = pyg.SAGEConv(in_channels, out_channels)

    def forward(self, x, edge_index, pos, edge_ends, batch):
        assert torch.equal(pos[edge_index.T, 0], edge_ends) and (batch.diff() >= 0).all()
        return self.conv(x, edge_index)


class PositionModel(PositionConv):
    def forward(self, data):
        assert data.x.dtype == torch.int64 and "y" not in data
        return super().forward(data.x.float(), data.edge_index, data.pos, data.edge_ends, data.batch)


class NodeTable(nn.Module):
    def __init__(self, num_nodes, out_channels):
        super().__init__()
        self.table, self.conv = nn.Embedding(num_nodes, 4), pyg.GCNConv(4, out_channels)

    def forward(self, x, edge_index):
        return self.conv(self.table(x), edge_index)
