"""Every way of starting a job on the user's own data plans the same model."""

import json
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data

import gnnbench
from gnnbench import api
from gnnbench.cli import hydra_app, sweeper
from gnnbench.config.compose import Composer
from gnnbench.config.search import ConfigSearch
from gnnbench.runs.folder import find_jobs

FILES = "dataset=files", "dataset.edges=edges.csv", "dataset.nodes=nodes.csv", "dataset.target=side"
STUDY = "tune=optuna", "tune.trials=1", "tune.final_runs=1", "tune.default_space=false", "workers=1"


@pytest.fixture(autouse=True)
def ring(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"n{i},n{(i + 1) % 40}\n" for i in range(40)))
    (tmp_path / "nodes.csv").write_text("id,side\n" + "".join(f"n{i},{'ab'[i // 20]}\n" for i in range(40)))


@pytest.fixture
def planned(cli, monkeypatch):
    """Run a command without training, and give the model of each job that it has planned."""
    monkeypatch.setattr(hydra_app, "start_jobs", lambda *arguments, **options: None)
    monkeypatch.setattr(hydra_app, "_validation_score", lambda job: None)
    monkeypatch.setattr(sweeper, "start_jobs", lambda *arguments: None)

    def run(*arguments):
        code, output = cli(*FILES, *arguments)
        assert code == 0, output
        return [job.stored_config()["names"]["model"] for job in find_jobs(Path("outputs"))]

    return run


@pytest.mark.parametrize(
    ("arguments", "models"),
    [
        ("", ["auto"]),
        ("-m seed=0,1", ["auto", "auto"]),
        ("-m model.effort=1,2", ["auto", "auto"]),
        ("-m task=node,link", ["auto", "auto"]),
        ("-m task=node,link hydra.sweep.subdir=${hydra.job.num}", ["auto", "auto"]),
        ("-m task=node,edge optimizer.lr=0.1", ["gcn", "sage"]),
        ("-m seed=0,1 hydra/sweeper=basic", ["auto", "auto"]),
    ],
)
def test_commands(arguments, models, planned):
    assert planned(*arguments.split()) == models


def test_a_sweep_in_a_file(planned):
    Path("mine/experiment").mkdir(parents=True)
    grid = "hydra: {mode: MULTIRUN, sweeper: {params: {task: 'node,link'}}}"
    Path("mine/experiment/grid.yaml").write_text(f"# @package _global_\n{grid}")
    assert planned("--config-dir", "mine", "experiment=grid") == ["auto", "auto"]


def test_another_sweeper_over_groups_needs_the_models_name(cli):
    code, output = cli("-m", *FILES, "task=node,link", "hydra/sweeper=basic")
    assert code != 0 and "name the model" in output


def test_python(tmp_path, monkeypatch):
    monkeypatch.setattr(api, "finish", lambda *arguments: {})
    node = torch.arange(20)
    data = Data(torch.ones(20, 1), torch.stack([node, node.roll(1)]), y=node % 2)
    gnnbench.train(data, f"hydra.run.dir={tmp_path}/job")
    (job,) = find_jobs(tmp_path)
    assert job.stored_config()["names"]["model"] == "auto"


def test_the_log_says_why_a_network_is_trained(cli):
    code, output = cli(*FILES, "trainer.epochs=3")
    (job,) = find_jobs(Path("outputs"))
    assert code == 0 and job.result()["runs"][0]["epochs"] == 3
    for text in (output, (job.path / "log.txt").read_text()):
        assert text.count("Training model=gcn because of trainer.epochs.") == 1


def test_a_network_stops_when_it_stops_improving(cli):
    assert cli(*FILES, "model=gcn")[0] == 0
    (job,) = find_jobs(Path("outputs"))
    (run,) = job.result()["runs"]
    assert run["epochs"] == run["best_epoch"] + 100


def test_a_search_over_models_that_has_auto_is_refused_at_once(cli):
    code, output = cli(*FILES, "tune=optuna", "model=gcn,auto")
    assert code != 0 and "nothing for tune=optuna to search" in output
    assert not list(find_jobs(Path()))


def test_the_winner_of_a_search_is_the_network_of_its_trials(cli):
    code, output = cli(*FILES, *STUDY, "split.val=0.2,0.3", "hydra.sweep.dir=study")
    assert code == 0, output
    assert {job.result()["model"] for job in find_jobs(Path("study"))} == {"gcn"}


def test_a_study_of_format_1_goes_on_with_its_settings(cli):
    arguments = [*FILES, *STUDY, "optimizer.lr=0.1,0.01"]
    Path("study").mkdir()
    Path("study/study.json").write_text(json.dumps({"arguments": arguments, "config_dirs": [], "cwd": str(Path.cwd())}))
    code, output = cli("resume", "study", "workers=1")
    assert code == 0, output
    configs = [job.stored_config() for job in find_jobs(Path("study"))]
    configs.append(Composer(ConfigSearch((Path("study"),))).compose(["experiment=best"]).as_tree())
    assert [(config["model"]["hidden_channels"], config["trainer"]["epochs"]) for config in configs] == [(16, 200)] * 3
