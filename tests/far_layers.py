"""Convs that see beyond their neighbours, if only sometimes, or that cannot be shown not to."""

import math
import random

import torch
import torch_geometric.nn as pyg
from own_layers import Base, Switched, WithBatchNorm
from torch import nn
from torch_geometric.utils import degree

NOT_LOCAL = {}  # with some words of the reason
CALLS = []


def not_local(words):
    return lambda conv: NOT_LOCAL.setdefault(conv, words) and conv


@not_local("works across nodes")
class MeanInTraining(Base):
    def finish(self, out, edge_index):
        return out - out.mean(0) if self.training else out


@not_local("works across nodes")
class MeanInEvaluation(Base):
    def finish(self, out, edge_index):
        return out if self.training else out - out.mean()


@not_local("works across nodes")
class SoftmaxOverEdges(Base):
    def message(self, x_j):
        return x_j * x_j.sum(-1).softmax(-1)[:, None]


@not_local("keeps state")
class AfterStep50(Base):
    def finish(self, out, edge_index):
        self.steps += 1
        return out - out.mean(0) if self.steps > 50 else out


@not_local("not understood")
class CountsInAGlobal(Base):
    def finish(self, out, edge_index):
        CALLS.append(1)
        return out - out.mean(0) if len(CALLS) > 50 else out


@not_local("writes to its input or its weights")
class CountsInABuffer(Base):
    def add_parts(self, channels):
        self.register_buffer("count", torch.zeros(()))

    def finish(self, out, edge_index):
        return out * self.count.add_(1).clamp(max=1)


@not_local("overrides `train`")
class CountsEpochs(Switched):
    def train(self, mode=True):
        self.steps += 1
        return super().train(mode)


@not_local("overrides `__call__`")
class OwnCall(Base):
    def __call__(self, x, edge_index):
        return super().__call__(x, edge_index) / max(len(x), 100)


@not_local("not known")
class ByChance(Base):
    def finish(self, out, edge_index):
        return out - out.mean(0) if random.random() < 1e-9 else out


@not_local("number of nodes")
class OnLargeGraphs(Base):
    def finish(self, out, edge_index):
        return out - out.mean(0) if out.size(0) > 100 else out


@not_local("works across nodes")
class ForLargeValues(Base):
    def finish(self, out, edge_index):
        return torch.where(out > 1e3, out.amax(dim=-2, keepdim=True), out)


@not_local("branches on data")
class ForLargeWeights(Base):
    def finish(self, out, edge_index):
        return out - out.mean(0) if self.lin.weight.norm() > 1e3 else out


@not_local("number of nodes")
class ScaledByNodes(Base):
    def finish(self, out, edge_index):
        return out / len(out)


@not_local("number of nodes or edges")
class ScaledByEdges(Base):
    def finish(self, out, edge_index):
        return out * math.log(edge_index.shape[1])


@not_local("number of nodes")
class ScaledInMessage(Base):
    def message(self, x_j, size_i):
        return x_j / size_i


@not_local("edges that leave a node")
class OutDegree(Base):
    def finish(self, out, edge_index):
        return out * degree(edge_index[0], len(out)).view(-1, 1)


@not_local("keeps state")
class Cached(Base):
    def forward(self, x, edge_index):
        if self.cache is None:
            self.cache = self.propagate(edge_index, x=x)
        return self.lin(self.cache)


@not_local("weight for each node")
class WeightPerNode(Base):
    def add_parts(self, channels):
        self.table = nn.Parameter(torch.randn(200, channels))

    def finish(self, out, edge_index):
        return out + self.table


@not_local("picks rows by position")
class FirstNode(Base):
    def finish(self, out, edge_index):
        return out + out[:1]


@not_local("not known")
class Positions(Base):
    def finish(self, out, edge_index):
        return out * torch.arange(len(out))[:, None]


@not_local("not known")
class AllPairs(Base):
    def finish(self, out, edge_index):
        return (out @ out.T) @ out


@not_local("PairNorm")
class WithPairNorm(WithBatchNorm):
    def add_parts(self, channels):
        self.norm = pyg.PairNorm()


@not_local("may not be finite")
class DividedBySum(Base):
    def forward(self, x, edge_index):
        h = self.lin(x)
        return h / (self.propagate(edge_index, x=h.exp()) + 1)


@not_local("against the edges")
def reversed_flow(in_channels, out_channels):
    return Base(in_channels, out_channels, flow="target_to_source")


@not_local("hooks")
def hooked(in_channels, out_channels):
    conv = pyg.SAGEConv(in_channels, out_channels)
    conv.register_propagate_forward_hook(lambda conv, inputs, out: out - out.mean(0))
    return conv


@not_local("replaces `message`")
def patched(in_channels, out_channels):
    conv = Base(in_channels, out_channels)
    conv.message = lambda x_j: x_j - x_j.mean(0)
    return conv


@not_local("PairNorm")
def gin_with_pair_norm(in_channels, out_channels):
    return pyg.GINConv(nn.Sequential(nn.Linear(in_channels, out_channels), pyg.PairNorm()))


@not_local("function `act`")
def own_activation(in_channels, out_channels):
    return pyg.ARMAConv(in_channels, out_channels, act=lambda out: out - out.mean(-2, keepdim=True))


@not_local("cached=True")
def cached_ssg(in_channels, out_channels):
    return pyg.SSGConv(in_channels, out_channels, alpha=0.1, cached=True)


@not_local("source is not available")
def typed_at_a_prompt(in_channels, out_channels):
    names = {"__name__": "prompt"}
    exec("def finish(self, out, edge_index): return out", names)
    return type("Typed", (Base,), {"finish": names["finish"], "__module__": __name__})(in_channels, out_channels)


@not_local("own parts")
class Unregistered(Base):
    def add_parts(self, channels):
        self.norms = [nn.BatchNorm1d(channels)]

    def finish(self, out, edge_index):
        return self.norms[0](out)


@not_local("takes `batch`")
class TakesBatch(Base):
    def forward(self, x, edge_index, batch=None):
        return self.propagate(edge_index, x=self.lin(x))


class DividedByDegree(Base):
    """It is finite wherever every node has an edge, which the farthest nodes of a pruned graph do not."""

    def finish(self, out, edge_index):
        return out.tanh() * self.lin.bias / degree(edge_index[1], len(out))[:, None]
