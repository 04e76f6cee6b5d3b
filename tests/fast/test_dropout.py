import pytest
import torch

from gnnbench.fast.dropout import dropout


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
