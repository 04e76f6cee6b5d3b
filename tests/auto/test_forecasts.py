import csv
from dataclasses import replace

import auto_kit
import numpy as np
import pytest

from gnnbench.data import synthetic
from gnnbench.data.calendars import DAY, Calendar
from gnnbench.data.dataset import Dataset
from gnnbench.data.settings import SyntheticSeriesSettings
from gnnbench.transforms.ids import NEW, TrainingNodes, with_training_nodes

NUM_NODES = 6
WEEKLY = np.random.default_rng(0).uniform(10, 50, (7, NUM_NODES))


def weekly(num_steps=200, noise=1.0):
    """Each node has its own level for each weekday."""
    series = WEEKLY[np.arange(num_steps) % 7] + np.random.default_rng(1).normal(0, noise, (num_steps, NUM_NODES))
    times = (np.datetime64("2024-01-01") + np.arange(num_steps)).astype("datetime64[ms]")
    calendar = Calendar(times, {"unit": "millisecond", "step": DAY, "time_of_day": 0})
    ring = np.stack([np.arange(NUM_NODES), np.roll(np.arange(NUM_NODES), -1)])
    return Dataset(NUM_NODES, ring, directed=True, series=series.astype(np.float32), calendar=calendar)


def travelling(num_nodes=8):
    return synthetic.series(SyntheticSeriesSettings(num_nodes=num_nodes, num_steps=300))


def test_seasonal_means_leave_out_the_window_its_targets_and_all_after_training():
    data = weekly()
    data.series[2, 0] = np.nan
    table = auto_kit.table("forecast", data, "task.window=4", "task.horizon=2")
    for start in (40, 190):
        means = table.task.target.decode(table.seasons.means(np.array([start]), num_past=1))[-1, 0]
        for column, step in enumerate(start + 3 + np.arange(3)):
            others = [other for other in range(step % 7, 140, 7) if not start <= other < start + 6]
            np.testing.assert_allclose(means[:, column], np.nanmean(data.series[others], axis=0), atol=0.03)


def test_a_training_row_does_not_hold_its_own_targets():
    """The window and the horizon are longer than the week, so other steps share the targets' slots."""
    data = weekly()
    overrides = ["task.window=10", "task.horizon=9"]
    before = auto_kit.table("forecast", data, *overrides)
    after = auto_kit.table("forecast", replace(data, series=data.series.copy()), *overrides)
    after.task.data.series[50:59] += 100  # with the units as they were
    after = type(after)(after.task)
    np.testing.assert_allclose(before.rows(np.array([40]), "all"), after.rows(np.array([40]), "all"), atol=1e-5)
    assert not np.allclose(before.rows(np.array([20]), "all"), after.rows(np.array([20]), "all"), atol=0.1)


def test_the_own_scope_reads_no_edges():
    data = weekly()
    tables = [auto_kit.table("forecast", graph) for graph in (data, data.with_edges(np.arange(2)))]
    np.testing.assert_array_equal(*(table.rows(np.arange(5), "own") for table in tables))


def test_it_reads_the_neighbours_and_loads_again(tmp_path):
    method, members = auto_kit.fit("forecast", travelling(), tmp_path, "task.horizon=1", "model.effort=0.4")
    task = method.task
    baseline = task.scores(task.baselines()["linear"], ["rmse"])
    assert "graph network" in members
    assert members["autoregression"]["test"]["rmse"] == pytest.approx(baseline["test"]["rmse"], rel=1e-3)
    assert auto_kit.scores(method, "rmse")["test"] < 11.5  # the noise alone makes 10
    assert baseline["test"]["rmse"] > 13
    np.testing.assert_allclose(auto_kit.outputs(auto_kit.loaded(method)), auto_kit.outputs(method), atol=1e-4)

    other = travelling(num_nodes=11)
    other = with_training_nodes(other, TrainingNodes(np.full(11, NEW), 11))
    forecast = task.target.decode(auto_kit.loaded(method, other).predict(np.arange(288)))
    assert np.sqrt(np.nanmean((forecast - other.series[12:]) ** 2)) < 13


def test_it_finds_a_week_that_is_longer_than_the_window(tmp_path):
    method, members = auto_kit.fit("forecast", weekly(), tmp_path, "task.window=2", "transforms=[virtual_node]")
    assert members["seasonal mean"]["test"]["rmse"] == pytest.approx(1, abs=0.15)
    assert auto_kit.scores(method, "rmse")["test"] < 1.2


def test_test_steps_and_threads_change_no_earlier_forecast(tmp_path):
    data = weekly()
    series = data.series.copy()
    series[160:] += 7
    first, _ = auto_kit.fit("forecast", data, tmp_path / "a")
    second, _ = auto_kit.fit("forecast", replace(data, series=series), tmp_path / "b", "threads=2")
    is_unchanged = first.task.eval_items + first.task.window <= 160
    assert is_unchanged[first.task.rows_of("test")].any()
    np.testing.assert_array_equal(auto_kit.outputs(first)[is_unchanged], auto_kit.outputs(second)[is_unchanged])


def test_noise_stays_unpredictable(tmp_path):
    noise = np.random.default_rng(0).normal(size=(400, NUM_NODES)).astype(np.float32)
    method, members = auto_kit.fit("forecast", replace(weekly(400), series=noise), tmp_path)
    assert auto_kit.scores(method, "r2")["test"] == pytest.approx(0, abs=0.06)
    assert members["seasonal mean"]["train"]["rmse"] > 0.99 * noise[:280].std()
    assert members["linear"]["train"]["rmse"] > 0.95


def test_a_longer_series_with_its_columns_in_another_order(cli, tmp_path):
    def write(name, data, nodes):
        lines = [",".join(["date", *(f"n{node}" for node in nodes)])]
        for day, values in zip(data.calendar.as_text(), data.series[:, nodes], strict=True):
            lines.append(",".join([day, *map(str, values)]))
        (tmp_path / name).write_text("\n".join(lines))

    write("old.csv", weekly(), np.arange(NUM_NODES))
    write("new.csv", weekly(233), np.arange(NUM_NODES)[::-1])
    (tmp_path / "edges.csv").write_text("source,target\nn0,n1\nn1,n2\n")
    files = ["dataset=files", "task=forecast", "dataset.series=old.csv", "dataset.edges=edges.csv", "task.window=2"]
    code, output = cli(*files, "model=auto", "model.effort=0.2", "threads=1", "output_dir=out")
    assert code == 0, output

    code, output = cli("predict", "out", "--out", "next.csv", "dataset.series=new.csv")
    assert code == 0, output
    rows = list(csv.DictReader((tmp_path / "next.csv").read_text().splitlines()))
    assert len(rows) == 3 * NUM_NODES
    for row in rows:
        expected = WEEKLY[(232 + int(row["step"])) % 7, int(row["id"][1:])]
        assert float(row["prediction"]) == pytest.approx(expected, abs=2)
