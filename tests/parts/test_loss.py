from dataclasses import replace

import kit
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.utils.class_weight import compute_class_weight

from gnnbench.data.dataset import Labels
from gnnbench.errors import UserError
from gnnbench.training import checkpoint
from gnnbench.training.trainer import Trainer

SMALL = "dataset.num_nodes=300"


def labelled(kind, gaps=False):
    rng = np.random.default_rng(0)
    if kind == "classes":
        y = rng.choice(3, 90, p=[0.6, 0.3, 0.1])
    else:
        y = (rng.normal(size=(90, 3)) if kind == "values" else rng.random((90, 3)) < 0.3).astype(np.float32)
    if gaps:
        y[::3, 1] = np.nan
    return replace(kit.random_graph(0, 90, 200), labels=Labels("node", kind, y, ["a", "b", "c"]))


def loss_with_inputs(data, *overrides):
    method = kit.method(*overrides, data=data)
    method.initial_state()
    y = method.adapter.encoded(method.task.examples["train"].y)
    outputs = 2 * torch.randn(len(y), 3)
    return method.adapter.target_loss(outputs, y), outputs, y


def test_balanced_weights_are_scikit_learns_on_the_training_labels():
    loss, outputs, y = loss_with_inputs(labelled("classes"), "loss.class_weights=balanced", "loss.label_smoothing=0.1")
    weight = torch.tensor(compute_class_weight("balanced", classes=np.arange(3), y=y.numpy())).float()
    torch.testing.assert_close(loss, F.cross_entropy(outputs, y, weight, label_smoothing=0.1))


@pytest.mark.parametrize("weights", ["balanced", "[1,2,0.5]"])
def test_yes_or_no_labels_weigh_their_yeses_and_skip_their_gaps(weights):
    overrides = f"loss.class_weights={weights}", "loss.label_smoothing=0.2"
    loss, outputs, y = loss_with_inputs(labelled("labels", gaps=True), *overrides)
    weight = (y == 0).sum(0) / (y == 1).sum(0) if weights == "balanced" else torch.tensor([1, 2, 0.5])
    each = F.binary_cross_entropy_with_logits(outputs, 0.8 * y + 0.1, pos_weight=weight, reduction="none")
    torch.testing.assert_close(loss, each.nanmean())


@pytest.mark.parametrize(
    ("overrides", "oracle"),
    [
        ("loss=mae", torch.nn.L1Loss()),
        ("loss=huber", torch.nn.HuberLoss()),
        ("loss=huber loss.delta=0.3", torch.nn.HuberLoss(delta=0.3)),
        ("loss._target_=own_parts.squared_error", torch.nn.MSELoss()),
        ("+loss._target_=torch.nn.HuberLoss loss.delta=2", torch.nn.HuberLoss(delta=2)),
    ],
)
def test_losses_of_values_are_torchs_on_the_known_labels(overrides, oracle):
    loss, outputs, y = loss_with_inputs(labelled("values", gaps=True), *overrides.split())
    torch.testing.assert_close(loss, oracle(outputs[~y.isnan()], y[~y.isnan()]))


@pytest.mark.parametrize(
    ("kind", "overrides", "message"),
    [
        ("classes", "loss=mae", "for values to regress"),
        ("values", "loss.label_smoothing=0.1", "label_smoothing is for classes"),
        ("values", "loss.class_weights=balanced", "class_weights is for classes"),
        ("classes", "loss.class_weights=[1,2]", "2 numbers, for 3 classes"),
        ("values", "loss.delta=2", "option of loss=huber"),
        ("values", "loss=mae loss._target_=own_parts.squared_error", "not both"),
        ("classes", "+loss.smoothing=0.1", "needs a _target_"),
        ("classes", "loss._target_=own_parts.cross_entropy loss.label_smoothing=0.1", "no option 'label_smoothing'"),
        ("classes", "loss._target_=own_parts.unreduced", "one number"),
        ("classes", "extra_loss.weight=2", "needs extra_loss._target_"),
        ("classes", "extra_loss._target_=own_parts.needs_more", "needs 'hidden'"),
    ],
)
def test_what_does_not_suit_is_refused(kind, overrides, message):
    with pytest.raises(UserError, match=message):
        loss_with_inputs(labelled(kind), *overrides.split())


def test_a_loss_in_a_users_file_trains_as_the_same_built_in_one(train, tmp_path):
    (tmp_path / "mine/loss").mkdir(parents=True)
    (tmp_path / "mine/loss/plain.yaml").write_text("_target_: own_parts.cross_entropy\n")
    job = train("--config-dir", "mine", "loss=plain")
    assert kit.same(kit.weights(job), kit.weights(train()))
    assert job.result()["code"]


def test_a_modules_parameters_are_trained_and_resume_exactly(tmp_path):
    overrides = SMALL, "loss._target_=own_parts.Tempered", "+loss.start=2.0", "trainer.select=last"
    _, whole = kit.fit(*overrides, "trainer.epochs=6")
    _, half = kit.fit(*overrides, "trainer.epochs=3")
    checkpoint.save(half, tmp_path / "checkpoint")
    method = kit.method(*overrides, "trainer.epochs=6")
    resumed = method.initial_state()
    checkpoint.restore(resumed, tmp_path / "checkpoint")
    Trainer(method.config.trainer, method.adapter, resumed).fit(lambda values: None, {})
    assert resumed.objective.loss.scale == whole.objective.loss.scale != 2
    assert kit.same(resumed.best_weights, whole.best_weights)


def test_an_extra_term_is_weighed_and_left_out_of_the_validation_loss():
    still = SMALL, "trainer.epochs=2", "optimizer.lr=1e-30"
    _, plain = kit.fit(*still)
    _, extra = kit.fit(*still, "extra_loss._target_=own_parts.l1", "extra_loss.weight=0.01")
    size = sum(weight.abs().sum().item() for weight in plain.best_weights.values())
    added = np.subtract(extra.curves["loss/train"], plain.curves["loss/train"])
    assert added == pytest.approx([0.01 * size, 0.02 * size], rel=1e-4)
    assert extra.curves["loss/val"] == pytest.approx(plain.curves["loss/val"])


def test_label_propagation_says_that_it_has_no_loss(train):
    job = train("model=label_propagation", "loss.label_smoothing=0.1")
    assert "does not use trainer.epochs=5 loss.label_smoothing=0.1" in (job.path / "log.txt").read_text()
    assert "loss" not in job.stored_config()
