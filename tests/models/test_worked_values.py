"""Values worked out by hand, through the product's own layers on both paths."""

import numpy as np
import pytest
import torch
from kit import dataset, encoder, view

from gnnbench.models.heads import GraphHead
from gnnbench.transforms.cycles import cycle_counts
from gnnbench.transforms.settings import CycleCountsSettings

EDGES = [(0, 2), (1, 2), (1, 3), (2, 3)]
X = [[-1.3, 2.2], [0.6, -1.1], [2.0, 1.4], [5.1, 1.2]]

pytestmark = pytest.mark.parametrize("fast", [True, False])


def one_layer(data, fast, *overrides):
    """The output of one conv whose matrices are the identity and whose attention vectors are ones."""
    width = data.x.shape[1]
    model = encoder(data, "model.num_layers=1", "model.conv.bias=false", *overrides, out_channels=width, fast=fast)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.copy_(torch.eye(width) if parameter.dim() == 2 else torch.ones_like(parameter))
        return model.eval()(view(data)).numpy()


def test_plain_sum_over_neighbours(fast):
    out = one_layer(dataset(EDGES, X, True), fast, "model.conv.normalization=null", "model.conv.add_self_loops=false")
    assert out == pytest.approx(np.array([[2.0, 1.4], [7.1, 2.6], [4.4, 2.3], [2.6, 0.3]]), abs=1e-5)


def test_row_normalisation(fast):
    out = one_layer(dataset(EDGES, np.eye(4), True), fast, "model.conv.normalization=row")
    third = [0, 1 / 3, 1 / 3, 1 / 3]
    assert out == pytest.approx(np.array([[0.5, 0, 0.5, 0], third, [0.25] * 4, third]), abs=1e-6)


def test_symmetric_normalisation(fast):
    side = [0, 0.333333, 0.288675, 0.333333]
    expected = [[0.5, 0, 0.353553, 0], side, [0.353553, 0.288675, 0.25, 0.288675], side]
    assert one_layer(dataset(EDGES, np.eye(4), True), fast) == pytest.approx(np.array(expected), abs=1e-6)


def test_improved_doubles_the_loops_without_edge_weights(fast):
    out = one_layer(dataset(EDGES, np.eye(4), True), fast, "model.conv.improved=true")
    assert out[0] == pytest.approx([2 / 3, 0, 1 / 15**0.5, 0], abs=1e-6)


def test_sage_mean(fast):
    data = dataset([(k, 0) for k in range(1, 5)], [[9, 9], [0.3, 0.4], [0.2, 0.2], [0.7, 0.8], [0.5, 0.6]])
    assert one_layer(data, fast, "model=sage", "model.conv.root_weight=false")[0] == pytest.approx([0.425, 0.5])


def test_attention(fast):
    data = dataset([(k, 0) for k in range(1, 5)], [[0.1, 0.2], [0.2, 0.2], [0.25, 0.2], [0.3, 0.8], [0.5, 0.6]])
    out = one_layer(data, fast, "model=gat", "model.conv.add_self_loops=false")
    assert out[0] == pytest.approx([0.341157, 0.531276], abs=1e-6)


def test_the_plain_laplacian(fast):
    # T0 + T1 is 2 L / bound, and the bound is twice the largest degree, 3.
    options = ("model=cheb", "model.conv.degree=1", "model.conv.normalization=null")
    expected = np.array([[1], [2], [3], [2]]) * X - [[2.0, 1.4], [7.1, 2.6], [4.4, 2.3], [2.6, 0.3]]
    assert 3 * one_layer(dataset(EDGES, X, True), fast, *options) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_a_polynomial_reaches_as_many_hops_as_its_degree(fast, degree):
    path = dataset([(k, k + 1) for k in range(5)], np.eye(6)[:, :1], True)
    out = one_layer(path, fast, "model=cheb", f"model.conv.degree={degree}")[:, 0]
    assert out[degree] != 0 and not out[degree + 1 :].any()


def test_hierarchical_pooling_tells_apart_what_flat_pooling_cannot(fast):
    def pooled(pool, values):
        head = GraphHead(1, 1, pool, stages=2, dropout=0)
        head.mlp = torch.nn.Identity()
        for name, parameter in head.named_parameters():
            parameter.data.fill_("weight" in name)
        data = dataset([(0, 1), (2, 4), (3, 4), (0, 3)], np.array(values)[:, None], True)
        return head(torch.from_numpy(data.x), torch.zeros(5, dtype=torch.long), 1, view(data)).item()

    a, b = [-1, -20, 0, 1, 20], [-10, -20, 0, 10, 20]
    assert all(pooled(pool, a) == pooled(pool, b) for pool in ("sum", "mean", "max"))
    assert (pooled("hierarchical", a), pooled("hierarchical", b)) == (21, 30)


@pytest.mark.parametrize("model", ["gcn", "gin", "gat", "mpnn"])
def test_only_cycle_counts_tell_a_triangle_from_a_square(fast, model):
    plain = dataset([(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 6), (6, 3)], np.ones((7, 1)), True)
    counted = cycle_counts(plain, settings=CycleCountsSettings(max_length=4))
    same, different = (encoder(data, f"model={model}", fast=fast).eval()(view(data)) for data in (plain, counted))
    assert torch.allclose(same[0], same[3], atol=1e-6) and not torch.allclose(different[0], different[3], atol=1e-4)
