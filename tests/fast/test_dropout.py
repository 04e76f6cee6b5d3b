import pytest
import torch
from kit import random_graph, view

from gnnbench.fast.accelerate import accelerate
from gnnbench.fast.dropout import dropout
from gnnbench.models.layers import Activation


@pytest.mark.parametrize("p", [0.05, 0.5, 0.9])
def test_values_are_dropped_independently_at_the_rate(p):
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(4000, 64), p, training=True) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - p)])
    assert (first == 0).float().mean() == pytest.approx(p, abs=0.004)
    for other in (second, first.roll(1, 0), first.roll(1, 1), first.roll(8, 1)):
        assert torch.corrcoef(torch.stack([first.flatten(), other.flatten()]))[0, 1].abs() < 0.01


def test_the_gradient_has_the_same_mask_whatever_the_layout():
    x = torch.ones(30, 20, requires_grad=True)
    out = dropout(x.T, 0.5, training=True)
    out.sum().backward()
    assert torch.equal(x.grad.T, out)


def test_nothing_is_dropped_in_evaluation():
    x = torch.rand(5, 5)
    assert torch.equal(dropout(x, 0.5, training=False), x)


def test_sparse_features_have_one_mask_forward_and_backward():
    x = view(random_graph(0, sparse=True)).inputs(sparse=True).x
    for dropped in (dropout(x, 0.5, training=True), dropout(x, 0.5, training=True)[:9]):
        weight = torch.eye(70, requires_grad=True)
        out = dropped @ weight
        (grad,) = torch.autograd.grad(out, weight, upstream := torch.randn_like(out))
        torch.testing.assert_close(grad, out.T @ upstream)
        assert 0 < out.count_nonzero() < (x @ weight)[: len(out)].count_nonzero()


@pytest.mark.parametrize("name", ["relu", "elu"])
def test_an_activation_with_its_dropout(name):
    torch.manual_seed(0)
    module, x = Activation(name, 0.25), (5 * torch.randn(301, 33)).requires_grad_()
    accelerate(torch.nn.Sequential(module))
    assert type(module) is not Activation
    out, plain = module(x), module.function(x)
    expected = plain * (out != 0) / 0.75
    torch.testing.assert_close(out, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.square().sum(), x)[0] for y in (out, expected)), atol=1e-4, rtol=1e-4
    )
    assert (out[plain != 0] == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert module(torch.full((9,), torch.nan)).isnan().all()
