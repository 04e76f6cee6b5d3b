"""Nothing that a user made is lost, and a folder in any state gives a result or a remedy."""

import json
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from kit import weights

from gnnbench.runs.folder import JobFolder, find_jobs
from gnnbench.training import checkpoint

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = "dataset=synthetic", "dataset.num_nodes=100", "trainer.epochs=2"
STUDY = *SMALL, "tune=optuna", "tune.trials=2", "tune.final_runs=1", "workers=1"
FILES = "dataset=files", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv", "dataset.target=topic"


@pytest.fixture
def on_files(train, tmp_path):
    for name in ("nodes.csv", "edges.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    return train(*FILES)


@pytest.fixture
def own_code(tmp_path):
    """Write `mine.py` and a config that names something in it."""

    def write(group, config, **modules):
        for name, code in modules.items():
            (tmp_path / f"{name}.py").write_text(code)
            shutil.rmtree(tmp_path / "__pycache__", ignore_errors=True)
            sys.modules.pop(name, None)
        (tmp_path / "conf" / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / "conf" / group / "mine.yaml").write_text(config)
        return "--config-dir", "conf", f"{group}=mine"

    yield write
    for name in ("mine", "parts"):
        sys.modules.pop(name, None)


def stop_at_first_checkpoint(cli, monkeypatch, *arguments):
    save = checkpoint.save

    def save_and_stop(state, path):
        save(state, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "save", save_and_stop)
        assert cli(*arguments, "checkpoint_seconds=0", "output_dir=stopped")[0] == 130
    return next(find_jobs(Path("stopped")))


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def unfinished_study(cli, folder="outputs", *overrides):
    assert cli(*STUDY, f"output_dir='{folder}'", *overrides)[0] == 0
    (study,) = Path(folder).iterdir()
    shutil.rmtree(study / "winner")
    return study


@pytest.mark.parametrize("name", ["nodes.csv", "link.csv", "sub/../edges.csv"])
def test_a_report_does_not_replace_an_input(cli, on_files, train, tmp_path, name):
    train()
    Path("sub").mkdir()
    Path("link.csv").symlink_to("nodes.csv")
    before = Path(name).read_bytes()
    code, output = cli("report", tmp_path, "--out", name)
    assert code == 1 and "input files" in output and Path(name).read_bytes() == before


def test_the_input_of_a_users_loader_is_protected_too(cli, train, own_code):
    Path("tables").mkdir()
    Path("tables/size.csv").write_text("60")
    loader = "from pathlib import Path\nfrom torch_geometric.datasets import FakeDataset\n"
    loader += "def load(place):\n    return FakeDataset(1, int(Path(place, 'size.csv').read_text()), task='node')\n"
    job = train(*own_code("dataset", "_target_: mine.load\nplace: tables", mine=loader))
    for command in ("report",), ("predict", "--trust"):
        assert cli(*command, job.path, "--out", "tables/size.csv")[0] == 1
    assert Path("tables/size.csv").read_text() == "60"
    assert [cli("report", job.path, "--out", "tables/report.csv")[0] for _ in range(2)] == [0, 0]


def test_an_output_does_not_replace_a_runs_own_file(cli, on_files):
    Path("result.md").symlink_to(on_files.path / "result.json")
    code, output = cli("report", on_files.path, "--out", "result.md")
    assert code == 1 and "own files" in output


@pytest.mark.parametrize("above", [0, 1, 2])
def test_a_live_run_is_not_trained_twice(command, cli, tmp_path, above):
    live = command("-m", *SMALL[:2], "trainer.epochs=1000000", "checkpoint_seconds=0", "model=mlp")
    try:
        while not (found := list(tmp_path.glob("outputs/*/*/seed0/checkpoint.*"))):
            assert live.poll() is None
            time.sleep(0.05)
        second = command("resume", found[0].parents[1 + above])
        try:
            assert "Another process" in second.communicate(timeout=60)[0] and second.returncode == 1
        finally:
            second.kill()
        assert live.poll() is None and not list(tmp_path.glob("outputs/*/*/seed0/error.txt"))
    finally:
        live.kill()
        live.communicate()


def test_a_run_that_a_cluster_task_holds_is_left_alone(cli, monkeypatch):
    locks = pytest.importorskip("gnnbench.runs.locks")
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0)
    job = stop_at_first_checkpoint(cli, monkeypatch, *SMALL)
    with locks.locked(job.run(0).path):
        code, output = cli("resume", job.path)
    assert code == 1 and "Another process" in output and not job.finished and not job.errors()
    assert cli("resume", job.path)[0] == 0


def test_resume_finishes_the_studies_below_a_folder(cli, monkeypatch):
    job = stop_at_first_checkpoint(cli, monkeypatch, *SMALL)
    study = unfinished_study(cli, "stopped/deeper")
    assert cli("resume", "stopped")[0] == 0 and job.finished and JobFolder(study / "winner").finished
    assert cli("predict", "stopped/deeper")[0] == 0


@pytest.mark.parametrize("name", ["why?", "a%20b", "50% [x] #1"])
def test_a_study_works_in_a_folder_of_any_name(cli, tmp_path, name):
    study = unfinished_study(cli, name)
    assert (study / "study.db").stat().st_size and [path.name for path in tmp_path.iterdir()] == [name]
    assert cli("resume", study)[0] == 0
    assert cli("predict", study, "--out", study / "p.csv")[0] == 0 and (study / "p.csv").exists()


@pytest.mark.parametrize("place", ["study.json", "experiment"])
def test_a_strangers_study_cannot_read_the_environment(cli, monkeypatch, place):
    monkeypatch.setenv("TOKEN", "hunter2")
    study = unfinished_study(cli)
    asked = json.loads((study / "study.json").read_text())
    if place == "study.json":
        asked["arguments"].append("mirror=${oc.env:TOKEN}")
    else:
        (study / "experiment/odd.yaml").write_text("# @package _global_\nmirror: ${oc.env:TOKEN}\n")
        asked |= {"config_dirs": [str(study)], "arguments": [*asked["arguments"], "experiment=odd"]}
    (study / "study.json").write_text(json.dumps(asked))
    shutil.rmtree(study / "1_trial")
    (study / "study.db").unlink()
    shutil.rmtree(study / "0_trial")
    code, output = cli("resume", study)
    assert not any(b"hunter2" in path.read_bytes() for path in study.rglob("*") if path.is_file())
    assert code == 1 and "--trust" in output


@pytest.mark.parametrize("name", ["config.yaml", "seed0/checkpoint.safetensors"])
def test_a_cut_file_is_named_with_its_remedy(cli, monkeypatch, name):
    job = stop_at_first_checkpoint(cli, monkeypatch, *SMALL)
    cut(job.path / name)
    code, output = cli("resume", job.path)
    assert code == 1 and f"{job.path / name} is damaged" in output
    if "Delete it" in output:
        (job.path / name).unlink()
        assert cli("resume", job.path)[0] == 0


def test_a_cut_study_database_is_named_and_can_be_made_anew(cli):
    study = unfinished_study(cli)
    before = (study / "experiment/best.yaml").read_text()
    cut(study / "study.db")
    code, output = cli("resume", study)
    assert code == 1 and "study.db is damaged" in output and "Delete it" in output
    (study / "study.db").unlink()
    assert cli("resume", study)[0] == 0 and (study / "experiment/best.yaml").read_text() == before


def test_predict_uses_the_one_attempt_that_finished(cli):
    assert cli(*SMALL, "metric=rmse")[0] == 1 and cli(*SMALL)[0] == 0
    assert cli("predict", "outputs")[0] == 0


CONV = "import torch\nfrom parts import SCALE\nclass Conv(torch.nn.Linear):\n"
CONV += "    def forward(self, x, edge_index):\n        return SCALE * super().forward(x)\n"
STACK = "defaults: [stack, _self_]\nconv: {_target_: mine.Conv}"


def test_runs_of_different_code_are_separate_rows(cli, own_code):
    for seed, parts in enumerate(["SCALE = 1", "SCALE = 1  # only a comment", "SCALE = 0"]):
        assert cli(*SMALL, *own_code("model", STACK, mine=CONV, parts=parts), f"seed={seed}")[0] == 0
    cli("report", "outputs", "--out", "edited.csv")
    assert len(Path("edited.csv").read_text().splitlines()) == 1 + 2

    first = next(find_jobs(Path("outputs")))
    older = first.result() | {"versions": {"gnnbench": "0.0.1"}}
    (first.path / "result.json").write_text(json.dumps(older))
    cli("report", "outputs", "--out", "released.csv")
    assert len(Path("released.csv").read_text().splitlines()) == 1 + 3


def test_a_run_does_not_go_on_with_other_code(cli, monkeypatch, own_code):
    job = stop_at_first_checkpoint(cli, monkeypatch, *SMALL, *own_code("model", STACK, mine=CONV, parts="SCALE = 1"))
    own_code("model", STACK, mine=CONV, parts="SCALE = 2")
    code, output = cli("resume", job.path, "--trust")
    assert code == 1 and "code has changed" in output


def test_the_embeddings_of_a_whole_model_are_its_hidden_states(cli, train, own_code):
    job = train(*own_code("model", "_target_: torch_geometric.nn.MLP\nhidden_channels: 7\nnum_layers: 2\nnorm: null"))
    assert cli("predict", job.path, "--trust", "--embeddings", "states.csv")[0] == 0
    states = np.loadtxt("states.csv", delimiter=",", skiprows=1)[:, 1:]
    chances = np.loadtxt("predictions.csv", delimiter=",", skiprows=1, usecols=range(2, 7))
    last = {name.rpartition(".")[2]: value for name, value in weights(job).items() if "lins.1" in name}
    assert states.shape[1] == 7
    logits = torch.tensor(states).float() @ last["weight"].T + last["bias"]
    assert logits.softmax(dim=1).numpy() == pytest.approx(chances, abs=1e-5)


def test_a_model_with_no_hidden_layer_has_no_embeddings(cli, train):
    code, output = cli("predict", train("model=sgc").path, "--embeddings", "states.csv")
    assert code == 1 and "no hidden layer" in output


def test_a_users_loader_gets_nothing_undocumented(train, own_code):
    loader = "from torch_geometric.datasets import FakeDataset\n"
    loader += "def load(task='a', encoding='b', mirror='c', data_dir='d'):\n"
    loader += "    assert (task, encoding, mirror, data_dir) == tuple('abcd')\n"
    loader += "    return FakeDataset(1, 60, task='node')\n"
    assert train(*own_code("dataset", "_target_: mine.load", mine=loader)).finished
