"""The command: its files, its messages and its guards."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from planted import random_pairs, train_on
from torch_geometric.datasets import KarateClub

import gnnbench
from gnnbench.explain.prediction import explain_prediction
from gnnbench.explain.ranking import rank

FORMULA = "=SUM(1)"
MARKUP = "[red]$\\x$ :smile:"
FEW = ("--passes", "12")


@pytest.fixture
def run(tmp_path):
    rng = np.random.default_rng(0)
    nodes = {
        FORMULA: rng.normal(size=80).round(3),
        MARKUP: rng.choice(["@[/b]$\\y$", "@[/i]$\\z$"], 80),
        "planet": ["earth"] * 80,
        "y": rng.choice(["a", "b"], 80),
    }
    options = ("dataset.target=y", "model=sage", "trainer.epochs=3")
    return train_on(tmp_path, nodes, random_pairs(rng, 80, 200), *options).folder


def rows_of(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def test_users_text_stays_text(cli, run):
    code, output = cli("explain", run, "--out", "all.csv", *FEW)
    assert code == 0 and MARKUP in output and "Left out (not read as a feature): planet" in output
    rows = rows_of("all.csv")
    assert rows[f"'{FORMULA}"]["kind"] == "node column"
    assert (rows["planet"]["fall"], rows["planet"]["verdict"]) == ("", "left out (not read as a feature)")
    assert (run / "explain.png").read_bytes().startswith(b"\x89PNG")

    code, output = cli("explain", run, "--id", "n3", "--out", "one.csv", "--figure", "new/one.pdf", *FEW)
    assert code == 0 and "Node n3 is predicted as" in output and "@[/" in output
    assert rows_of("one.csv")[MARKUP]["value"].startswith("'@[/")
    assert Path("new/one.pdf").read_bytes().startswith(b"%PDF")


def test_mistakes_are_named(cli, run):
    mistakes = {
        "--id N3": "no node with the id 'N3'. Did you mean 'n3'?",
        "--id n1 --id n2": "is for one node, so give one id",
        "--id n1 --target c": "no class, target or step 'c'",
        "--target a": "needs --id",
        "--passes 3": "at least 12 passes",
        "--seed 5": "no run with seed 5",
        "--figure a.txt": ".png or .pdf",
        "--out a.txt": ".csv or .parquet",
        "--out nodes.csv": "one of the input files",
    }
    nodes = Path("nodes.csv").read_bytes()
    for arguments, words in mistakes.items():
        code, output = cli("explain", run, *arguments.split())
        assert code == 1 and words in output, arguments
    assert Path("nodes.csv").read_bytes() == nodes


def test_files_may_move_but_not_change(cli, run):
    shutil.copy("edges.csv", "moved.csv")
    Path("edges.csv").write_text("".join(Path("edges.csv").read_text().splitlines(keepends=True)[:-1]))
    code, output = cli("explain", run)
    assert code == 1 and "not the data that the run was trained on" in output
    assert cli("explain", run, "dataset.edges=moved.csv", *FEW)[0] == 0
    code, output = cli("explain", run, "dataset.edges=moved.csv", "--out", "moved.csv")
    assert code == 1 and "one of the input files" in output


def test_a_pair_of_ids(cli, train):
    job = train("task=link")
    for arguments in (["--id", "1", "--id", "2"], ["--id", "1,2"]):
        code, output = cli("explain", job.path, *arguments, *FEW)
        assert code == 0 and "The link of 1 and 2: the probability of a link is" in output
    assert "so give two ids" in cli("explain", job.path, "--id", "1")[1]
    assert "numbered from 0 to 299" in cli("explain", job.path, "--id", "1,300")[1]


def test_data_from_python_is_explained_from_python(cli, tmp_path):
    data = KarateClub()[0]
    del data.train_mask
    run = gnnbench.train(data, "model=sage", "trainer.epochs=3", f"output_dir={tmp_path}")
    code, output = cli("explain", run.folder)
    assert code == 1 and "Pass the data from Python" in output
    trained = gnnbench.load(run.folder).trained(data)
    assert rank(trained, passes=12).score == pytest.approx(run.result["runs"][0]["val"]["accuracy"])
    assert explain_prediction(trained, 11, passes=12).of_neighbours[0].name == "0"  # its only one


def test_code_of_its_own_needs_trust(cli, train, tmp_path):
    (tmp_path / "explained_conv.py").write_text("import torch_geometric\nclass Conv(torch_geometric.nn.SAGEConv): ...")
    job = train("model=stack", "model.conv._target_=explained_conv.Conv")
    code, output = cli("explain", job.path)
    assert code == 1 and "--trust" in output
    assert cli("explain", job.path, "--trust", *FEW)[0] == 0


def test_rewired_graphs_leave_nothing_in_the_cache(cli, train, tmp_path):
    job = train("transforms=[random_walk_pe]", f"data_dir={tmp_path / 'data'}")
    cached = set((tmp_path / "data").rglob("*.npz"))
    assert cached and cli("explain", job.path, *FEW)[0] == 0
    assert set((tmp_path / "data").rglob("*.npz")) == cached


def test_help_imports_no_torch(command):
    output = command("explain", "--help", python=["-X", "importtime"]).communicate()[0]
    assert "--id ID" in output and " gnnbench.cli.arguments\n" in output and " torch\n" not in output
