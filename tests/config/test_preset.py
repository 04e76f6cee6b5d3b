"""The settings of a named network on the user's own data."""

import pytest
from kit import COMPOSER

from gnnbench.config.compose import Composer
from gnnbench.config.search import ConfigSearch


def on_files(overrides, composer=COMPOSER):
    return composer.compose(["dataset=files", "dataset.edges=edges.csv", *overrides.split()])


def summary(config):
    tree = config.as_tree()
    return tree["model"]["hidden_channels"], tree["optimizer"]["weight_decay"], *length(config)


def length(config):
    return config.trainer.epochs, config.trainer.patience


@pytest.mark.parametrize("model", ["gcn", "sage", "gat", "gatv2", "mlp", "cheb", "stack model.conv._target_=mine.Conv"])
def test_a_plain_stack_is_wide_and_trains_until_it_stops_improving(model):
    assert summary(on_files(f"model={model}")) == (64, 5e-5, 2000, 100)
    assert summary(on_files(f"model={model} task=link")) == (64, 0, 2000, 100)


@pytest.mark.parametrize("task", ["edge", "graph"])
def test_any_conv_gets_the_settings_of_gcn(task):
    any_conv = on_files(f"model=stack model.conv._target_=mine.Conv task={task}")
    assert summary(any_conv) == summary(on_files(f"model=gcn task={task}"))


@pytest.mark.parametrize("model", ["gcnii", "grand", "sgc", "appnp", "gin", "gps", "pna", "mpnn", "vgae"])
def test_other_models_keep_all_but_their_length(model):
    ours = on_files(f"model={model}")
    published = on_files(f"model={model} preset=published")
    assert (ours.model, ours.optimizer) == (published.model, published.optimizer)
    assert ours.trainer.epochs == 2000 and ours.trainer.patience >= 100


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("trainer.epochs=700", (700, None)),
        ("trainer.epochs=2000", (2000, None)),
        ("trainer.epochs=700 trainer.patience=5", (700, 5)),
        ("trainer.patience=5", (2000, 5)),
        ("trainer.select=last", (300, None)),
        ("scheduler=plateau", (2000, 100)),
        ("task=graph", (1000, 50)),
    ],
)
def test_the_length_of_training(overrides, expected):
    assert length(on_files(f"model=gcn {overrides}")) == expected


@pytest.mark.parametrize(("overrides", "epochs"), [("", 300), ("trainer.epochs=40", 40)])
def test_a_cosine_schedule_runs_to_its_end(overrides, epochs):
    config = on_files(f"model=gat scheduler=cosine {overrides}")
    assert (*length(config), config.as_tree()["scheduler"]["T_max"]) == (epochs, None, epochs)


def test_a_model_file_of_ones_own_wins(tmp_path):
    files = {
        "narrow": "defaults: [stack, _self_]\nconv: {_target_: mine.Conv}\nhidden_channels: 16",
        "brief": "# @package _global_\ndefaults: [gat, _self_]\ntrainer: {epochs: 30}\noptimizer: {weight_decay: 0.1}",
        "whole": "_target_: torch_geometric.nn.GraphSAGE\nhidden_channels: 8\nnum_layers: 2",
    }
    (tmp_path / "model").mkdir()
    for name, text in files.items():
        (tmp_path / f"model/{name}.yaml").write_text(text)
    composer = Composer(ConfigSearch((tmp_path,)))
    assert summary(on_files("model=narrow", composer)) == (16, 5e-5, 2000, 100)
    assert summary(on_files("model=brief", composer)) == (64, 0.1, 30, None)
    assert summary(on_files("model=whole", composer)) == (8, 5e-4, 2000, 100)


def test_the_preset_can_be_chosen():
    cora = COMPOSER.compose([])
    assert summary(cora) == (16, 5e-4, 200, None)
    assert not cora.own_keys
    assert summary(on_files("model=gcn preset=published")) == summary(cora)
    assert summary(on_files("experiment=gcn")) == summary(cora)
    assert summary(COMPOSER.compose(["preset=own_data"])) == summary(on_files("model=gcn"))
