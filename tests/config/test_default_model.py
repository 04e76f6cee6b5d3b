"""Which model a job gets when it names none."""

import logging
from pathlib import Path

import pytest
import yaml
from kit import COMPOSER, dataset

from gnnbench.config.compose import DEFAULT_CHOICES, Composer
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError
from gnnbench.jobs.unread import log_unread_settings

FILES = "dataset=files", "dataset.edges=edges.csv"
GLOBAL = "# @package _global_\n"
MINE = "dataset: {_target_: mine.ring}\n"


def composer_with(folder: Path, config_name="config", **texts):
    """`dataset__mine="..."` is the file dataset/mine.yaml."""
    for name, text in texts.items():
        path = folder / f"{name.replace('__', '/')}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return Composer(ConfigSearch((folder,), config_name=config_name))


def logged(config, caplog):
    caplog.clear()
    with caplog.at_level(logging.INFO, "gnnbench"):
        log_unread_settings(config, dataset([(0, 1)], [[0], [1]]))
    return caplog.messages


@pytest.mark.parametrize(
    ("overrides", "model"),
    [
        ("", "auto"),
        ("task=edge", "auto"),
        ("task=graph", "auto"),
        ("task=forecast task.horizon=6", "auto"),
        ("split=kfold runs=2 metric=mcc threads=1 device=cpu transforms=[degree] experiment=none", "auto"),
        ("task=link", "auto"),
        ("model=gat", "gat"),
        ("model=gae", "gae"),
        ("experiment=sage", "sage"),
    ],
)
def test_the_model_on_ones_own_files(overrides, model, caplog):
    config = COMPOSER.compose([*FILES, *overrides.split()])
    assert config.names.model == model
    assert logged(config, caplog) == []


@pytest.mark.parametrize("overrides", ["dataset=memory", "dataset=pyg dataset._target_=mine.ring"])
def test_other_readers_of_own_data(overrides):
    config = COMPOSER.compose(overrides.split())
    assert (config.names.model, config.own_data) == ("auto", True)


@pytest.mark.parametrize(
    ("overrides", "model"),
    [("", "gcn"), ("dataset=mutag", "gcn"), ("dataset=synthetic_edges", "sage"), ("dataset=synthetic_series", "stgnn")],
)
def test_built_in_data_keeps_its_model(overrides, model):
    config = COMPOSER.compose(overrides.split())
    assert (config.names.model, config.own_data) == (model, False)


@pytest.mark.parametrize(
    ("overrides", "model", "reason"),
    [
        ("model.hidden_channels=32", "gcn", "model.hidden_channels"),
        ("task=edge optimizer.lr=0.1 trainer.epochs=3", "sage", "optimizer.lr, trainer.epochs"),
        ("task=forecast loss=mae", "stgnn", "loss"),
        ("task=graph task.pool=max", "gcn", "task.pool"),
        ("task={channels:8}", "gcn", "task.channels"),
        ("task.consistency.weight=1", "gcn", "task.consistency.weight"),
        ("loader=neighbor", "gcn", "loader"),
        ("tune=optuna", "gcn", "tune"),
        ("preset=published", "gcn", "preset"),
    ],
)
def test_a_networks_setting_gives_the_usual_network_and_a_note(overrides, model, reason, caplog):
    config = COMPOSER.compose([*FILES, *overrides.split()])
    named = COMPOSER.compose([*FILES, *overrides.split(), f"model={model}"])
    assert (config.names, config.model, config.trainer) == (named.names, named.model, named.trainer)
    (note,) = logged(config, caplog)
    assert note.startswith(f"Training model={model} because of {reason}.") and "model=auto" in note


def test_effort_alone_chooses_auto():
    assert COMPOSER.compose([*FILES, "model.effort=2"]).model.effort == 2


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("", "auto"),
        ("defaults: [_self_, {override /task: graph}]\nseed: 3", "auto"),
        ("model: {effort: 3}", "auto"),
        ("defaults: [_self_, {override /task: link}]", "auto"),
        ("defaults: [_self_, {override /model: gcn}]", "gcn"),
        ("defaults: [_self_, {override /model: gat}]", "gat"),
        ("defaults: [_self_, {override /loader: neighbor}]", "gcn"),
        ("trainer: {epochs: 200}", "gcn"),  # which is the default, and given all the same
        ("defaults: [/shared/wide, _self_]", "gcn"),
    ],
)
def test_a_data_set_file_of_ones_own(text, model, tmp_path):
    wide = GLOBAL + "model: {hidden_channels: 256}"
    composer = composer_with(tmp_path, dataset__mine=GLOBAL + MINE + text, shared__wide=wide)
    assert composer.compose(["dataset=mine"]).names.model == model


def test_a_data_sets_options_are_not_taken_for_a_networks(tmp_path):
    composer = composer_with(tmp_path, dataset__mine="_target_: mine.ring\nloss: 0.1\nmodel: ring")
    assert composer.compose(["dataset=mine"]).names.model == "auto"


@pytest.mark.parametrize(("text", "model"), [("seed: 1", "auto"), ("optimizer: {lr: 0.1}", "gcn")])
def test_an_experiment_or_a_primary_config_of_ones_own(text, model, tmp_path):
    files = {
        "dataset__mine": GLOBAL + MINE,
        "experiment__trial": GLOBAL + "defaults: [{override /dataset: mine}]\n" + text,
        "main": "defaults: [config, _self_, {override dataset: mine}]\n" + text,
    }
    assert composer_with(tmp_path, **files).compose(["experiment=trial"]).names.model == model
    assert composer_with(tmp_path, "main").compose([]).names.model == model


def test_auto_is_not_tuned():
    with pytest.raises(UserError, match="model=auto has nothing for tune=optuna to search"):
        COMPOSER.compose([*FILES, "model=auto", "tune=optuna"])


def test_auto_names_the_settings_that_only_a_network_reads(caplog):
    typed = ["optimizer.lr=0.1", "threads=1", "device=cpu", "task=graph", "task.pool=max", "task.channels=8"]
    assert logged(COMPOSER.compose([*FILES, "model=auto", *typed]), caplog) == [
        "model=auto sets up its own networks, so it does not use optimizer.lr=0.1 task.pool=max task.channels=8."
    ]


def test_what_is_assumed_without_composing_agrees_with_conf():
    assert DEFAULT_CHOICES.items() <= dict(COMPOSER.load([]).hydra.runtime.choices).items()


def printed(cli, *arguments):
    code, output = cli(*arguments, "--cfg", "job")
    assert code == 0, output
    return list(yaml.safe_load_all(output))


def test_cfg_job_shows_the_default(cli):
    assert printed(cli, *FILES)[0]["model"]["effort"] == 1
    assert printed(cli, *FILES, "model.effort=2")[0]["model"]["effort"] == 2
    assert printed(cli, *FILES, "model.hidden_channels=8")[0]["model"]["hidden_channels"] == 8
    jobs = printed(cli, "-m", "dataset=memory,synthetic")
    assert [job["names"]["model"] for job in jobs] == ["auto", "gcn"]
