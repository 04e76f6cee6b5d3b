import json
from dataclasses import replace

import numpy as np
import pytest
from hard_data import graph, labelled, noise, task_for, trained
from scipy import stats

from gnnbench.baselines.paired import Contender, compare
from gnnbench.report.jobs import read_jobs
from gnnbench.report.ranking import rank
from gnnbench.runs.verdict import verdict_of

DATA, OWN, NEIGHBOURS = graph()
NAMES = {"model": "gcn", "metric": "accuracy", "task": "node"}


def runs(leads, error=0.01, splits=None):
    return [
        {
            "split": splits[number] if splits else "same",
            "sizes": {"train": 600, "val": 200, "test": 200},
            "comparisons": {
                "baseline": {"first": "model", "second": "trees", "lead": lead, "standard_error": error, "groups": 40}
            },
        }
        for number, lead in enumerate(leads)
    ]


@pytest.mark.parametrize(
    ("y", "kind"), [(noise() > 0, "classes"), (noise() > 1.5, "classes"), (np.exp(2 * noise()), "values")]
)
def test_on_random_labels_nothing_is_beyond_noise(tmp_path, y, kind):
    verdict = trained(labelled(DATA, y, kind), tmp_path).result["verdict"]
    assert not verdict["baseline"]["beyond_noise"] and not verdict["edges"]["beyond_noise"]
    assert "beyond noise" not in verdict["text"] and "no sign that the edges helped" in verdict["text"]


def test_the_edges_help_when_the_neighbours_decide(tmp_path, capsys):
    verdict = trained(labelled(DATA, NEIGHBOURS > 0), tmp_path, "model=mlp").result["verdict"]
    assert verdict["text"].startswith("mlp is 0.") and "behind the best baseline" in verdict["text"]
    assert "The edges helped" in verdict["text"] and verdict["edges"]["lead"] > 0.3
    assert capsys.readouterr().err.splitlines()[-1] == verdict["text"]


def test_the_edges_do_not_help_when_own_features_decide(tmp_path):
    result = trained(labelled(DATA, OWN + 0.5 * noise() > 0), tmp_path).result
    assert "no sign that the edges helped" in result["verdict"]["text"]
    (run,) = result["runs"]
    best = max(run["baselines"], key=lambda name: run["baselines"][name]["val"]["accuracy"])
    assert result["verdict"]["baseline"]["second"] == [best]
    lead = run["test"]["accuracy"] - run["baselines"][best]["test"]["accuracy"]
    assert result["verdict"]["baseline"]["lead"] == pytest.approx(lead)


def test_the_noise_of_a_mean_is_that_of_a_paired_t_test():
    data, own, _ = graph(num_nodes=200)  # so that each of the 40 test items is a group
    task = task_for(labelled(data, own, "values"), "metric=mae")
    y = task.examples["test"].y
    guesses = [y + size * noise(seed, (40, 1)) for seed, size in enumerate([1, 2])]
    found = compare(*(Contender("", task, task.target.encode(guess), 0, True) for guess in guesses))
    gains = (np.abs(guesses[1] - y) - np.abs(guesses[0] - y))[:, 0]
    assert (found["lead"], found["standard_error"]) == pytest.approx((gains.mean(), stats.sem(gains)), rel=1e-4)
    margin = verdict_of(runs([found["lead"]], found["standard_error"]), NAMES)["baseline"]["margin"]
    assert margin == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval().high - gains.mean(), rel=1e-4)


def test_errors_that_go_together_in_time_count_as_fewer():
    data = replace(graph(num_nodes=5)[0], series=noise(size=(2000, 5)).astype(np.float32))
    task = task_for(data, "task=forecast", "model=stgnn", "metric=mae")
    y = task.examples["test"].y
    slow_errors = 1 + np.sin(np.arange(len(y)) / 30)[:, None]
    found = compare(*(Contender("", task, task.target.encode(y + errors), 0, True) for errors in (1, slow_errors)))
    assert found["standard_error"] > 3 * stats.sem(slow_errors)


def test_more_runs_shrink_the_noise_only_if_their_test_items_differ():
    one, same_items, other_items, unsteady = (
        verdict_of(own, NAMES)["baseline"]
        for own in (runs([0.018]), runs([0.018] * 4), runs([0.018] * 4, splits="abcd"), runs([-0.05, 0.11]))
    )
    assert same_items["margin"] == pytest.approx(one["margin"]) and not same_items["beyond_noise"]
    assert other_items["margin"] == pytest.approx(one["margin"] * (1 / 4 + 200 / 800) ** 0.5)
    assert other_items["beyond_noise"] and not unsteady["beyond_noise"]


@pytest.mark.parametrize(
    ("lead", "error", "text"),
    [
        (0.05, 0.01, "is 0.050 ahead of the best baseline (trees) in test accuracy, which is beyond noise (± 0.020)."),
        (-0.01, 0.01, "is 0.010 behind the best baseline (trees) in test accuracy, which is within noise (± 0.020)."),
        (0.0, 0.0, "is level with the best baseline (trees) in test accuracy."),
        (0.5, None, "but the test items are too few to tell that from noise."),
        (None, None, "accuracy is undefined on the test items."),
    ],
)
def test_the_sentence(lead, error, text):
    assert verdict_of(runs([lead], error), NAMES)["text"].endswith(text)


SMALL = "dataset=synthetic", "dataset.num_nodes=200", "trainer.epochs=2", "baselines=true", "workers=1"


def test_the_terminal_shows_the_baselines_and_the_verdict_once(cli, tmp_path):
    _, output = cli(*SMALL)
    (path,) = tmp_path.glob("outputs/*/result.json")
    assert output.count(json.loads(path.read_text())["verdict"]["text"]) == 1 and "label propagation" in output


def test_a_sweep_has_one_verdict_and_its_baselines_are_means_over_the_splits(cli, tmp_path):
    _, output = cli("-m", *SMALL, "split=random", "seed=0,1", "optimizer.lr=0.01,0.1")
    assert output.count("the best baseline") == 1 and "over 2 runs" in output
    results = [json.loads(path.read_text()) for path in tmp_path.glob("outputs/**/result.json")]
    linear = [result["runs"][0]["baselines"]["linear"]["test"]["accuracy"] for result in results]
    (ranking,) = rank(read_jobs([tmp_path / "outputs"])[0])
    assert len(set(linear)) == 2 and ranking.baselines[1].test == pytest.approx(np.mean(linear))
