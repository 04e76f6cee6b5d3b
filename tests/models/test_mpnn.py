from dataclasses import replace

import numpy as np
import pytest
import torch
from kit import at_best, encoder, fit, random_graph, view

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.models.incidence import Incidence

ORDERS = ["none", "nodes_first", "edges_first", "weave"]


@pytest.mark.parametrize("global_state", ["true", "false"])
@pytest.mark.parametrize("order", ORDERS)
def test_relabelling_the_nodes_relabels_the_output(order, global_state):
    data, new = random_graph(0, edge_dim=2), np.random.default_rng(0).permutation(30)
    model = encoder(data, "model=mpnn", f"model.order={order}", f"model.global_state={global_state}").eval()
    relabelled = replace(data, x=data.x[np.argsort(new)], edge_index=new[data.edge_index])
    torch.testing.assert_close(model(view(relabelled))[new], model(view(data)))


def test_only_order_none_ignores_connectivity_in_its_layers():
    torch.manual_seed(0)
    states, results = (torch.randn(30, 32), torch.randn(63, 32), torch.randn(1, 32)), []
    for order in ORDERS:
        layer = encoder(random_graph(0), "model=mpnn", f"model.order={order}").eval().layers[0]
        a, b = (layer(*states, Incidence(view(random_graph(seed)).block, "mean", fast=True)) for seed in (0, 1))
        assert [torch.equal(x, y) for x, y in zip(a, b, strict=True)] == [order == "none"] * 3
        results.append(torch.cat(a))
    assert len({result.sum().item() for result in results}) == 4


@pytest.mark.parametrize("order", ORDERS)
def test_it_learns_node_labels_from_edge_features_alone(order):
    rng = np.random.default_rng(0)
    y, edge_index = rng.integers(2, size=300), np.stack([rng.integers(300, size=1500), np.arange(1500) % 300])
    attr = (2 * y[edge_index[1], None] - 1 + rng.normal(size=(1500, 1))).astype(np.float32)
    data = Dataset(300, edge_index, edge_attr=attr, directed=True, labels=Labels("node", "classes", y, ["a", "b"]))
    _, state = fit("model=mpnn", f"model.order={order}", "trainer.epochs=30", data=data)
    assert at_best(state, "accuracy/test") > 0.9
