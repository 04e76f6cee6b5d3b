"""The ranking finds planted causes, on every task."""

import json

import numpy as np
import pytest
from planted import QUICK, by_name, ids, random_pairs, train_on, write

import gnnbench
from gnnbench.explain.prediction import explain_prediction
from gnnbench.explain.probe import Probe
from gnnbench.explain.ranking import MOVED, PAST, REWIRED, rank

N = 400


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ranked(run, passes=None):
    """The ranking, after a check that it starts from the score that training reported."""
    ranking = rank(run.trained(), passes)
    reported = [record["val"][ranking.metric] for record in run.result["runs"] if record["seed"] in ranking.seeds]
    assert ranking.score == pytest.approx(np.mean(reported), rel=1e-4)
    return ranking


def test_a_deciding_column_comes_first_and_noise_is_called_noise(tmp_path, rng):
    cause = rng.normal(size=N).round(3)
    nodes = {
        "noise": rng.normal(size=N).round(3),
        "cause": cause,
        "colour": rng.choice(["red", "green", "blue"], N),
        "signup": np.datetime64("2020-01-01") + rng.integers(900, size=N),
        "feat": [f"[{a:.2f}, {b:.2f}]" for a, b in rng.normal(size=(N, 2))],
        "verdict": np.where(cause > 0, "OK", "NO"),
        "planet": ["earth"] * N,
        "y": np.where(cause > 0, "high", "low"),
    }
    pairs = random_pairs(rng, N, 2000)
    run = train_on(tmp_path, nodes, pairs, "dataset.target=y", "model=sage", "runs=2", *QUICK)
    ranking = ranked(run, passes=40)
    falls = by_name(ranking.falls)
    assert set(falls) == {"noise", "cause", "colour", "signup", "feat", REWIRED, MOVED}
    assert ranking.falls[0].name == "cause" and ranking.seeds == [0, 1]
    assert falls["cause"].mean == pytest.approx(ranking.score - 0.5, abs=0.1)  # down to chance
    assert [name for name, fall in falls.items() if fall.verdict == "helps"] == ["cause"]
    assert ranking.left_out == {"verdict": "a copy or recoding of the target", "planet": "not read as a feature"}

    again = rank(run.trained(), passes=40)
    assert [fall.repeats.tolist() for fall in again.falls] == [fall.repeats.tolist() for fall in ranking.falls]


def test_labels_that_come_only_from_neighbours(tmp_path, rng):
    nodes = {"noise": rng.normal(size=N).round(3), "y": np.array(["a", "b"])[np.arange(N) % 2]}
    run = train_on(tmp_path, nodes, random_pairs(rng, N, 1600, groups=2), "dataset.target=y", "model=label_propagation")
    falls = by_name(ranked(run).falls)
    assert falls[REWIRED].mean == pytest.approx(0.5, abs=0.1) and falls[REWIRED].verdict == "helps"
    assert falls["noise"].verdict == "no effect"


def test_degrees_are_told_from_who_links_to_whom(tmp_path, rng):
    is_busy = np.arange(N) % 2 == 0
    stubs = rng.permutation(np.repeat(np.arange(N), np.where(is_busy, 12, 3))).reshape(2, -1)
    nodes = {"noise": rng.normal(size=N).round(3), "y": np.where(is_busy, "busy", "quiet")}
    run = train_on(tmp_path, nodes, stubs, "dataset.target=y", "model=sage", "transforms=[degree]", *QUICK)
    falls = by_name(ranked(run, passes=16).falls)
    assert falls[MOVED].mean > 0.35 and abs(falls[REWIRED].mean) < 0.05


def test_edge_weights_have_a_row(tmp_path, rng):
    pairs = random_pairs(rng, N, 3000)
    weights = np.where((pairs[0] - pairs[1]) % 2 == 0, 50, 1)
    nodes = {"y": np.array(["a", "b"])[np.arange(N) % 2]}
    options = ("dataset.target=y", "model=label_propagation")
    falls = by_name(ranked(train_on(tmp_path, nodes, pairs, *options, edge_columns={"weight": weights})).falls)
    assert falls["weight"].kind == "edge weights" and falls["weight"].mean > 0.35


def test_many_features_are_grouped_and_the_one_that_matters_is_found(tmp_path, rng, monkeypatch):
    y = rng.integers(2, size=N)
    words = {f"n{k}": [*rng.integers(100, 400, size=3).tolist(), *([77] if y[k] else [])] for k in range(N)}
    (tmp_path / "words.json").write_text(json.dumps(words))
    nodes = {"noise": rng.normal(size=N).round(3), "y": np.array(["a", "b"])[y]}
    options = ("dataset.target=y", f"dataset.features={tmp_path / 'words.json'}", "keep_features=['77']")
    run = train_on(tmp_path, nodes, random_pairs(rng, N, 800), *options, "model=mlp", *QUICK)

    loads = []
    method = Probe.method
    monkeypatch.setattr(Probe, "method", lambda probe, data: loads.append(1) or method(probe, data))
    ranking = ranked(run, passes=60)
    assert len(loads) <= 60
    width = len({word for listed in words.values() for word in listed})
    assert {fall.name for fall in ranking.falls[:2]} == {f"dataset.features ({width} features)", "feature 77"}
    assert by_name(ranking.falls)[REWIRED].verdict == "no effect"
    assert f"{width} columns or features are too many" in ranking.notes[0]

    held_out = Probe(run.trained(), seed=0).task.examples["val"].items  # a training node may be known by heart
    node = held_out[y[held_out].argmax()]
    effects = explain_prediction(run.trained(), f"n{node}", "b", passes=60).of_columns
    strongest = next(effect for effect in effects if effect.kind == "node column")
    assert (strongest.name, strongest.value) == ("feature 77", "1") and strongest.effect > 0


def test_an_edge_column_that_decides_the_edges_labels(tmp_path, rng):
    pairs = random_pairs(rng, 100, 600)
    amount = rng.normal(size=pairs.shape[1]).round(3)
    edges = {"amount": amount, "noise": rng.permutation(amount), "y": np.where(amount > 0, "high", "low")}
    nodes = {"age": rng.normal(size=100).round(3)}
    run = train_on(tmp_path, nodes, pairs, "task=edge", "dataset.target=y", "model=sage", *QUICK, edge_columns=edges)
    falls = ranked(run, passes=20).falls
    assert (falls[0].name, falls[0].kind) == ("amount", "edge column")
    assert falls[0].mean > 0.3 and falls[1].mean < 0.1

    edge = amount.argmax()
    explanation = explain_prediction(run.trained(), ids(pairs[::-1, edge]), passes=40)
    strongest = explanation.of_columns[0]
    assert explanation.predicted_class == "high" and strongest.effect > 0.2
    assert (strongest.name, strongest.value) == ("amount", str(amount[edge]))
    assert {f"age of {end}" for end in ids(pairs[:, edge])} < set(by_name(explanation.of_columns))


def test_links_keep_their_split_and_held_out_ones_stay_out(tmp_path, rng):
    nodes = {"club": np.array(list("abcd"))[np.arange(200) % 4], "noise": rng.normal(size=200).round(3)}
    pairs = random_pairs(rng, 200, 1200, groups=4)
    run = train_on(tmp_path, nodes, pairs, "task=link", "model=sage", *QUICK)
    falls = by_name(ranked(run, passes=20).falls)
    assert falls["club"].verdict == "helps" and falls["club"].mean > 0.1 + falls["noise"].mean

    probe = Probe(run.trained(), seed=0)
    assert np.array_equal(probe.data.edge_index, probe.task.data.edge_index)
    explanation = explain_prediction(run.trained(), ("n0", "n4"), passes=20)
    assert explanation.value == pytest.approx(run.predict(pairs=[[0], [4]])["probability"][0], rel=1e-5)


def test_a_column_of_the_graphs_that_decides_their_values(tmp_path, rng):
    heat = rng.normal(size=120).round(3)
    graphs = [f"g{k}" for k in range(120)]
    write(tmp_path / "graphs.csv", graph=graphs, heat=heat, y=(3 * heat + rng.normal(size=120) / 2).round(3))
    nodes = {"graph": np.repeat(graphs, 5), "noise": rng.normal(size=600).round(3)}
    starts = np.flatnonzero(np.arange(600) % 5 < 4)
    options = ("task=graph", "dataset.graph_id=graph", f"dataset.graphs={tmp_path / 'graphs.csv'}", "dataset.target=y")
    run = train_on(tmp_path, nodes, np.stack([starts, starts + 1]), *options, "model=sage", "trainer.epochs=30")
    ranking = ranked(run, passes=16)
    assert ranking.measure == "rise in rmse"
    assert (ranking.falls[0].name, ranking.falls[0].kind) == ("heat", "graph column") and ranking.falls[0].mean > 2

    coldest = heat.argmin()
    explanation = explain_prediction(run.trained(), graphs[coldest], passes=40)
    assert explanation.value == pytest.approx(run.predict()["prediction"][coldest], rel=1e-4)
    assert explanation.of_columns[0].value == str(heat[coldest])
    assert explanation.of_columns[0].effect == pytest.approx(3 * heat[coldest], rel=0.4)
    assert len(explanation.of_neighbours) == 4


def test_a_forecast_relies_on_the_past(tmp_path, rng):
    series = np.zeros((300, 6))
    for step in range(1, 300):
        series[step] = 0.9 * series[step - 1] + rng.normal(size=6)
    series[-1, 2] = 6
    write(tmp_path / "series.csv", **dict(zip(ids(range(6)), series.T.round(3), strict=True)))
    write(tmp_path / "edges.csv", source=ids(range(5)), target=ids(range(1, 6)))
    files = [f"dataset.{key}={tmp_path / key}.csv" for key in ("series", "edges")]
    options = ("task=forecast", "task.window=4", "task.horizon=2", "model=stgnn", "trainer.epochs=10")
    run = gnnbench.train("dataset=files", *files, *options, f"output_dir={tmp_path / 'out'}")
    falls = ranked(run, passes=16).falls
    assert falls[0].name == PAST and falls[0].verdict == "helps" and falls[0].mean > 3 * falls[1].mean

    explanation = explain_prediction(run.trained(), "n2", target="2", passes=16)
    assert explanation.value == pytest.approx(run.predict()["prediction"][2 * 2 + 1], rel=1e-4)
    assert explanation.of_columns[0].effect > 1 and explanation.of_columns[0].value.endswith(", 6")
    assert {"n1", "n3"} < set(by_name(explanation.of_neighbours))


def test_test_labels_change_nothing(tmp_path, rng):
    cause = rng.normal(size=N).round(3)
    split = rng.choice(["train", "val", "test"], N)
    pairs = random_pairs(rng, N, 1600)
    tables = []
    for name, is_turned in (("true", np.zeros(N, bool)), ("turned", split == "test")):
        (tmp_path / name).mkdir()
        nodes = {"cause": cause, "split": split, "y": np.where((cause > 0) ^ is_turned, "a", "b")}
        run = train_on(tmp_path / name, nodes, pairs, "dataset.target=y", "model=sage", "trainer.epochs=5")
        tables.append([rank(run.trained(), 12).columns(), explain_prediction(run.trained(), "n0", passes=12).columns()])
    np.testing.assert_equal(*tables)
