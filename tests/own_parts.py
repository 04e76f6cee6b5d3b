"""Losses, metrics, splits and transforms as a user would write them. None of them knows gnnbench."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.data import Data

SEEN = []  # what the spies were given


def cross_entropy(outputs, y):
    return F.cross_entropy(outputs, y)


def squared_error(outputs, y):
    assert not y.isnan().any()
    return (outputs - y).square().mean()


def unreduced(outputs, y):
    return F.cross_entropy(outputs, y, reduction="none")


class Tempered(nn.Module):
    def __init__(self, start=1.0):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor(start))

    def forward(self, outputs, y):
        return F.cross_entropy(outputs * self.scale, y)


def l1(model, epoch):
    return sum(parameter.abs().sum() for parameter in model.parameters()) * epoch


def needs_more(outputs, hidden):
    return outputs.sum()


def mistakes(predicted, y):
    return np.count_nonzero(predicted != y)


class Confidence(nn.Module):
    def forward(self, probabilities, y):
        return probabilities.gather(1, y[:, None]).mean()


def watch(model, outputs, y, epoch):
    values = {"size": sum(map(torch.numel, model.parameters())), "val_loss": F.cross_entropy(outputs, y)}
    return values | ({"even": epoch} if epoch % 2 == 0 else {})


def by_degree(data, num_items):
    order = torch.bincount(data.edge_index[0], minlength=num_items).argsort(stable=True)
    return order[40:], order[20:40], order[:20]


def unseeded(y, size=10):
    order = np.random.permutation(len(y))
    return order[2 * size :], order[:size], order[size : 2 * size]


def other_names(classes, masks, number):
    return list(range(4, len(classes))), [0, 1], [2, 3]


def largest_held_out(graphs):
    order = np.argsort([graph.num_nodes for graph in graphs], kind="stable")
    return order[:-10], order[-10:-5], order[-5:]


def by_first_end(pairs):
    return pairs[0] % 10 > 1, pairs[0] % 10 == 1, pairs[0] % 10 == 0


def annotate(data, factor=2):
    SEEN.append(set(data.keys()))
    data.x *= factor
    data.rank = torch.arange(data.num_nodes)
    data.edge_sum = data.edge_index.sum(dim=0).double()
    data.size_of_graph = data.num_nodes
    return data


class Noise(nn.Module):
    def forward(self, data):
        return Data(data.x + torch.randn_like(data.x), data.edge_index)


def reversed_by_hand(data):
    data.x = data.x.flip(0)
    data.edge_index = data.num_nodes - 1 - data.edge_index
    return data


def shuffled(data):
    return data.subgraph(torch.randperm(data.num_nodes))


def without_first(data):
    return data.subgraph(torch.arange(1, data.num_nodes))


def returns_nothing(data):
    data.x = data.x + 1
