import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import LabelPropagation
from torch_geometric.utils import stochastic_blockmodel_graph

import gnnbench
from gnnbench.runs.folder import JobFolder, find_jobs

MODEL = "model=label_propagation"


@pytest.fixture
def communities():
    torch.manual_seed(0)
    edge_index = stochastic_blockmodel_graph([40, 40, 40], (0.2 * torch.eye(3) + 0.02).tolist())
    part = torch.arange(120) % 4
    masks = {"train_mask": part == 0, "val_mask": part == 1, "test_mask": part > 1}
    return Data(edge_index=edge_index, y=torch.arange(120) // 40, num_nodes=120, **masks)


def probabilities(run):
    columns = run.predict()
    return np.stack([columns[f"probability_{k}"] for k in range(3)], axis=1)


def test_it_agrees_with_pyg(communities, tmp_path):
    run = gnnbench.train(communities, MODEL, "model.hops=7", "model.alpha=0.8", f"output_dir={tmp_path}")
    spread = LabelPropagation(7, 0.8)(
        communities.y, communities.edge_index, communities.train_mask, post_step=lambda x: x
    )
    assert probabilities(run) == pytest.approx((spread / spread.sum(dim=1, keepdim=True)).numpy(), abs=1e-5)


def test_it_reads_only_the_training_labels(communities, tmp_path):
    before = probabilities(gnnbench.train(communities, MODEL, f"output_dir={tmp_path}"))
    communities.y = torch.where(communities.train_mask, communities.y, (communities.y + 1) % 3)
    assert np.array_equal(probabilities(gnnbench.train(communities, MODEL, f"output_dir={tmp_path}")), before)


def test_it_predicts_values_and_several_labels(communities, tmp_path):
    classes = communities.y
    communities.y = 1000 + 50.0 * classes
    assert (
        gnnbench.train(communities, MODEL, "model.hops=2", f"output_dir={tmp_path}").result["runs"][0]["test"]["r2"]
        > 0.6
    )
    communities.y = torch.eye(3)[classes]
    assert gnnbench.train(communities, MODEL, f"output_dir={tmp_path}").result["runs"][0]["test"]["roc_auc"] > 0.9


def test_it_goes_through_a_sweep_report_resume_and_predict(cli, train):
    propagation, network = train("-m", "model=label_propagation,gcn", "runs=2")
    assert "does not use trainer.epochs=5" in (propagation.path / "log.txt").read_text()
    assert not any(key.startswith("optimizer.") for key in propagation.result()["settings"])
    scores = propagation.result()["runs"]
    for name in ("result.json", "seed1/run.json"):
        (propagation.path / name).unlink()
    assert cli("resume", network.path.parent)[0] == 0
    assert [run["test"] for run in propagation.result()["runs"]] == [run["test"] for run in scores]
    code, output = cli("report", network.path.parent, "--out", "report.html")
    assert code == 0 and "label_propagation" in output
    assert cli("predict", propagation.path, "--seed", "1")[0] == 0
    rows = [row for row in csv.DictReader(Path("predictions.csv").read_text().splitlines()) if row["split"] == "test"]
    assert np.mean([row["prediction"] == row["label"] for row in rows]) == scores[1]["test"]["accuracy"]
    code, output = cli("predict", propagation.path, "--embeddings", "states.csv")
    assert code == 1 and "no embeddings" in output


def test_it_can_be_tuned(cli):
    assert cli("dataset=synthetic", MODEL, "tune=optuna", "tune.trials=9", "tune.final_runs=1", "workers=1")[0] == 0
    (study,) = Path("outputs").iterdir()
    assert len({job.stored_config()["model"]["alpha"] for job in find_jobs(study)}) == 9
    assert cli("--config-dir", study, "experiment=best")[0] == 0 and JobFolder(study / "winner").finished


def test_a_new_node_gets_the_class_of_its_neighbours(cli, train):
    rings = [(f"{side}{i}", f"{side}{(i + 1) % 20}") for side in "ab" for i in range(20)]
    Path("edges.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in rings))
    Path("nodes.csv").write_text("id,side\n" + "".join(f"{a},{a[0]}\n" for a, _ in rings))
    job = train("dataset=files", "dataset.edges=edges.csv", "dataset.nodes=nodes.csv", "dataset.target=side", MODEL)
    Path("more_edges.csv").write_text(Path("edges.csv").read_text() + "new,b3\n")
    Path("more_nodes.csv").write_text("id\nnew\n" + "".join(f"{a}\n" for a, _ in reversed(rings)))
    assert cli("predict", job.path, "dataset.edges=more_edges.csv", "dataset.nodes=more_nodes.csv")[0] == 0
    rows = list(csv.DictReader(Path("predictions.csv").read_text().splitlines()))
    assert [row["prediction"] for row in rows] == ["b"] * 21 + ["a"] * 20
