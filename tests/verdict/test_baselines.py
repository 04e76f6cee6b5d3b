from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hard_data import config_and_task, graph, labelled, noise, task_for, trained
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale

from gnnbench.baselines import baseline, outputs
from gnnbench.baselines import labelled as labelled_baselines
from gnnbench.baselines.linear import fit_linear
from gnnbench.baselines.links import link_baselines
from gnnbench.baselines.scoring import score_baselines
from gnnbench.data.calendars import HOUR, Calendar
from gnnbench.tasks.targets import Classes, Flags, Values

DATA, OWN, NEIGHBOURS = graph()
EASY = labelled(DATA, OWN > 0)
NAMES = ["majority", "linear", "trees", "linear + neighbours", "trees + neighbours", "label propagation"]


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    monkeypatch.setattr(outputs, "_cache", {})


def scores(data, *overrides):
    config, task = config_and_task(data, *overrides)
    return score_baselines(task, config, data, np.zeros((len(task.eval_items), task.target.channels))).scores


def test_the_result_holds_every_baseline_on_every_split(tmp_path):
    (run,) = trained(EASY, tmp_path, "trainer.epochs=1").result["runs"]
    assert list(run["baselines"]) == NAMES
    assert all(own[split].keys() == run[split].keys() for own in run["baselines"].values() for split in run["sizes"])
    commonest = (OWN[:600] > 0).mean() > 0.5
    assert run["baselines"]["majority"]["test"]["accuracy"] == ((OWN[800:] > 0) == commonest).mean()
    assert min(run["baselines"][name]["test"]["accuracy"] for name in ("linear", "trees")) > 0.95


def test_they_run_on_own_data_and_on_request(train):
    assert "verdict" not in train().result()
    assert list(train("baselines=true").result()["runs"][0]["baselines"]) == NAMES
    assert scores(EASY, "baselines=false") == {}


@pytest.mark.parametrize(("metric", "name", "centre"), [("mae", "median", np.median), ("rmse", "mean", np.mean)])
def test_the_constant_suits_the_metric(metric, name, centre):
    y = np.exp(2 * OWN)
    found = scores(labelled(DATA, y, "values"), f"metric={metric}")
    assert found[name]["test"]["mae"] == pytest.approx(np.abs(y[800:] - centre(y[:600])).mean(), rel=1e-4)


def test_baselines_get_the_models_treatment_of_hard_targets():
    heavy = scores(labelled(DATA, np.exp(2 * OWN + 0.3 * noise()), "values"))
    assert heavy["linear"]["test"]["mae"] < 0.7 * heavy["median"]["test"]["mae"]
    assert scores(labelled(DATA, OWN > 1.8))["linear"]["test"]["mcc"] > 0.8


def test_the_linear_model_equals_scikit_learns():
    x = scale(DATA.x)
    classes = np.digitize(OWN + noise(), [-1, 1])
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(x, classes).predict_proba(x)
    assert Classes(3).decode(fit_linear(x, classes, Classes(3), 100)(x)) == pytest.approx(expected, abs=0.005)

    y = (OWN + noise()).astype(np.float32)[:, None]
    expected = Ridge(alpha=10).fit(x, y[:, 0]).predict(x)
    assert fit_linear(x, y, Values(1, [0], [1]), 100)(x)[:, 0] == pytest.approx(expected, abs=0.005)

    flags = (y > 0).astype(np.float32)
    flags[500:] = np.nan
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(x[:500], flags[:500, 0]).predict_proba(x)[:, 1:]
    assert Flags(1).decode(fit_linear(x, flags, Flags(1), 100)(x)) == pytest.approx(expected, abs=0.005)


def test_held_out_labels_reach_no_baseline():
    y = OWN + noise() > 1.9
    changed = np.r_[y[:800], ~y[800:]]
    first, second = (scores(labelled(DATA, labels)) for labels in (y, changed))
    assert all(first[name][split] == second[name][split] for name in NAMES for split in ("train", "val"))
    assert all(first[name]["test"]["roc_auc"] == pytest.approx(1 - second[name]["test"]["roc_auc"]) for name in NAMES)


def test_nothing_from_the_edges_is_among_the_own_columns():
    data = labelled(DATA, np.bincount(DATA.edge_index[0], minlength=DATA.num_nodes) > 5)
    found = scores(data, "transforms=[degree]")
    assert found["trees"]["test"]["roc_auc"] < 0.65 and found["trees + neighbours"]["test"]["accuracy"] == 1
    assert not {"linear", "trees"} & scores(replace(data, x=None)).keys()


def test_jobs_that_differ_in_their_model_share_their_baselines(monkeypatch):
    fits = []
    monkeypatch.setattr(labelled_baselines, "fit_linear", lambda *given: fits.append(1) or fit_linear(*given))
    first = scores(EASY)
    assert scores(EASY, "model=gat", "optimizer.lr=0.1") == first and len(fits) == 2
    assert scores(EASY, "split=random") != first and len(fits) == 4


def test_a_failing_baseline_fails_no_run(tmp_path, monkeypatch, capsys):
    def fail(*given):
        raise MemoryError

    monkeypatch.setattr(labelled_baselines, "fit_linear", fail)
    result = trained(EASY, tmp_path, "trainer.epochs=1").result
    assert "linear" not in result["runs"][0]["baselines"] and "verdict" in result
    assert "The baseline 'linear' failed" in capsys.readouterr().err


def test_very_many_items_are_sampled_for_the_model_and_the_baselines_alike(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(baseline, "MOST_HELD_OUT_ITEMS", 50)
    result = trained(EASY, tmp_path).result
    assert "a sample of 50 test items" in capsys.readouterr().err and abs(result["verdict"]["baseline"]["lead"]) < 0.15


def test_link_scores_equal_networkx_on_the_training_graph():
    task = task_for(graph(num_nodes=60)[0], "task=link")
    pairs = task.examples["test"].items
    known = nx.empty_graph(60)
    known.add_edges_from(task.data.edge_index.T.tolist())
    found = {name: own[task.rows_of("test"), 0] for name, own in link_baselines(task)}
    products = [p for *_, p in nx.preferential_attachment(known, pairs.tolist())]
    assert np.expm1(found["popularity"]) == pytest.approx(products, rel=1e-5)
    assert found["Adamic-Adar"] == pytest.approx([p for *_, p in nx.adamic_adar_index(known, pairs.tolist())])
    adjacency = nx.to_numpy_array(known)
    degree = adjacency.sum(axis=0).clip(min=1)
    walk = adjacency / degree[:, None]
    assert found["three-step paths"] == pytest.approx((adjacency @ walk @ walk / degree**0.3)[*pairs.T], rel=1e-5)


def test_the_seasonal_mean_learns_the_week_from_the_training_steps():
    num_steps = 24 * 7 * 4
    week = np.random.default_rng(0).normal(size=(24 * 7, 20)).astype(np.float32)
    series = np.tile(week, (4, 1))
    series[int(0.8 * num_steps) :] += 3
    series[5] = np.nan
    times = np.datetime64("2024-01-01", "ms") + HOUR * np.arange(num_steps)
    calendar = Calendar(times, {"unit": "millisecond", "step": HOUR})
    data = replace(graph(num_nodes=20)[0], series=series, calendar=calendar)
    task = task_for(data, "task=forecast", "model=stgnn")
    found = task.scores(task.baselines()["seasonal mean"], ["rmse"])
    assert found["val"]["rmse"] < 1e-5 and found["test"]["rmse"] == pytest.approx(3)
