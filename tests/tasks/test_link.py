import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from kit import at_best, config, dataset, fit, method, random_graph, same

from gnnbench.errors import UserError
from gnnbench.fast.pairs import FastPairDot
from gnnbench.jobs import build
from gnnbench.links.negatives import PairsWithin
from gnnbench.models.heads import PairDot, PairMLP
from gnnbench.tasks import metrics
from gnnbench.tasks.settings import SplitSettings
from gnnbench.training.trainer import Trainer


def unordered(pairs):
    return [frozenset(pair) for pair in np.asarray(pairs).tolist()]


@given(st.integers(0, 99), st.booleans())
def test_nothing_held_out_stays_behind(seed, directed):
    data = random_graph(seed, num_edges=120, weighted=False)
    data = data if directed else dataset(data.edge_index.T, data.x, both_ways=True)
    task = build.task(config("task=link", "transforms=[degree]"), data, seed)
    links, message_edges = set(unordered(data.edge_index.T)), set(unordered(task.data.edge_index.T))
    positives, negatives = ([unordered(items[y[:, 0] == k]) for items, y in task.examples.values()] for k in (1, 0))
    assert not message_edges & {*positives[1], *positives[2]} and not {*positives[1]} & {*positives[2]}
    assert message_edges | {*positives[1], *positives[2]} == links
    drawn = [pair for part in negatives for pair in part]
    assert len(set(drawn)) == len(drawn) and not set(drawn) & links and all(len(pair) == 2 for pair in drawn)
    seen = nx.DiGraph(edge for edge in task.data.edge_index.T.tolist() if edge[0] != edge[1])
    degree = [seen.in_degree(node) if node in seen else 0 for node in range(30)]
    assert np.corrcoef(task.data.x[:, 70], degree)[0, 1] == pytest.approx(1)


def test_other_held_out_links_change_no_weight():
    """Node 0's links are held out, and the others train, whichever they are."""
    settings, states = config("model=gae", "trainer.epochs=10", "trainer.select=last"), []
    settings = settings.changed(split=SplitSettings.model_validate({"_target_": "kit.first_six_held_out"}))
    for ends in ([1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12]):
        edges = [(0, end) for end in ends] + [(k, k + 1) for k in range(1, 14)]
        task = build.task(settings, dataset(edges, np.eye(15), both_ways=True), 0)
        made = build.method(settings, task)
        states.append(state := made.initial_state())
        Trainer(settings.trainer, made.adapter, state).fit(lambda values: None, {})
    assert same(states[0].best_weights, states[1].best_weights) and states[0].curves != states[1].curves


def test_training_negatives_are_fresh_and_uniform():
    links = [(0, 1), (1, 4), (2, 3), (3, 4)]
    drawn = PairsWithin(np.array(links), np.arange(5)).draw(12000, np.random.default_rng(0))
    pairs, counts = np.unique(drawn, axis=0, return_counts=True)
    assert set(unordered(pairs)) == set(unordered(list(itertools.combinations(range(5), 2)))) - set(unordered(links))
    assert counts == pytest.approx([1000] * 12, rel=0.1)
    adapter = method("task=link", data=random_graph(0)).adapter
    assert not torch.equal(*(next(adapter.train_steps(epoch)).batch.pairs for epoch in (0, 1)))


@pytest.mark.parametrize(("options", "expected"), [("model=gae", 15), ("model=gae task.self_pairs=false", 0)])
def test_self_pairs_trains_on_half_of_the_nodes_as_links_to_themselves(options, expected):
    adapter = method(*options.split(), data=random_graph(0, num_nodes=30)).adapter
    batch, y, _ = next(adapter.train_steps(0))
    first, second = batch.pairs.T
    is_self_pair = first == second
    assert len(first[is_self_pair].unique()) == is_self_pair.sum() == expected
    assert y[is_self_pair].all() and y.mean() == 0.5


def test_a_complete_graph_is_refused():
    with pytest.raises(UserError, match="nearly complete"):
        build.task(config("task=link"), dataset(list(itertools.combinations(range(9), 2)), np.eye(9), True), 0)


@given(st.lists(st.integers(0, 2), min_size=2, max_size=6))
def test_ranks_are_means_over_every_way_to_break_ties(scores):
    score, y = np.array(scores, float), np.arange(len(scores)) == 0
    ranks = np.array(
        [sorted(order, key=lambda k: -scores[k]).index(0) + 1 for order in itertools.permutations(range(len(y)))]
    )
    assert metrics.mrr(score, y) == pytest.approx(np.mean(1 / ranks))
    assert metrics.hits(score, y, 2) == pytest.approx(np.mean(ranks <= 2))


def test_heads():
    torch.manual_seed(0)
    states, pairs = torch.randn(9, 19, requires_grad=True), torch.randint(9, (40, 2))
    outs = [head(states, pairs) for head in (PairDot(), FastPairDot())]
    torch.testing.assert_close(
        *([out, *torch.autograd.grad(out.sin().sum(), states)] for out in outs), rtol=1e-4, atol=1e-4
    )
    for directed in (False, True):
        head = PairMLP(19, 1, 0, directed)
        assert torch.allclose(head(states, pairs), head(states, pairs.flip(1))) != directed


@pytest.mark.parametrize(
    "options", ["model=gae", "model=vgae", "model=gat task.head=mlp metric=hits@20", "model=sage loader=neighbor"]
)
def test_links_are_learnt(options):
    small = ("dataset.num_nodes=400", "dataset.homophily=0.95", "trainer.epochs=30", "normalize_features=false")
    task, state = fit("task=link", *options.split(), *small)
    assert at_best(state, f"{task.metric}/test") > (0.7 if task.metric == "roc_auc" else 0.2)


def test_a_sampled_batch_passes_no_message_along_its_targets():
    data = replace(random_graph(0, num_edges=200), edge_weight=None)
    adapter = method("task=link", "model=sage", "loader=neighbor", "loader.batch_size=20", data=data).adapter
    for batch, _, _ in adapter.train_steps(0):
        block = batch.view.inputs((1, 1)).blocks[0]
        assert block.edge_index.numel() and not set(unordered(block.edge_index.T)) & set(unordered(batch.pairs))


@pytest.mark.parametrize("head", ["mlp", "dot"])
def test_edge_labels_are_learnt(head):
    options = (
        "dataset=synthetic_edges",
        "model=sage",
        f"task.head={head}",
        "normalize_features=false",
        "trainer.epochs=60",
    )
    assert at_best(fit(*options)[1], "accuracy/test") > 0.8
