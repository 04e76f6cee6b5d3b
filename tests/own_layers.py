"""Convs and models as a user might write them. Those in `LOCAL` may be pruned."""

import math

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.utils import add_self_loops, degree, scatter, softmax

LOCAL = {}  # with the hops that each needs
USES_MEAN = False


def local(hops):
    return lambda conv: LOCAL.setdefault(conv, hops) and conv


@local(1)
class Difference(pyg.MessagePassing):
    def __init__(self, in_channels, out_channels):
        super().__init__(aggr="mean")
        self.own, self.change = pyg.Linear(in_channels, out_channels), pyg.Linear(in_channels, out_channels)

    def forward(self, x, edge_index):
        return self.own(x) + self.propagate(edge_index, h=self.change(x))

    def message(self, h_i, h_j):
        return h_j - h_i


class Base(pyg.MessagePassing):
    def __init__(self, in_channels, out_channels, **options):
        super().__init__(**options)
        self.lin = nn.Linear(in_channels, out_channels)
        self.steps = 0
        self.cache = None
        self.add_parts(out_channels)

    def add_parts(self, channels):
        pass

    def forward(self, x, edge_index):
        return self.finish(self.propagate(edge_index, x=self.lin(x)), edge_index)

    def finish(self, out, edge_index):
        return out


@local(2)
class Tutorial(Base):
    """The GCN of PyG's tutorial, which reads its sources' degrees."""

    def forward(self, x, edge_index):
        edge_index, _ = add_self_loops(edge_index, num_nodes=x.size(0))
        row, col = edge_index
        scale = degree(col, x.size(0), dtype=x.dtype).pow(-0.5)
        scale[scale == float("inf")] = 0
        out = self.propagate(edge_index, x=self.lin(x), norm=scale[row] * scale[col])
        out += self.lin.bias
        return out

    def message(self, x_j, norm):
        return norm.view(-1, 1) * x_j


@local(1)
class Attention(Base):
    def message(self, x_i, x_j, index, ptr, size_i):
        scores = (x_i * x_j).sum(dim=-1) / math.sqrt(x_j.size(-1))
        return x_j * softmax(scores, index, ptr, size_i).unsqueeze(-1)

    def update(self, inputs, x):
        return F.normalize(inputs + x)


@local(1)
class ByHand(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(2 * in_channels, 8), nn.ReLU(inplace=True), nn.Linear(8, out_channels))

    def forward(self, x, edge_index, edge_weight=None):
        messages = x[edge_index[0]]
        if edge_weight is not None:
            messages = messages * edge_weight[:, None]
        return self.mlp(torch.cat([x, scatter(messages, edge_index[1], dim_size=len(x), reduce="mean")], dim=1))


@local(3)
class Repeated(Base):
    def finish(self, out, edge_index):
        for _ in range(2):
            out = self.propagate(edge_index, x=out.tanh())
        return out


@local(2)
class FartherInTraining(Base):
    def finish(self, out, edge_index):
        return self.propagate(edge_index, x=out) if self.training else out


@local(2)
class FartherThroughAView(Base):
    def finish(self, out, edge_index):
        alias = out[:, :]
        alias += self.propagate(edge_index, x=out)
        return out


@local(2)
class Wrapped(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = pyg.GCNConv(in_channels, out_channels)

    def forward(self, x, edge_index, edge_weight=None):
        return self.conv(x, edge_index, edge_weight)


@local(1)
class Switched(Base):
    def finish(self, out, edge_index):
        return out - out.mean(dim=0) if self.steps > 50 or USES_MEAN else out


class WithBatchNorm(Base):
    def add_parts(self, channels):
        self.norm = nn.BatchNorm1d(channels)

    def finish(self, out, edge_index):
        return self.norm(out)


class Model(nn.Module):
    def __init__(self, in_channels, out_channels, dropout=0.0):
        super().__init__()
        self.convs = nn.ModuleList([pyg.GCNConv(in_channels, 8), Difference(8, 8)])
        self.head = nn.Linear(16, out_channels)
        self.dropout = dropout

    def forward(self, x, edge_index):
        states = []
        for conv in self.convs:
            x = conv(F.dropout(x, p=self.dropout, training=self.training), edge_index).relu()
            states.append(x)
        return F.log_softmax(self.head(torch.cat(states, dim=1)), dim=1)


class ScalesItsInput(Model):
    def forward(self, x, edge_index):
        x /= x.norm(dim=1, keepdim=True).clamp(min=1)
        return Model.forward(self, x, edge_index)
