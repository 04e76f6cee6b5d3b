import numpy as np
import pytest
import torch
from kit import encoder, fit, method, random_graph, view

from gnnbench.errors import UserError
from gnnbench.networks.consistency import disagreement
from gnnbench.tasks.settings import ConsistencySettings

LINEAR = ("model=grand_plus", "model.num_layers=1", "model.input_dropout=0", "model.hops=4", "model.tolerance=0")
NODES = [7, 0, 29, 3, 12]


def dense_pagerank(data, hops=4, alpha=0.2):
    matrix = np.zeros((data.num_nodes, data.num_nodes))
    source, target = data.edge_index
    np.add.at(matrix, (target, source), data.edge_weight)
    np.fill_diagonal(matrix, 1)
    step = (1 - alpha) * matrix / matrix.sum(axis=1, keepdims=True)
    return sum(np.linalg.matrix_power(step, hop) for hop in range(hops + 1))


def weighted_graph(sparse=False):
    """With weights that all differ, so that each row's top k has no ties."""
    data = random_graph(0, num_edges=120, sparse=sparse)
    data.edge_weight[:] = np.random.default_rng(0).random(len(data.edge_weight))
    is_loop = data.edge_index[0] == data.edge_index[1]
    data.edge_weight[is_loop] = 1
    return data


@pytest.mark.parametrize("num_layers", [1, 2])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("training", [False, True])
def test_training_averages_the_top_k_and_evaluation_all_of_a_dense_pagerank(training, sparse, num_layers, monkeypatch):
    monkeypatch.setattr("gnnbench.models.grand_plus.ROWS_AT_ONCE", 8)
    data = weighted_graph(sparse)
    weights = dense_pagerank(data)[NODES]
    if training:
        weights[weights < np.sort(weights)[:, [-3]]] = 0
    averages = weights / weights.sum(axis=1, keepdims=True) @ data.x
    options = ("model.top_k=3", "model.node_dropout=0", "model.dropout=0", f"model.num_layers={num_layers}")
    made = encoder(data, *LINEAR, *options).train(training)
    expected = made.head(made.layers(torch.tensor(averages, dtype=torch.float32)))
    torch.testing.assert_close(made(view(data, NODES)), expected)


def test_a_dropped_node_leaves_its_share_to_the_others():
    data = weighted_graph()
    made = encoder(data, *LINEAR, "model.top_k=2")
    made.head = torch.nn.Identity()
    weights = dense_pagerank(data)[7]
    both = np.argsort(weights)[-2:]
    possible = np.stack([0 * data.x[0], *data.x[both], weights[both] @ data.x[both] / weights[both].sum()])
    wanted = view(data, [7])
    errors = np.stack([abs(made(wanted).numpy() - possible).max(axis=1) for _ in range(60)])
    assert errors.min(axis=1).max() < 1e-5
    assert set(errors.argmin(axis=1)) == {0, 1, 2, 3}


def test_another_graph_gets_its_own_pagerank():
    first, second = random_graph(0), random_graph(1)
    made = encoder(first, *LINEAR).eval()
    made(view(first))
    assert torch.equal(made(view(second)), encoder(second, *LINEAR).eval()(view(second)))


def test_the_confidence_and_the_cross_entropy_by_hand():
    # The first node's mean is [.6, .4], which sharpens to [9/13, 4/13]. The second's, [.5, .5], does not count.
    logits = torch.tensor([[[0.8, 0.2], [0.9, 0.1]], [[0.4, 0.6], [0.1, 0.9]]]).log()
    squared = (0.8 - 9 / 13) ** 2 + (0.4 - 9 / 13) ** 2
    cross_entropy = -(9 / 13 * np.log(0.8 * 0.4) + 4 / 13 * np.log(0.2 * 0.6)) / 2
    assert disagreement(logits, ConsistencySettings(confidence=0.55)) == pytest.approx(squared)
    settings = ConsistencySettings(confidence=0.55, loss="cross_entropy")
    assert disagreement(logits, settings) == pytest.approx(cross_entropy)
    assert disagreement(logits, ConsistencySettings(confidence=0.7)) == 0


def first_loss(*options, epoch=0):
    made = method("dataset.num_nodes=100", *options)
    network = made.initial_state().network
    return made.adapter.loss(network, next(made.adapter.train_steps(epoch))).item()


def test_the_weight_rises_linearly_over_the_warmup():
    options = ("task.consistency.weight=50", "task.consistency.temperature=0.1")
    none, quarter, after = (first_loss(*options, "task.consistency.warmup=4", epoch=epoch) for epoch in (0, 1, 9))
    assert after == first_loss(*options) > none
    assert quarter - none == pytest.approx((after - none) / 4, rel=1e-3)


def test_a_sample_of_all_the_nodes_gives_the_loss_on_all_the_nodes():
    options = ("task.consistency.weight=1e5", "model.dropout=0")
    assert first_loss(*options, "task.consistency.sample=1000") == pytest.approx(first_loss(*options), rel=1e-5)
    assert first_loss(*options, "task.consistency.sample=5") != pytest.approx(first_loss(*options), rel=1e-5)


def test_consistency_in_mini_batches_needs_a_sample():
    options = ("dataset.num_nodes=100", "model=sage", "loader=neighbor", "task.consistency.weight=1")
    with pytest.raises(UserError, match=r"task\.consistency\.sample"):
        method(*options)
    assert fit(*options, "task.consistency.sample=10", "trainer.epochs=1")[1].curves["loss/train"][0] > 0
