import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from gnnbench.networks.losses import built_in_loss
from gnnbench.networks.settings import LossSettings
from gnnbench.tasks.targets import Classes, Flags, Values

seeds = st.integers(0, 999)


def loss_for(target):
    return built_in_loss(LossSettings(), target, np.zeros(0), torch.device("cpu"))


@given(seeds, st.integers(2, 5))
def test_class_metrics_equal_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    y, target = rng.permutation(60) % classes, Classes(classes)
    out = rng.integers(3, size=(60, 2)).astype(float) if classes == 2 else rng.normal(size=(60, classes))  # ties
    score = out[:, 1] - out[:, 0] if classes == 2 else target.decode(out)
    assert target.score("accuracy", out, y) == pytest.approx(oracle.accuracy_score(y, out.argmax(1)))
    assert target.score("f1_macro", out, y) == pytest.approx(oracle.f1_score(y, out.argmax(1), average="macro"))
    assert target.score("roc_auc", out, y) == pytest.approx(oracle.roc_auc_score(y, score, multi_class="ovr"))
    if classes == 2:
        assert target.score("average_precision", out, y) == pytest.approx(oracle.average_precision_score(y, score))


@given(seeds)
def test_label_and_value_metrics_equal_scikit_learns_on_what_is_known(seed):
    rng = np.random.default_rng(seed)
    out, values = rng.normal(size=(2, 80, 3)).round(1)
    values[rng.random(values.shape) < 0.2] = np.nan
    flags = np.where(np.isnan(values), np.nan, values > 0)
    scaled = Values(3, [1, 2, 3], [2, 2, 5])
    for target, metric, function, y, predicted in [
        (Flags(3), "roc_auc", oracle.roc_auc_score, flags, out),
        (Flags(3), "average_precision", oracle.average_precision_score, flags, out),
        (Flags(3), "f1_macro", oracle.f1_score, flags, out > 0),
        (Flags(3), "accuracy", oracle.accuracy_score, flags, out > 0),
        (scaled, "rmse", oracle.root_mean_squared_error, values, out * [2, 2, 5] + [1, 2, 3]),
        (scaled, "mae", oracle.mean_absolute_error, values, out * [2, 2, 5] + [1, 2, 3]),
        (scaled, "r2", oracle.r2_score, values, out * [2, 2, 5] + [1, 2, 3]),
    ]:
        expected = [function(y[known, k], predicted[known, k]) for k, known in enumerate(~np.isnan(y.T))]
        assert target.score(metric, out, y) == pytest.approx(np.mean(expected))


def test_a_perfect_prediction_has_no_loss_and_gaps_have_no_gradient():
    target, y = Values(1, [10], [2]), np.array([[8], [np.nan], [14]], np.float32)
    out = torch.tensor([[-1.0], [99.0], [2.0]], requires_grad=True)
    loss = loss_for(target)(out, torch.from_numpy(target.encode(y)))
    loss.backward()
    assert loss == 0 and not out.grad.any()
    assert target.score("rmse", out.detach().numpy(), y) == 0
