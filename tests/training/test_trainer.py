from dataclasses import replace

import numpy as np
import pytest
import torch
from kit import DEVICES, at_best, config, fit, fitted, same

from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.networks.consistency import disagreement
from gnnbench.tasks.settings import ConsistencySettings

SMALL = ("dataset.num_nodes=400", "trainer.epochs=30")


@pytest.mark.parametrize("device", DEVICES)
def test_the_edges_help_on_the_generated_graph(device):
    options = ("dataset.num_nodes=1000", "trainer.epochs=60", f"device={device}")
    mlp, *others = (
        at_best(fit(f"model={model}", *options)[1], "accuracy/val") for model in ("mlp", "gcn", "sage", "gat")
    )
    assert min(others) > mlp + 0.15


def test_test_labels_change_no_weight_and_no_epoch():
    data = build.dataset(config(*SMALL))
    given = (np.arange(400) // 5 % 3)[None].astype(np.int8)
    shuffled = data.labels.y.copy()
    shuffled[given[0] == 2] = np.random.default_rng(0).permutation(shuffled[given[0] == 2])
    a, b = (
        fit(*SMALL, "trainer.patience=5", data=replace(data, labels=replace(data.labels, y=y, splits=given)))[1]
        for y in (data.labels.y, shuffled)
    )
    assert same(a.best_weights, b.best_weights) and (a.epoch, a.best_epoch) == (b.epoch, b.best_epoch)
    assert a.curves["accuracy/test"] != b.curves["accuracy/test"]


def test_it_stops_early_with_the_best_weights():
    made, state = fitted(*SMALL, "trainer.epochs=500", "trainer.patience=7", "optimizer.lr=0.1")
    scores = made.task.scores(made.predict(made.task.eval_items), ["accuracy"])
    assert state.epoch == state.best_epoch + 7 < 500
    assert scores["val"]["accuracy"] == max(state.curves["accuracy/val"])


def test_other_ways_to_select_the_epoch():
    state = fit(*SMALL, "optimizer.lr=0.5", "trainer.select=loss")[1]
    assert at_best(state, "loss/val") == min(state.curves["loss/val"])
    state = fit(*SMALL, "optimizer.lr=0.5", "metric=f1_macro")[1]
    assert at_best(state, "f1_macro/val") == max(state.curves["f1_macro/val"])
    assert fit(*SMALL, "optimizer.lr=0.5", "trainer.select=last")[1].best_epoch == 30


def test_a_diverged_run_fails():
    with pytest.raises(UserError, match="diverged"):
        fit(*SMALL, "optimizer=sgd", "optimizer.lr=1e30")


def test_clipping_bounds_a_step():
    options = (*SMALL, "trainer.epochs=1", "optimizer=sgd", "optimizer.weight_decay=0", "trainer.clip_norm=1e-3")
    a, b = (fit(*options, f"optimizer.lr={lr}")[1].best_weights for lr in (1, 2))
    assert torch.cat([(a[name] - b[name]).flatten() for name in a]).norm() == pytest.approx(1e-3, rel=0.01)


def test_schedulers_step_once_an_epoch():
    state = fit(*SMALL, "trainer.epochs=5", "scheduler=step", "scheduler.step_size=2")[1]
    assert state.curves["lr"] == [0.01, 0.01, 0.005, 0.005, 0.0025]


def test_gcn_decays_its_first_layer_only():
    state = fit(*SMALL, "trainer.epochs=1")[1]
    assert [(group["weight_decay"], group["params"][1].shape) for group in state.optimizer.param_groups] == [
        (5e-4, (16, 500)),
        (0, (5, 16)),
    ]


def test_consistency_training_makes_the_draws_agree():
    def spread(weight):
        made, state = fitted(*SMALL, "trainer.select=last", "optimizer.lr=0.05", f"task.consistency.weight={weight}")
        all_nodes = made.adapter.all_nodes(made.adapter.graph)
        draws = torch.stack([state.network.train().encoder(all_nodes) for _ in range(8)])
        return draws.softmax(dim=2).var(dim=0).mean()

    assert spread(5) < 0.7 * spread(0)


def test_the_consistency_loss_by_hand():
    # The mean is [.6, .4], which a temperature of 1/2 sharpens to [9/13, 4/13].
    logits = torch.tensor([[[0.8, 0.2]], [[0.4, 0.6]]]).log()
    assert disagreement(logits, ConsistencySettings()) == pytest.approx((0.8 - 9 / 13) ** 2 + (0.4 - 9 / 13) ** 2)
