from dataclasses import replace

import numpy as np
import pytest
import torch
from kit import at_best, config, fit, method, same

from gnnbench.data.dataset import Labels
from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.methods import devices
from gnnbench.training import preflight

SMALL = ("dataset.num_nodes=400", "dataset.num_features=80")


@pytest.mark.parametrize("kind", ["labels", "values"])
def test_other_targets_are_learnt_despite_gaps(kind):
    data = build.dataset(config(*SMALL))
    y = np.stack([data.labels.y < 2, data.labels.y % 2], axis=1).astype(np.float32) * (1 if kind == "labels" else 1000)
    y[::7], y[::3, 0] = np.nan, np.nan
    labelled = replace(data, labels=Labels("node", kind, y, ["a", "b"]))
    task, state = fit(*SMALL, "trainer.epochs=60", "normalize_features=false", data=labelled)
    assert not (task.eval_items % 7 == 0).any()
    assert at_best(state, "roc_auc/test") > 0.85 if kind == "labels" else 100 < at_best(state, "rmse/test") < 420


@pytest.mark.parametrize("model", ["sage", "gcn", "gat"])
def test_unlimited_fanout_equals_full_batch_training(model):
    options = (*SMALL, f"model={model}", "model.dropout=0", "trainer.epochs=8")
    full, sampled = fit(*options)[1], fit(*options, "loader=neighbor", "loader.fanout=[-1]")[1]
    for curve in ("loss/train", "loss/val"):
        assert sampled.curves[curve] == pytest.approx(full.curves[curve], rel=1e-4)


def test_sampling_is_seeded_and_learns():
    options = (
        *SMALL,
        "model=sage",
        "loader=neighbor",
        "loader.fanout=[6,4]",
        "loader.batch_size=32",
        "trainer.epochs=20",
    )
    a, b = fit(*options, "normalize_features=false")[1], fit(*options, "normalize_features=false")[1]
    assert same(a.best_weights, b.best_weights) and at_best(a, "accuracy/test") > 0.8


@pytest.mark.parametrize(
    "options", ["", "loader=neighbor model=sage", "model=mpnn transforms=[pagerank,standardize,virtual_node]"]
)
def test_an_inductive_split_hides_held_out_nodes_altogether(options):
    options = (*SMALL, *options.split(), "split.inductive=true", "trainer.select=last", "trainer.epochs=3")
    task, state = fit(*options)
    data, held_out = build.dataset(config(*SMALL)), ~np.isin(np.arange(400), task.examples["train"].items)
    changed = replace(data.with_edges(~held_out[data.edge_index].any(axis=0)), x=data.x.copy())
    changed.x.data[held_out.repeat(np.diff(data.x.indptr))] = 9
    other = fit(*options, data=changed)[1]
    assert same(state.best_weights, other.best_weights) and state.curves["loss/val"] != other.curves["loss/val"]


@pytest.mark.parametrize(
    "options",
    ["model=appnp", "model=cheb", "model=mpnn", "model=gcn fast=false", "model=grand task.consistency.weight=0"],
)
def test_models_that_look_farther_cannot_be_sampled(cli, options):
    code, output = cli("dataset=synthetic", "loader=neighbor", *options.split())
    assert code == 1 and "looks farther" in output


def test_a_pyg_conv_that_looks_one_hop_can(train):
    options = ("model=stack", "model.conv._target_=torch_geometric.nn.TransformerConv", "loader=neighbor")
    assert train(*options).result()["runs"][0]["epochs"] == 5


def test_a_batch_too_large_for_memory_is_refused_before_training(monkeypatch):
    made = method("model=gat", "fast=false")
    encoder = made.build_network().encoder
    actual = preflight._bytes_kept(encoder, made.adapter.graph)
    assert preflight.training_bytes(encoder, made.adapter) == pytest.approx(actual, rel=0.15)
    monkeypatch.setattr(preflight, "free_memory", lambda: actual // 2)
    with pytest.raises(UserError, match="loader=neighbor"):
        preflight.check_fits(encoder, made.adapter)


def test_everything_is_placed_on_the_device(monkeypatch):
    """The meta device stands in for a GPU: mixing it with the CPU fails just the same."""
    monkeypatch.setattr(devices, "device", lambda name: torch.device("meta"))
    for options in ("model=gcn", "model=sage", "model=cheb", "model=gin", "model=mpnn", "model=gae", "model=nn4g"):
        made = method(*SMALL, options)
        loss = made.adapter.loss(made.build_network(), next(made.adapter.train_steps(0)))
        loss.backward()
        assert loss.is_meta


def test_hidden_nodes_are_no_outliers_after_scaling():
    data = build.dataset(config("dataset.num_nodes=100"))
    years = 2016 + np.random.default_rng(0).normal(size=(100, 1)).astype(np.float32)
    task, _ = fit("split.inductive=true", "trainer.epochs=1", data=replace(data, x=years, unscaled=np.ones(1, bool)))
    assert abs(task.train_data.x).max() < 5
