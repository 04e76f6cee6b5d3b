"""Lists of new links: their scores, their probabilities, and the models that make them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from kit import dataset, method
from scipy.special import expit
from sklearn.metrics import ndcg_score
from torch_geometric.nn.models import LightGCN
from typed_kit import GROUPS, friends, plays, score, trained

from gnnbench.links import paths
from gnnbench.links.chances import chances, fit_curve
from gnnbench.links.known import Known
from gnnbench.links.negatives import PairsBetween
from gnnbench.networks import link

TYPES = "dataset.types=[user,item]"
SMALL_NCN = ["trainer.epochs=25", "task.channels=16", "model.input_dropout=0", "optimizer.lr=0.02"]


def as_data(graph):
    return dataset(list(graph.edges), np.ones((len(graph), 1)), both_ways=True)


@given(st.integers(0, 99))
def test_path_scores_equal_networkx_and_matrix_products(seed):
    graph = nx.gnm_random_graph(15, 30, seed)
    pairs = np.array(list(nx.non_edges(graph)))
    scores = paths.Paths(as_data(graph)).scores(pairs)
    oracles = {paths.ADAMIC_ADAR: nx.adamic_adar_index, paths.RESOURCE_ALLOCATION: nx.resource_allocation_index}
    for column, oracle in oracles.items():
        assert scores[:, column] == pytest.approx([own for *_, own in oracle(graph, pairs.tolist())], abs=1e-5)
    adjacency = nx.to_numpy_array(graph)
    walk = adjacency / adjacency.sum(axis=1, keepdims=True).clip(min=1)
    assert scores[:, paths.THREE_STEPS] == pytest.approx((adjacency @ walk @ walk)[*pairs.T], abs=1e-5)


@given(st.integers(0, 99), st.integers(1, 16))
def test_the_best_by_paths_are_open_distinct_and_in_order(seed, count):
    graph = nx.gnm_random_graph(15, 30, seed)
    known = Known(as_data(graph))
    best = known.paths.best(np.arange(15), count, paths.Mix(paths.COMMON_NEIGHBOURS), known.is_target, known.taken)
    for node, others in enumerate(best):
        common = {other: len(nx.common_neighbors(graph, node, other)) for other in nx.non_neighbors(graph, node)}
        listed = others[others >= 0]
        assert [common[other] for other in listed] == sorted(common.values(), reverse=True)[:count]
        assert len(set(listed)) == len(listed)


def test_negatives_between_two_types_are_all_the_open_pairs():
    links = np.array([[0, 5], [2, 7]])
    [drawn] = PairsBetween(links, np.array([0, 2]), np.array([5, 6, 7])).draw_distinct([9], np.random.default_rng(0))
    assert sorted(drawn.tolist()) == [[0, 6], [0, 7], [2, 5], [2, 6]]


@pytest.mark.parametrize("table", [friends(), plays()], ids=["one type", "two types"])
def test_recall_and_ndcg_rank_all_the_possible_partners(tmp_path, table):
    is_typed = "user" in table
    run = trained(tmp_path, "model=gcn", "trainer.epochs=10", "log_metrics=[ndcg@3]", *[TYPES] * is_typed, edges=table)
    fitted = next(run.trained().methods())
    task = fitted.task
    both_ways = (lambda links: links) if is_typed else (lambda links: np.vstack([links, links[:, ::-1]]))
    known, wanted = (both_ways(np.vstack([task.links_of(s) for s in part])) for part in (["train", "val"], ["test"]))
    recalls, gains = [], []
    for node in np.unique(wanted[:, 0]):
        others = np.setdiff1d(
            np.arange(80, 140) if is_typed else np.arange(120), [node, *known[known[:, 0] == node, 1]]
        )
        scores = fitted.predict(np.stack([np.full_like(others, node), others], axis=1))[:, 0]
        is_wanted = np.isin(others, wanted[wanted[:, 0] == node, 1])
        recalls.append(is_wanted[np.argsort(-scores)[:10]].sum() / is_wanted.sum())
        gains.append(ndcg_score([is_wanted], [scores], k=3))
    assert run.result["metric"] == "recall@10"
    assert (score(run), score(run, "ndcg@3")) == pytest.approx((np.mean(recalls), np.mean(gains)))


def test_the_users_own_split_is_used(tmp_path):
    table = friends().query("source < target")
    table["split"] = np.random.default_rng(0).choice(["train", "val", "test"], len(table), p=[0.6, 0.1, 0.3])
    examples = (
        trained(tmp_path, "model=gcn", "trainer.epochs=1", edges=table).predict(examples=True).query("label == 1")
    )
    assert set(map(tuple, examples[["id", "other_id", "split"]].to_numpy())) == set(map(tuple, table.to_numpy()))


@pytest.mark.parametrize("model", ["model.effort=0.3", "model=lightgcn", "model=ncn"])
def test_suggestions_are_new_mostly_right_and_as_likely_as_they_say(tmp_path, model):
    table = plays(300, 80, 3500)
    is_later = np.random.default_rng(1).random(len(table)) < 0.1
    epochs = {"model=lightgcn": ["trainer.epochs=60"], "model=ncn": SMALL_NCN}
    run = trained(tmp_path, model, TYPES, *epochs.get(model, []), edges=table[~is_later])
    listed = run.predict(top=5)
    pairs = list(zip(listed.id, listed.other_id, strict=True))
    assert len(pairs) == 1500 and not set(pairs) & set(map(tuple, table[~is_later].to_numpy()))
    assert (listed.id % GROUPS == listed.other_id % GROUPS).mean() > 0.8
    hit_rate = len(set(pairs) & set(map(tuple, table[is_later].to_numpy()))) / len(pairs)
    assert listed.probability.mean() == pytest.approx(hit_rate, rel=0.4)
    assert run.predict(pairs=listed[["id", "other_id"]]).probability.tolist() == pytest.approx(listed.probability, 1e-3)
    some = run.predict(top=5, only=[7, 3])
    assert some.other_id.tolist() == listed[listed.id.isin([3, 7])].other_id.tolist()


def test_random_links_leave_auto_at_chance(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(300, size=(3000, 2)), columns=["source", "target"])
    run = trained(tmp_path, "model.effort=0.2", edges=table)
    assert score(run) < 0.08 and score(run, "roc_auc") < 0.58


def test_a_graph_too_large_for_all_pairs_gets_much_the_same_lists_from_candidates(tmp_path, monkeypatch):
    run = trained(tmp_path, "model=gcn", "trainer.epochs=20", "runs=2", edges=friends())
    among_all = run.predict(top=3)
    monkeypatch.setattr(link, "SECONDS_FOR_ALL_PAIRS", 0)
    assert (run.predict(top=3).other_id == among_all.other_id).mean() > 0.8


def test_several_runs_suggest_by_their_summed_scores(tmp_path):
    run = trained(tmp_path, "model=gcn", "trainer.epochs=5", "runs=2", edges=friends())
    methods = list(run.trained().methods(hold_out=False))
    others = np.flatnonzero(~methods[0].task.known.linked[[0]].toarray()[0])[1:]
    scores = sum(own.predict(np.stack([0 * others, others], axis=1))[:, 0] for own in methods)
    assert set(run.predict(top=20, only=[0]).other_id) == set(others[np.argsort(-scores)[:20]])


def test_the_curve_finds_a_known_chance_and_keeps_the_order():
    rng = np.random.default_rng(0)
    scores = rng.uniform(4, 8, 40_000)
    curve = fit_curve(scores, rng.random(len(scores)) < expit(scores - 9), np.zeros(9), 1e-4, horizon=1)
    assert chances(np.array([5.0, 7.0, 0.0]), curve) == pytest.approx([expit(-4), expit(-2), 1e-4], rel=0.25)
    assert (np.diff(chances(np.linspace(-5, 15, 99), curve)) > 0).all()


@pytest.mark.parametrize("fast", ["true", "false"])
def test_lightgcn_equals_pygs(fast):
    made = method("model=lightgcn", f"fast={fast}", "dataset.num_nodes=200")
    encoder = made.build_network().encoder
    theirs = LightGCN(200, 64, 3)
    theirs.embedding.weight.data = encoder.embedding.data
    wanted = theirs.get_embedding(torch.from_numpy(made.task.data.edge_index))
    torch.testing.assert_close(encoder(made.adapter.all_nodes(made.adapter.graph)), wanted)


def test_ncn_gets_the_common_neighbours_in_a_graph_without_the_steps_links():
    made = method("model=ncn", "dataset.num_nodes=200")
    steps = list(made.adapter.train_steps(0))
    batch = steps[0].batch
    graph = nx.empty_graph(200)
    graph.add_edges_from(batch.view.graph.edge_index.T.tolist())
    pairs = batch.pairs.tolist()
    assert len(steps) == 4 and not any(graph.has_edge(*pair) for pair in pairs)
    found = batch.common @ torch.eye(200)
    assert found.any()
    assert [set(row.nonzero()[:, 0].tolist()) for row in found] == [nx.common_neighbors(graph, *p) for p in pairs]
