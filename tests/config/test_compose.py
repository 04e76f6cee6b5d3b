import pytest
from kit import COMPOSER, config

from gnnbench.config.compose import Composer
from gnnbench.config.overrides import expand
from gnnbench.config.search import ConfigSearch
from gnnbench.errors import UserError


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("model=gatt", "Did you mean 'gat'"),
        ("dataset=Cora", "Did you mean 'cora'"),
        ("modle=gat", "Did you mean 'model'"),
        ("model.dropuot=0.1", "Did you mean 'model.dropout'"),
        ("model.improved=true", "Did you mean 'model.conv.improved'"),
        ("+lr=0.1", "Did you mean 'optimizer.lr'"),
        ("model.norm=bach", "Did you mean 'batch'"),
        ("model.dropout=abc", "model.dropout=abc .* number"),
        ("model.dropout=1", "less than 1"),
        ("model.num_layers=2.5", "integer"),
        ("runs=0", "runs=0"),
        ("seed=true", "seed=True"),
        ("optimizer.lr=nan", "finite"),
        ("device=gpu", "auto, cpu, cuda"),
        ("dataset=pyg", "dataset._target_ needs a value"),
        ("gat", "key=value"),
    ],
)
def test_mistakes_are_named(override, words):
    with pytest.raises(UserError, match=words):
        config(override)


def test_a_sweep_needs_the_flag():
    assert expand(["runs=2", "seed=range(2)"], COMPOSER.loader) == [["runs=2", "seed=0"], ["runs=2", "seed=1"]]
    with pytest.raises(UserError, match="Add -m"):
        config("model=gcn,gat")


def test_the_command_line_beats_recipes_and_usual_choices():
    assert config("dataset=pubmed", "model=gat").model.output_heads == 8
    assert config("dataset=pubmed", "model=gat", "model.output_heads=2").model.output_heads == 2
    assert config("dataset=photo").names.split == "per_class"
    assert config("dataset=photo", "split=random").split.val == 0.2


def test_values_of_one_job_do_not_reach_the_next():
    assert config("model=gat", "model.dropout=0.1").as_tree()["model"]["conv"]["dropout"] == 0.1
    assert config("model=gat").as_tree()["model"]["conv"]["dropout"] == 0.6


def test_the_tutorial_is_the_classroom_demo():
    demo = config("experiment=tutorial", "model=gat").as_tree()
    assert (demo["model"]["conv"]["heads"], demo["model"]["conv"]["dropout"], demo["optimizer"]["lr"]) == (1, 0, 0.01)


def test_a_misspelt_section_in_a_file_is_not_ignored(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\ntraner: {epochs: 3}")
    with pytest.raises(UserError, match="Did you mean 'trainer'"):
        Composer(ConfigSearch((tmp_path,))).compose(["experiment=mine"])


def test_paths_need_no_quotes():
    assert config("output_dir=résultats (1)/l'été").output_dir == "résultats (1)/l'été"


def test_a_users_config_beats_a_built_in_of_the_same_name(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/gat.yaml").write_text("defaults: [gcn, _self_]\nhidden_channels: 7")
    assert Composer(ConfigSearch((tmp_path,))).compose(["model=gat"]).model.hidden_channels == 7
