"""Hydra's own keys, flags and plugins work as its docs say."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from kit import same, weights

import gnnbench
from gnnbench.runs.folder import JobFolder, find_jobs

SMALL = "dataset=synthetic", "dataset.num_nodes=100", "trainer.epochs=2"
SWEEP = """# @package _global_
defaults:
  - override /dataset: synthetic
trainer: {epochs: 2}
hydra:
  mode: MULTIRUN
  sweep: {dir: grid}
  sweeper:
    params:
      model: gcn,sage
      optimizer.lr: 0.1,0.01
"""
CALLBACK = """
import os
from hydra.experimental.callback import Callback

class Diary(Callback):
    def on_job_end(self, config, job_return, **kwargs):
        with open("diary.txt", "w") as file:
            print(config.seed, os.environ.get("MOOD"), job_return.return_value, file=file)
"""


def own(name, text):
    path = Path("conf", f"{name}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return "--config-dir", "conf"


def own_model(name, line):
    code = "import torch\nclass Model(torch.nn.Linear):\n    def __init__(self, in_channels, out_channels):\n"
    code += f"        {line}\n        super().__init__(in_channels, out_channels)\n"
    Path(f"{name}.py").write_text(code)
    return *own(f"model/{name}", f"_target_: {name}.Model"), f"model={name}"


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("weights.safetensors")}


@pytest.mark.parametrize(("typed", "rates"), [([], (0.01, 0.1)), (["-m", "optimizer.lr=0.3,0.01"], (0.01, 0.3))])
def test_a_sweep_may_be_written_in_a_file(cli, typed, rates):
    assert cli(*own("experiment/sweep", SWEEP), "experiment=sweep", *typed)[0] == 0
    settings = [job.result()["settings"] for job in find_jobs(Path("grid"))]
    assert sorted((s["model"], s["optimizer.lr"]) for s in settings) == [
        (model, lr) for model in ("gcn", "sage") for lr in rates
    ]


def test_keys_can_be_added_and_deleted_in_a_folder_of_ones_choice(cli):
    assert cli(*SMALL, "hydra.run.dir=here/${model.hidden_channels}", "+note=tuesday", "~scheduler")[0] == 0
    job = JobFolder(Path("here/16"))
    assert job.finished and job.stored_config()["note"] == "tuesday" and not Path("outputs").exists()


def test_a_key_of_ones_own_can_feed_others(cli):
    code, output = cli("+lr=0.3", "optimizer.lr=${lr}", "--cfg", "job", "--resolve", "-p", "optimizer")
    assert code == 0 and yaml.safe_load(output)["lr"] == 0.3


def test_a_chosen_folder_is_never_written_over(cli):
    assert cli(*SMALL, "hydra.run.dir=here")[0] == 0
    before = stamps("here")
    code, output = cli(*SMALL, "hydra.run.dir=here", "optimizer.lr=0.5")
    assert code == 1 and "differs in optimizer.lr" in output
    assert cli(*SMALL, "hydra.run.dir=here")[0] == 0 and stamps("here") == before
    Path("project").mkdir()
    Path("project/config.yaml").write_text("mine: 1\n")
    assert cli(*SMALL, "hydra.run.dir=project")[0] == 1 and Path("project/config.yaml").read_text() == "mine: 1\n"


def test_a_mistake_leaves_no_folder(cli):
    assert cli(*SMALL, "model.dropout=2")[0] == 1 and not list(Path().glob("outputs/*"))


def test_a_fixed_key_may_belong_to_the_swept_models_alone(train):
    jobs = train("-m", "model=gat,gatv2", "model.conv.heads=2")
    assert [job.stored_config()["model"]["conv"]["heads"] for job in jobs] == [2, 2]
    assert [job.path.name for job in jobs] == ["0_model=gat", "1_model=gatv2"]


@pytest.mark.parametrize("again", ["hydra.sweep.dir", "output_dir"])
def test_a_sweep_run_again_trains_only_what_is_missing(cli, train, again):
    assert cli("-m", *SMALL, "model=gcn,sage", "runs=2", "hydra.sweep.dir=grid")[0] == 0
    before = stamps("grid")
    assert cli("-m", *SMALL, "model=mlp,gcn,sage", "runs=3", f"{again}=grid")[0] == 0
    after = stamps("grid")
    assert len(before) == 4 and len(after) == 9 and before.items() <= after.items()
    jobs = list(find_jobs(Path("grid")))
    assert [len(job.result()["runs"]) for job in jobs] == [3, 3, 3]
    assert same(weights(jobs[0], 2), weights(train(*SMALL, "seed=2", "threads=1"), 2))


def test_a_finished_job_does_not_stand_in_for_one_on_changed_files(cli):
    def sweep(classes, runs=1):
        Path("nodes.csv").write_text("id,y\n" + "".join(f"{i},{classes[i % len(classes)]}\n" for i in range(30)))
        files = "dataset=files", "dataset.edges=edges.csv", "dataset.nodes=nodes.csv", "dataset.target=y"
        return cli("-m", *files, "trainer.epochs=1", "model=gcn,mlp", f"runs={runs}", "hydra.sweep.dir=grid")

    Path("edges.csv").write_text("source,target\n" + "".join(f"{i},{(i + 1) % 30}\n" for i in range(30)))
    assert sweep("ab")[0] == 0
    for runs in (1, 2):
        code, output = sweep("abc", runs)
        assert code == 1 and "data has changed" in output
    assert [(job.finished, job.stored_config()["runs"]) for job in find_jobs(Path("grid"))] == [(True, 1)] * 2


def test_a_job_that_failed_at_once_gives_way_to_the_corrected_one(cli):
    assert cli(*SMALL, "hydra.run.dir=here", "metric=rmse")[0] == 1
    assert cli(*SMALL, "hydra.run.dir=here")[0] == 0 and not JobFolder(Path("here")).errors()


def test_a_saved_job_refuses_a_misplaced_key_too(cli, train):
    code, output = cli("-cp", train("model=gat").path, "+heads=4")
    assert code == 1 and "Did you mean 'model.conv.heads'" in output


def test_settings_that_a_job_has_no_use_for_are_named(cli, real_data):
    real_data("Cora")
    output = cli("trainer.epochs=1", "transform.degree.one_hot=true", "split=auto", "split.test=0.5")[1]
    assert "no effect without transforms=[degree]" in output and "split.test=0.5 applies only" in output


def test_a_sweep_can_name_its_jobs_and_read_hydras_values(cli):
    options = "hydra.sweep.dir=grid", "hydra.sweep.subdir=s${seed}", "+number=${hydra:job.num}"
    assert cli("-m", *SMALL, "seed=5,6", *options)[0] == 0
    assert [(job.path.name, job.stored_config()["number"]) for job in find_jobs(Path("grid"))] == [("s5", 0), ("s6", 1)]


@pytest.mark.parametrize("mode", [["seed=3"], ["-m", "seed=2,3"]])
def test_callbacks_chdir_and_env_set_surround_each_job(cli, mode):
    Path("diary.py").write_text(CALLBACK)
    options = "+hydra.callbacks.diary._target_=diary.Diary", "hydra.job.chdir=true", "hydra.output_subdir=.hydra"
    code, output = cli(*SMALL, *mode, *options, *own_model("moody", "assert __import__('os').environ['MOOD'] == 'ok'"),
                       "+hydra.job.env_set.MOOD=ok")  # fmt: skip
    assert code == 0, output
    *_, job = find_jobs(Path("outputs"))
    seed, _, score = (job.path / "diary.txt").read_text().split()
    assert (seed, float(score)) == ("3", job.result()["runs"][0]["val"]["accuracy"])
    assert "seed=3" in yaml.safe_load((job.path / ".hydra/overrides.yaml").read_text())


def test_joblibs_launcher_runs_a_sweep_and_a_failure_stops_no_other_job(command, train, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    options = "-m", *SMALL, "optimizer=sgd", "optimizer.lr=1e30,0.1", "hydra.sweep.dir=grid"
    process = command(*options, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    output = process.communicate()[0]
    failed, finished = find_jobs(tmp_path / "grid")
    assert process.returncode == 1 and "1 of 2 jobs failed" in output and "diverged" in failed.errors()[0]
    assert same(weights(finished), weights(train(*SMALL, "optimizer=sgd", "optimizer.lr=0.1")))


def test_hydras_basic_sweeper_works_too(train):
    jobs = train("-m", "seed=0,1", "hydra/sweeper=basic")
    assert [job.result()["runs"][0]["seed"] for job in jobs] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--info defaults model=gat", "model/gat"),
        ("--info searchpath", "gnnbench.conf"),
        ("--cfg hydra -p hydra.sweeper", "max_batch_size"),
        ("model=gat --cfg job --resolve -p model.conv", "dropout: 0.6"),
        ("dataset=files --cfg job", "unknown_nodes"),
        ("-m model=gcn,gat --cfg job", "GATConv"),
        ("-sc install=bash", "complete"),
        ("--hydra-help", "hydra/launcher"),
    ],
)
def test_flags_that_only_print(command, tmp_path, arguments, words):
    process = command(*arguments.split())
    assert words in process.communicate()[0] and process.returncode == 0 and not list(tmp_path.iterdir())


def test_the_shell_completes_options(command):
    process = command("-sc", "query=bash", env=os.environ | {"COMP_LINE": "gnnbench model=gat"})
    assert process.communicate()[0].split() == ["model=gat", "model=gatv2"]


def test_a_model_for_one_task_chooses_it(train):
    assert train("model=gae", "task.head=mlp").result()["task"] == "link"
    assert [job.result()["task"] for job in train("-m", "model=gcn,vgae")] == ["node", "link"]


def test_a_primary_config_of_ones_own(cli):
    own("main", "defaults: [config, _self_, {override dataset: synthetic}]\ntrainer: {epochs: 3}")
    assert cli("--config-path", "conf", "--config-name", "main", "model=sage")[0] == 0
    (job,) = find_jobs(Path("outputs"))
    assert (job.result()["model"], job.result()["runs"][0]["epochs"]) == ("sage", 3)


@pytest.mark.parametrize("change", ["model.dropout=0.1", "trainer.epochs=4", "transforms=[degree]"])
def test_a_saved_job_runs_again_as_its_command_would_with_the_change(cli, train, change):
    options = "model=gat", "scheduler=cosine"
    job = train(*options)
    assert cli("--config-path", job.path, "--config-name", "config", change, "output_dir=again")[0] == 0
    (again,) = find_jobs(Path("again"))
    typed = train(*options, change)
    assert again.result()["settings"] == typed.result()["settings"] and same(weights(again), weights(typed))


def test_a_saved_job_can_be_swept_but_has_no_groups(cli, train):
    job = train()
    assert cli("-m", "-cp", job.path, "seed=1,2", "output_dir=again")[0] == 0
    assert [again.path.name for again in find_jobs(Path("again"))] == ["0_seed=1", "1_seed=2"]
    code, output = cli("-cp", job.path, "model=gat")
    assert code == 1 and "Start from its command" in output


@pytest.mark.parametrize("name", ["rms", "adam"])
def test_an_optimizer_of_ones_own_beats_the_models_values(cli, name):
    folder = own(f"optimizer/{name}", "{_target_: torch.optim.RMSprop, lr: 0.001, weight_decay: 0.0}")
    output = cli(*folder, "model=gat", "dataset=pubmed", f"optimizer={name}", "--cfg", "job")[1]
    assert yaml.safe_load(output)["optimizer"]["lr"] == 0.001


def test_a_model_of_ones_own_may_choose_other_groups(cli):
    folder = own(
        "model/mine", "# @package _global_\ndefaults: [sage, override /optimizer: sgd, override /loader: neighbor]"
    )
    config = yaml.safe_load(cli(*folder, "model=mine", "--cfg", "job")[1])
    assert config["optimizer"]["momentum"] == 0.9 and config["loader"]["fanout"] == [15, 10]


@pytest.mark.parametrize("runs", [1, 2])
def test_full_error_shows_where_a_run_failed(cli, command, runs):
    process = command(*SMALL, *own_model("broken", "1 / 0"), f"runs={runs}", env=os.environ | {"HYDRA_FULL_ERROR": "1"})
    assert 'broken.py", line 4' in process.communicate()[0] and process.returncode == 1


def test_pdb_stops_where_a_run_failed(cli, command):
    arguments = *SMALL, *own_model("broken", "1 / 0"), "runs=2"
    process = command(*arguments, python=["-m", "pdb", "-c", "continue"], stdin=subprocess.PIPE)
    assert "(Pdb) 505" in process.communicate("p in_channels + out_channels\n")[0]


def test_a_breakpoint_gets_the_terminal_with_several_runs(cli, command, tmp_path):
    process = command(*SMALL, *own_model("halting", "breakpoint()"), "runs=2", stdin=subprocess.PIPE)
    output = process.communicate("p in_channels + out_channels\nc\nc\n")[0]
    assert "(Pdb) 505" in output and process.returncode == 0 and next(find_jobs(tmp_path)).finished


def test_the_api_works_inside_another_hydra_application(tmp_path):
    from hydra import compose, initialize_config_dir

    (tmp_path / "theirs.yaml").write_text("answer: 42")
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        run = gnnbench.train(None, *SMALL, f"hydra.run.dir={tmp_path}/here")
        assert compose("theirs").answer == 42
    assert json.loads((tmp_path / "here/result.json").read_text()) == run.result


def test_nothing_imports_hydras_internals():
    sources = Path(gnnbench.__file__).parent.rglob("*.py")
    assert not [path for path in sources if "hydra._internal" in path.read_text("utf-8")]
