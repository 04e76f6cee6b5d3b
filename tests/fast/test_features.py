"""Sparse features as a tensor, against the dense tensor that they stand for."""

import copy
import pickle

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from kit import CPU, random_graph
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch_geometric.utils import scatter

from gnnbench.fast.features import as_tensor
from gnnbench.graph.graph import Graph

SOURCE, TARGET = torch.from_numpy(random_graph(0).edge_index)
SCALE = torch.linspace(0, 2, len(SOURCE))[:, None]


@pytest.fixture(autouse=True)
def steps_on_narrow_features(monkeypatch):
    monkeypatch.setattr("gnnbench.fast.features.MIN_COLUMNS_FOR_STEPS", 0)


def features(sparse=True):
    x = Graph(random_graph(0, sparse=True), CPU).features(None, sparse)
    return as_tensor(x) if sparse else x


def neighbours(x, reduce="sum"):
    return scatter(x[SOURCE] * SCALE, TARGET, dim_size=len(x), reduce=reduce)


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, w):
        ctx.save_for_backward(x, w)
        return x @ w

    @staticmethod
    def backward(ctx, grad):
        x, w = ctx.saved_tensors
        return grad @ w.T, x.T @ grad


def written_through_a_view(x, w):
    before = 2 * x
    x[:5].add_(1)
    return before @ w + x @ w


def written_through_numpy(x, w):
    x.numpy()[3] = 7
    return x @ w


def given_a_gradient_in_place(x, w):
    x.add_(w[:, 0])
    return Product.apply(x, w) + x.square() @ w


def operands_written_later(x, w):
    index, scale = SOURCE.clone(), SCALE.clone()
    messages = x.index_select(0, index) * scale
    index.zero_()
    scale.zero_()
    return messages @ w


def one_of_two_written(x, w):
    doubled = x * 2
    both = torch.cat([doubled, x], dim=1)
    doubled.zero_()
    return both[:, :70] @ w + x @ w


def many_steps(x, w):
    for _ in range(600):
        x = x * 1.001
    return x @ w


STAY_SPARSE = {
    "linear": lambda x, w: F.linear(x, w.T, w[0]),
    "matmul": lambda x, w: x @ w + torch.matmul(x, w) + x.mm(w),
    "conversions": lambda x, w: x.float().contiguous().to(x.device) @ w,
    "no dropout": lambda x, w: F.dropout(x, 0.5, training=False) @ w,
    "sum": lambda x, w: (neighbours(neighbours(x)) / 3 - 2 * x) @ w,
    "mean": lambda x, w: (x + neighbours(x, "mean")) @ w,
    "joined": lambda x, w: torch.cat([x, neighbours(x)], dim=-1) @ torch.cat([w, w.square()]),
    "sizes": lambda x, w: w * x.size(0) * x.shape[1] * x.dim() * len(x) * isinstance(x, torch.Tensor),
    "second gradient": lambda x, w: torch.autograd.grad((x @ w).square().sum(), w, create_graph=True)[0],
}
OTHERS = {
    "max": lambda x, w: neighbours(x, "max") @ w,
    "number over x": lambda x, w: (1 / (x + 9) + (1 - x)) @ w,
    "rounded": lambda x, w: torch.div(x, 0.3, rounding_mode="floor") @ w,
    "alpha": lambda x, w: torch.add(x, x, alpha=3) @ w,
    "learnt scale": lambda x, w: (x * w[:30, :1]) @ w,
    "scale by column": lambda x, w: (x * w[:, 0].detach()) @ w,
    "from the left": lambda x, w: w[:30].T @ x,
    "keywords": lambda x, w: F.linear(input=x, weight=w.T),
    "negative index": lambda x, w: x[torch.tensor([-1, 2])] @ w,
    "mask": lambda x, w: x[torch.arange(30) > 4] @ w,
    "double": lambda x, w: (x.to(torch.float64) @ w.double()).float(),
    "copies": lambda x, w: (copy.deepcopy(x) + pickle.loads(pickle.dumps(x)) + torch.as_tensor(x).clone()) @ w,
    "constructors": lambda x, w: (torch.empty(30, 70).copy_(x) + torch.from_numpy(np.asarray(x))) @ w,
    "sparse product": lambda x, w: torch.sparse.mm(torch.eye(30).to_sparse(), x) @ w,
    "function": Product.apply,
    "checkpoint": lambda x, w: checkpoint(torch.matmul, x, w, use_reentrant=True),
    "input gradient": lambda x, w: torch.autograd.grad((x.requires_grad_() @ w).sum(), x, create_graph=True)[0],
    "dropout in place": lambda x, w: F.dropout(x, 1.0, inplace=True) @ w + x @ w,
    "reshaped in place": lambda x, w: x.unsqueeze_(0) @ w * x.dim(),
    "written through a view": written_through_a_view,
    "written through numpy": written_through_numpy,
    "given a gradient in place": given_a_gradient_in_place,
    "operands written later": operands_written_later,
    "one of two written": one_of_two_written,
    "many steps": many_steps,
}


@pytest.mark.parametrize("name", STAY_SPARSE | OTHERS)
def test_outputs_and_gradients_equal_the_dense_ones(name, monkeypatch):
    if name in STAY_SPARSE:
        monkeypatch.delattr("gnnbench.fast.formula._filled_in")
    results = []
    for sparse in (False, True):
        weight = torch.linspace(-1, 1, 70 * 4).view(70, 4).requires_grad_()
        out = (STAY_SPARSE | OTHERS)[name](features(sparse), weight)
        out.square().mean().backward()
        results.append((out, weight.grad))
    assert_close(results[1], results[0], rtol=1e-4, atol=1e-4)


def test_dropout_drops_and_rescales_the_stored_values():
    dense = features(sparse=False)
    dropped = torch.nn.Dropout(0.5)(features())
    assert dropped.dense is None
    through_product = dropped @ torch.eye(70)
    kept = dropped != 0
    assert 0.35 < kept.sum() / dense.count_nonzero() < 0.65
    assert_close(dropped[kept], 2 * dense[kept])
    assert_close(through_product, dropped.clone())
