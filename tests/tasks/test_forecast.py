from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import config, fit, same
from sklearn.linear_model import LinearRegression

from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.runs.migrations import migrate

SERIES = ("dataset=synthetic_series", "task.window=4", "task.horizon=2")


def test_targets_stay_inside_their_part():
    task = build.task(config(*SERIES), data := build.dataset(config(*SERIES)), 0)
    assert [(items[0] + 4, items[-1] + 6) for items, _ in task.examples.values()] == [(4, 350), (350, 400), (400, 500)]
    assert np.array_equal(task.examples["val"].y[0].reshape(12, 2), data.series[350:352].T, equal_nan=True)


def test_without_looking_back_windows_do_too():
    task = build.task(config(*SERIES, "task.look_back=false"), data := build.dataset(config(*SERIES)), 0)
    assert [(items[0], items[-1] + 6) for items, _ in task.examples.values()] == [(0, 350), (350, 400), (400, 500)]
    assert np.array_equal(task.examples["val"].y[0].reshape(12, 2), data.series[354:356].T, equal_nan=True)


def test_the_future_changes_no_weight():
    data = build.dataset(config(*SERIES))
    changed = data.series.copy()
    changed[400:] *= 7
    a, b = (fit(*SERIES, "trainer.epochs=2", data=replace(data, series=series))[1] for series in (data.series, changed))
    assert same(a.best_weights, b.best_weights) and a.curves["rmse/test"] != b.curves["rmse/test"]


def test_the_baselines_equal_scikit_learns():
    data = build.dataset(config(*SERIES))
    data = replace(data, series=np.nan_to_num(data.series, nan=50))
    task = build.task(config(*SERIES), data, 0)
    spans = np.lib.stride_tricks.sliding_window_view(data.series, 6, axis=0)
    train, test = spans[:345].reshape(-1, 6), spans[396:].reshape(-1, 6)
    guesses = {
        "last value": test[:, 3:4],
        "linear": LinearRegression().fit(train[:, :4], train[:, 4:]).predict(test[:, :4]),
        "node mean": np.tile(data.series[:350].mean(axis=0), len(spans[396:]))[:, None],
    }
    for name, out in task.baselines().items():
        expected = np.sqrt(np.square(guesses[name] - test[:, 4:]).mean())
        assert task.scores(out, ["rmse"])["test"]["rmse"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "options", ["", "model.temporal=gru", "model.conv._target_=torch_geometric.nn.SAGEConv transforms=[virtual_node]"]
)
def test_the_graph_beats_the_baselines_despite_gaps(train, options):
    (run,) = train(*SERIES, *options.split(), "trainer.epochs=12").result()["runs"]
    assert run["test"]["rmse"] < 0.9 * min(scores["test"]["rmse"] for scores in run["baselines"].values())


def test_the_fast_path_agrees():
    fast, plain = (fit(*SERIES, "trainer.epochs=2", f"fast={fast}")[1].curves["rmse/val"] for fast in ("true", "false"))
    assert fast == pytest.approx(plain, rel=1e-3)


@pytest.mark.parametrize(("option", "words"), [("split=random", "train on the future"), ("task.horizon=60", "too few")])
def test_refusals(option, words):
    with pytest.raises(UserError, match=words):
        fit(*SERIES, option)


@pytest.fixture
def sundays(tmp_path):
    """Options for 61 days of counts that are 0 but on Sundays, which a window of two days cannot foresee."""
    days = pd.date_range("2021-01-01", periods=61, name="date")
    counts = 9 * (days.day_of_week == 6)
    pd.DataFrame({"a": counts, "b": 2 * counts}, days).to_csv(tmp_path / "series.csv")
    (tmp_path / "edges.csv").write_text("from,to\na,b\n")
    files = (f"dataset.{key}={tmp_path / key}.csv" for key in ("series", "edges"))
    return "task=forecast", "dataset=files", *files


def test_the_calendar_is_of_the_steps_ahead_and_helps(sundays):
    options = (*sundays, "task.window=2", "task.horizon=1", "trainer.epochs=40", "optimizer.lr=0.02")
    (task, told), (_, untold) = (fit(*options, f"task.calendar={value}") for value in ("true", "false"))
    angle = 2 * np.pi * pd.Timestamp("2021-01-03").weekday() / 7
    np.testing.assert_allclose(task.calendar_inputs(np.array([0])), [[[np.sin(angle), np.cos(angle)]]], atol=1e-6)
    assert min(told.curves["rmse/test"]) < 0.5 * min(untold.curves["rmse/test"])


def test_a_short_series_gets_dated_forecasts_that_are_not_negative(train, cli, sundays, tmp_path):
    job = train(*sundays)
    cli("predict", str(job.path), "--out", str(tmp_path / "next.csv"))
    assert pd.read_csv(tmp_path / "next.csv").time.tolist() == ["2021-03-03", "2021-03-04", "2021-03-05"] * 2

    cli("predict", str(job.path), "--examples", "--out", str(tmp_path / "examples.csv"))
    rows = pd.read_csv(tmp_path / "examples.csv", parse_dates=["time"])
    assert ((rows.label > 0) == (rows.time.dt.day_of_week == 6)).all() and rows.prediction.min() == 0
    errors = (rows.prediction - rows.label)[rows.split == "test"]
    assert np.sqrt(np.square(errors).mean()) == pytest.approx(job.result()["runs"][0]["test"]["rmse"], rel=1e-4)


def test_format_1_has_none_of_this():
    task = migrate({"split": {}, "task": {"window": 4, "horizon": 2}})["task"]
    assert task == {"window": 4, "horizon": 2, "calendar": False, "look_back": False, "clip": False}
