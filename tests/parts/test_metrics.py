import sys

import kit
import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gnnbench.config.compose import Composer
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError
from gnnbench.jobs.own_metric import own_metric
from gnnbench.runs.folder import find_jobs
from gnnbench.tasks.settings import BUILT_IN_METRICS, MetricSettings
from gnnbench.tasks.targets import Classes, Flags, Links, Values
from gnnbench.tuning.pruning import pruning_thresholds

RNG = np.random.default_rng(0)
LOGITS = RNG.normal(size=(80, 3)).astype(np.float32)
CLASSES = (LOGITS + RNG.normal(size=(80, 3))).argmax(axis=1)
FLAGS = np.where(RNG.random((80, 3)) < 0.2, np.nan, LOGITS + RNG.normal(size=(80, 3)) > 0).astype(np.float32)
KNOWN = ~np.isnan(FLAGS)
MISTAKES = "metric=own_parts.mistakes", "+own_metric.mistakes.lower_is_better=true"


def over_columns(function, predicted):
    return np.mean([function(FLAGS[KNOWN[:, k], k], predicted[KNOWN[:, k], k]) for k in range(3)])


def own(target, **options):
    return own_metric("mine", MetricSettings.model_validate({"_target_": target, **options})).score


def test_scores_of_classes_are_scikit_learns():
    predicted = LOGITS.argmax(axis=1)
    assert [Classes(3).score(name, LOGITS, CLASSES) for name in ("f1_micro", "mcc", "log_loss")] == pytest.approx(
        [
            metrics.f1_score(CLASSES, predicted, average="micro"),
            metrics.matthews_corrcoef(CLASSES, predicted),
            metrics.log_loss(CLASSES, softmax(LOGITS.astype(float), axis=1)),
        ]
    )
    assert Classes(3).score("mcc", np.zeros_like(LOGITS), CLASSES) == 0


def test_scores_of_yes_or_no_labels_are_scikit_learns():
    assert [Flags(3).score(name, LOGITS, FLAGS) for name in ("f1_micro", "mcc", "log_loss")] == pytest.approx(
        [
            metrics.f1_score(FLAGS[KNOWN], LOGITS[KNOWN] > 0),
            over_columns(metrics.matthews_corrcoef, LOGITS > 0),
            over_columns(metrics.log_loss, expit(LOGITS.astype(float))),
        ]
    )


def test_the_settings_know_every_built_in_name():
    names = {name for target in (Classes(2), Flags(1), Links(1), Values(1, [0], [1])) for name in target.metrics}
    assert {name for name in names if "@" not in name} <= set(BUILT_IN_METRICS)


def test_a_users_metric_gets_what_its_parameters_name():
    balanced = metrics.balanced_accuracy_score
    name = "sklearn.metrics.balanced_accuracy_score"
    assert own(name)(Classes(3), LOGITS, CLASSES) == balanced(CLASSES, LOGITS.argmax(axis=1))
    assert own(name)(Flags(3), LOGITS, FLAGS) == pytest.approx(over_columns(balanced, LOGITS > 0))
    two = Classes(2), LOGITS[:, :2], CLASSES % 2
    assert own("sklearn.metrics.roc_auc_score")(*two) == pytest.approx(two[0].score("roc_auc", *two[1:]))
    confidence = softmax(LOGITS, axis=1)[np.arange(80), CLASSES].mean()
    assert own("own_parts.Confidence")(Classes(3), LOGITS, CLASSES) == pytest.approx(confidence)
    values = Values(3, [1, 2, 3], [4, 5, 6])
    error = own("sklearn.metrics.mean_absolute_error")(values, LOGITS, FLAGS)
    assert error == pytest.approx(values.score("mae", LOGITS, FLAGS))


@pytest.mark.parametrize(("overrides", "name"), [(["metric=log_loss"], "log_loss"), (MISTAKES, "mistakes")])
def test_a_metric_that_should_be_low_selects_prunes_and_ranks(train, cli, monkeypatch, overrides, name):
    jobs = train("-m", *overrides, "optimizer.lr=1e-5,0.05", "trainer.epochs=9", "workers=1")
    curve = jobs[1].run(0).curves()[f"{name}/val"]
    assert jobs[1].result()["runs"][0]["val"][name] == min(curve) < curve[0]
    monkeypatch.setitem(sys.modules, "own_parts", None)  # so that it cannot be imported
    assert pruning_thresholds([jobs[1]] * 5)[0][6] == min(curve[:6])
    code, output = cli("report", jobs[0].path.parent)
    assert code == 0 and "lowest first" in output and "%)" not in output
    assert output.index("0.05") < output.index("1e-05")


def test_a_study_takes_the_trial_with_the_fewest_mistakes(cli, tmp_path):
    study = "tune=optuna", "tune.trials=3", "tune.final_runs=1", "trainer.epochs=4", "workers=1", "loss=auto"
    code, output = cli("dataset=synthetic", "dataset.num_nodes=300", *study, *MISTAKES)
    assert code == 0, output
    trials = [job for job in find_jobs(tmp_path) if job.path.name != "winner"]
    fewest = min(job.result()["runs"][0]["val"]["mistakes"] for job in trials)
    assert f"validation score of {fewest:.4f}" in output
    assert Composer(ConfigSearch((trials[0].path.parent,))).compose(["experiment=best"]).own_metric


def test_mcc_is_no_percentage(train, cli):
    assert "%)" not in cli("report", train("metric=mcc").path)[1]


def test_further_values_reach_the_curves_and_tensorboard(train):
    job = train("log_metrics=[mcc,sklearn.metrics.matthews_corrcoef]", "log_values._target_=own_parts.watch")
    curves = job.run(0).curves()
    assert curves["mcc/test"] == pytest.approx(curves["matthews_corrcoef/test"])
    assert curves["val_loss"] == pytest.approx(curves["loss/val"])
    np.testing.assert_equal(curves["even"], [np.nan, 2, np.nan, 4, np.nan])
    events = EventAccumulator(str(job.run(0).path)).Reload()
    assert [event.value for event in events.Scalars("size")] == curves["size"]
    assert "matthews_corrcoef" in job.result()["runs"][0]["test"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("metric=own_parts.mistakes", r"\+own_metric.mistakes.lower_is_better=true"),
        ("+own_metric.mcc._target_=own_parts.mistakes", "name of a built-in"),
        ("log_metrics=[rmse]", "does not suit"),
        ("log_metrics=[own_parts.Confidence] +own_metric.Confidence.input=classes", "own_metric.Confidence.input"),
    ],
)
def test_a_metric_that_cannot_be_used_is_refused(overrides, message):
    with pytest.raises(UserError, match=message):
        kit.fit("dataset.num_nodes=300", "trainer.epochs=1", *overrides.split())
