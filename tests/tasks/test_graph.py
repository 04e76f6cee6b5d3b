from dataclasses import replace

import numpy as np
import pytest
import torch
from kit import at_best, config, fit, fitted, method, same
from torch_geometric.data import Batch, Data
from torch_geometric.nn import global_add_pool

from gnnbench.data.dataset import Labels
from gnnbench.data.pyg import from_pyg
from gnnbench.jobs import build
from gnnbench.training.trainer import predict

SET = ("dataset=synthetic_graphs", "dataset.num_graphs=100")


def random_graphs():
    torch.manual_seed(0)
    sizes = torch.randint(1, 9, (30,)).tolist()
    return [
        Data(torch.randn(n, 4), torch.randint(n, (2, 2 * n - 2)), y=torch.tensor([k % 2])) for k, n in enumerate(sizes)
    ]


def test_a_batch_equals_pygs_collation():
    graphs, items = random_graphs(), np.array([7, 2, 29, 0])
    made, state = fitted(*SET, "fast=false", "trainer.epochs=1", data=from_pyg(graphs))
    batch, (first, second) = Batch.from_data_list([graphs[k] for k in items]), state.network.encoder.convs
    pooled = global_add_pool(second(first(batch.x, batch.edge_index).relu(), batch.edge_index), batch.batch)
    torch.testing.assert_close(predict(state.network, made.adapter.batches(items)), state.network.head.mlp(pooled))


@pytest.mark.parametrize(
    "options",
    [
        "model=gin",
        "model=mpnn transforms=[virtual_node] task.pool=mean",
        "model=cheb model.conv.normalization=null task.pool=max",
        "model=cheb model.conv.normalization=null fast=false",
        "model=gat task.pool=hierarchical transforms=[virtual_node]",
    ],
)
def test_a_graphs_output_does_not_depend_on_its_batch(options):
    made, state = fitted(*SET, *options.split(), "trainer.epochs=1", data=from_pyg(random_graphs()))
    alone = predict(state.network, [made.adapter.batch(made.adapter.graph, np.array([k]), False) for k in range(30)])
    torch.testing.assert_close(predict(state.network, made.adapter.batches(np.arange(30))), alone, rtol=1e-4, atol=1e-4)


def test_a_virtual_node_passes_messages_but_is_not_pooled():
    graphs = random_graphs()
    adapter = method(*SET, "transforms=[virtual_node]", data=from_pyg(graphs)).adapter
    batch, size = adapter.batch(adapter.graph, np.array([3, 5]), True), graphs[3].num_nodes + graphs[5].num_nodes
    assert (len(batch.view.block.nodes), len(batch.view.nodes), len(batch.graph_of_node)) == (size + 2, size, size)


@pytest.mark.parametrize("pool", ["sum", "mean", "max", "hierarchical"])
def test_every_pooling_learns(pool):
    _, state = fit(*SET, "model=gin", f"task.pool={pool}", "trainer.epochs=15")
    assert at_best(state, "accuracy/test") >= 0.9


def test_test_graphs_change_no_weight_when_features_and_targets_are_scaled():
    data = from_pyg(random_graphs())
    y = np.arange(30, dtype=np.float32)[:, None]
    data = replace(data, unscaled=np.ones(4, bool), labels=Labels("graph", "values", y, ["size"]))
    task, state = fit(*SET, "model=gin", "trainer.epochs=3", data=data)
    test = task.examples["test"].items
    x, y = data.x + 100 * np.isin(data.batch, test)[:, None].astype(np.float32), y.copy()
    y[test] = 1e4
    other = fit(*SET, "model=gin", "trainer.epochs=3", data=replace(data, x=x, labels=replace(data.labels, y=y)))[1]
    assert same(state.best_weights, other.best_weights) and at_best(other, "rmse/test") > 1000


def test_digits_are_grids_of_eight_neighbours():
    data = build.dataset(config("dataset=digits"))
    assert data.num_graphs == 1797
    assert sorted(np.bincount(data.edge_index[1])[:64]) == [3] * 4 + [5] * 24 + [8] * 36
