from dataclasses import replace

import numpy as np
import pytest
from kit import config, fit, same
from sklearn.linear_model import LinearRegression

from gnnbench.errors import UserError
from gnnbench.jobs import build

SERIES = ("dataset=synthetic_series", "task.window=4", "task.horizon=2")


def test_windows_stay_inside_their_part():
    task = build.task(config(*SERIES), data := build.dataset(config(*SERIES)), 0)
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
    train, test = spans[:345].reshape(-1, 6), spans[400:].reshape(-1, 6)
    guesses = {
        "last value": test[:, 3:4],
        "linear": LinearRegression().fit(train[:, :4], train[:, 4:]).predict(test[:, :4]),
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


@pytest.mark.parametrize(("option", "words"), [("split=random", "train on the future"), ("task.window=60", "too few")])
def test_refusals(option, words):
    with pytest.raises(UserError, match=words):
        fit(*SERIES, option)
