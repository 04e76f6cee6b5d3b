import json

import numpy as np
import pytest


def test_a_tiny_graph_is_described_and_drawn_step_by_step(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n0,2\n1,2\n1,3\n2,3\n")
    (tmp_path / "nodes.csv").write_text("id,a,b,kind\n0,-1.3,2.2,x\n1,0.6,-1.1,y\n2,2.0,1.4,x\n3,5.1,1.2,y\n")
    code, output = cli(
        "inspect", "dataset=files", "dataset.edges=edges.csv", "dataset.nodes=nodes.csv", "dataset.target=kind"
    )
    assert code == 0 and "homophily" in output.lower()
    assert sorted(path.name for path in tmp_path.glob("outputs/*")) == [
        "inspect_files.png",
        "inspect_files_propagation.png",
    ]


def test_a_classifier_leaves_its_confusion_matrix(cli, train):
    job = train()
    counts = np.array(json.loads((job.run(0).path / "confusion.json").read_text())["counts"])
    assert counts.trace() / counts.sum() == pytest.approx(job.result()["runs"][0]["test"]["accuracy"])
    assert counts.sum(axis=1).tolist() == [12] * 5
    assert cli("inspect", job.path)[0] == 0 and (job.path / "confusion.png").read_bytes().startswith(b"\x89PNG")


def test_edges_alone_can_be_inspected(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n0,2\n1,2\n1,3\n2,3\n")
    code, output = cli("inspect", "dataset=files", "dataset.edges=edges.csv")
    assert code == 0 and "4 undirected" in output
