import json
from dataclasses import replace

import numpy as np
import pytest
from hard_data import NUM_NODES, graph, labelled, noise, task_for, trained
from kit import config
from scipy.special import expit
from sklearn import metrics

import gnnbench
from gnnbench.jobs import build
from gnnbench.tasks.finishing import finished_target

DATA, OWN, _ = graph()
TEST = slice(800, None)
IS_RARE = OWN + 0.2 * noise() > 1.5
COUNTS = np.exp(5 + 1.5 * OWN + 0.5 * noise())
HARD = {
    "classes": labelled(DATA, IS_RARE),
    "labels": labelled(DATA, np.c_[IS_RARE, noise(2) > 0], "labels"),
    "values": labelled(DATA, COUNTS, "values"),
}


def with_shares(*shares):
    y = np.repeat(np.arange(len(shares)), np.round(np.array(shares) / sum(shares) * 200).astype(int))
    return labelled(DATA, np.resize(y, NUM_NODES))


def fitted_file(run):
    return json.loads((run.folder / "seed0" / "fitted.json").read_text())


@pytest.mark.parametrize(
    ("shares", "metric"),
    [
        ((98, 2), "average_precision"),
        ((78, 22), "accuracy"),
        ((90, 6, 4), "f1_macro"),
        ((20, 17, 14, 9, 7, 7, 6, 5, 3, 3, 2, 1, 1, 1, 1, 1, 1, 1), "accuracy"),
    ],
)
def test_the_metric_suits_the_classes(shares, metric):
    assert task_for(with_shares(*shares)).metric == metric


def test_a_typed_metric_wins_and_the_adaptation_can_be_turned_off():
    assert task_for(HARD["classes"], "metric=mcc").metric == "mcc"
    assert task_for(HARD["classes"], "adapt_target=false").metric == "accuracy"
    assert task_for(HARD["values"], "adapt_target=false").metric == "rmse"


@pytest.mark.parametrize("kind", HARD)
def test_built_in_data_is_not_adapted(kind):
    task = build.task(config(), HARD[kind], 0)
    assert not task.adaptation and "adaptation" not in task.fitted.values


def test_the_runs_of_a_job_share_their_metric():
    data = with_shares(90, 10)
    y = data.labels.y
    splits = np.tile(data.labels.splits, (2, 1))
    splits[0, np.flatnonzero(y == 1)[:10]] = 2
    splits[1, np.flatnonzero(y == 0)[:90]] = 2
    data = replace(data, labels=replace(data.labels, splits=splits))
    assert task_for(data, "seed=1", seed=1).metric == "accuracy"
    assert [task_for(data, "runs=2", seed=seed).metric for seed in (0, 1)] == ["average_precision"] * 2


@pytest.mark.parametrize("rare", [0, 1])
def test_predictions_give_scikit_learn_the_reported_scores(tmp_path, rare):
    data = labelled(DATA, IS_RARE if rare else ~IS_RARE)
    folder = trained(data, tmp_path).folder
    run = gnnbench.load(folder)
    table = run.predict(data)
    truth, decided, probability = (table[name][TEST] for name in ("label", "prediction", f"probability_c{rare}"))
    is_rare = truth == f"c{rare}"
    scores = run.result["runs"][0]["test"]
    assert scores["average_precision"] == pytest.approx(metrics.average_precision_score(is_rare, probability))
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(is_rare, probability), rel=1e-5)
    assert scores["f1_macro"] == pytest.approx(metrics.f1_score(truth, decided, average="macro"))
    assert scores["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth, decided)) and scores["mcc"] > 0.3
    assert ((decided == f"c{rare}") == (probability > fitted_file(run)["thresholds"][rare])).all()


def test_only_a_rare_label_gets_a_threshold(tmp_path):
    run = trained(HARD["labels"], tmp_path)
    table = run.predict()
    rare, even = fitted_file(run)["thresholds"]
    assert rare != 0.5 and even == 0.5
    f1 = [metrics.f1_score(table[f"label_{name}"][TEST], table[f"prediction_{name}"][TEST]) for name in ("c0", "c1")]
    assert run.result["runs"][0]["test"]["f1_macro"] == pytest.approx(np.mean(f1))


def test_averaged_runs_decide_by_their_mean_threshold(tmp_path):
    run = trained(HARD["classes"], tmp_path, "runs=2")
    thresholds = [json.loads(path.read_text())["thresholds"][1] for path in run.folder.glob("seed*/fitted.json")]
    table = run.predict()
    assert ((table["prediction"] == "c1") == (table["probability_c1"] > np.mean(thresholds))).all()


@pytest.mark.parametrize("kind", HARD)
def test_test_labels_change_nothing_that_is_fitted(tmp_path, kind):
    y = HARD[kind].labels.y.copy()
    y[TEST] = -y[TEST] if kind == "values" else 1 - y[TEST]
    runs = [trained(data, tmp_path, "trainer.epochs=5") for data in (HARD[kind], labelled(DATA, y, kind))]
    first, second = ({key: value for key, value in fitted_file(run).items() if key != "data"} for run in runs)
    assert first == second and "calibration" in first
    first, second = (run.predict() for run in runs)
    assert all((first[name] == second[name]).all() for name in first if not name.startswith("label"))


def two_logits(logit):
    return np.stack([np.zeros(len(logit)), logit], axis=1)


def test_calibration_recovers_true_probabilities():
    data, own, _ = graph(num_nodes=30_000)
    true = expit(2 * own - 4.5)
    task = task_for(labelled(data, np.random.default_rng(3).random(len(own)) < true))
    outputs = two_logits(6 * own + 2)
    target = finished_target(task, outputs[task.examples["val"].items])
    assert np.abs(target.decode(outputs)[:, 1] - true).mean() < 0.01


@pytest.mark.parametrize("num_rare", [0, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_handful_of_rare_items_gives_no_certainty_and_reverses_nothing(num_rare, sign):
    y = IS_RARE.copy()
    y[600:800] = False
    y[600 + np.argsort(-OWN[600:800])[:num_rare]] = True
    outputs = two_logits(sign * OWN[600:800])
    target = finished_target(task_for(labelled(DATA, y)), outputs)
    probability = target.decode(outputs)[:, 1]
    assert (np.argsort(probability) == np.argsort(outputs[:, 1])).all() and probability.max() < 0.8
    assert target.decisions(outputs).mean() == pytest.approx(y[:600].mean(), abs=0.005)


def test_small_classes_beside_a_large_one_get_predicted():
    y = np.digitize(OWN, [1.3, 1.8])
    task = task_for(labelled(DATA, y))
    timid = np.stack([np.full(NUM_NODES, 9), OWN, 2 * OWN], axis=1)[600:800]
    assert set(timid.argmax(axis=1)) == {0}
    assert set(finished_target(task, timid).decisions(timid)) == {0, 1, 2}


@pytest.mark.parametrize("y", [COUNTS, COUNTS * (noise(2) + OWN > 0.5), COUNTS * np.sign(DATA.x[:, 2])])
def test_a_heavy_tail_stays_in_range_and_beats_the_median(tmp_path, y):
    run = trained(labelled(DATA, y, "values"), tmp_path, "trainer.epochs=100")
    predicted = run.predict()["prediction"]
    known = y[:600].astype(np.float32)
    assert run.result["metric"] == "mae" and known.min() <= predicted.min() and predicted.max() <= known.max()
    mae = metrics.mean_absolute_error(y[TEST], predicted[TEST])
    assert run.result["runs"][0]["test"]["mae"] == pytest.approx(mae, rel=1e-5)
    assert mae < 0.95 * np.abs(y[TEST] - np.median(known)).mean()


def test_a_few_huge_values_do_not_spoil_the_typical_prediction():
    y = COUNTS * np.where(np.quantile(COUNTS, 0.9) < COUNTS, 20, 1)
    task = task_for(labelled(DATA, y, "values"))
    outputs = task.target.encode(COUNTS[600:800, None])
    predicted = finished_target(task, outputs).decode(outputs)
    assert np.median(np.abs(np.log(predicted[:, 0] / y[600:800]))) < 0.1


@pytest.mark.parametrize("typed", ["metric=rmse", "loss._target_=torch.nn.SmoothL1Loss"])
def test_rmse_and_an_own_loss_keep_the_plain_scale_and_the_limit(typed):
    target = task_for(HARD["values"], typed).target
    y = COUNTS[:600, None]
    assert target.encode(y) == pytest.approx((y - y.mean()) / y.std(), abs=1e-4)
    assert target.decode(np.array([[-50.0]])) == 0


def test_ordinary_values_keep_rmse_and_only_their_natural_limits():
    task = task_for(labelled(DATA, np.c_[OWN, np.abs(OWN), expit(2 * OWN)], "values"))
    low, high = task.target.decode(np.array([[-50.0] * 3, [50.0] * 3]))
    assert task.metric == "rmse" and low[0] < -40 and list(low[1:]) == [0, 0] and high[1] > 20 and high[2] == 1
