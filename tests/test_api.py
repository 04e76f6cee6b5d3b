import numpy as np
import pytest
from torch_geometric.data import Data
from torch_geometric.datasets import FakeDataset, KarateClub

import gnnbench


def test_train_load_and_predict(tmp_path):
    data = KarateClub()[0]
    del data.train_mask
    run = gnnbench.train(data, "model=sage", "trainer.epochs=20", f"output_dir={tmp_path}")
    columns = run.predict()
    test = columns["split"] == "test"
    assert np.mean(columns["prediction"][test] == columns["label"][test]) == run.result["runs"][0]["test"]["accuracy"]
    loaded = gnnbench.load(run.folder)
    assert np.array_equal(loaded.predict(Data(data.x, data.edge_index))["probability_0"], columns["probability_0"])
    with pytest.raises(gnnbench.UserError, match="Pass the data"):
        loaded.predict()
    with pytest.raises(gnnbench.UserError, match="other features"):
        loaded.predict(Data(data.x[:, :9], data.edge_index))


def test_the_task_follows_from_the_labels(tmp_path):
    options, graphs = ("trainer.epochs=1", f"output_dir={tmp_path}"), FakeDataset(40, 12, 3, 4, task="graph")
    run = gnnbench.train(graphs, *options)
    assert run.result["task"] == "graph"
    assert run.predict(Data(graphs[5].x, graphs[5].edge_index, edge_weight=graphs[5].edge_weight))[
        "probability_0"
    ] == pytest.approx(run.predict()["probability_0"][5:6], rel=1e-4)
    links = gnnbench.train(Data(edge_index=KarateClub()[0].edge_index, num_nodes=34), *options)
    assert links.result["task"] == "link" and len(links.predict(pairs=[[0, 1], [5, 6]])["probability"]) == 2


def test_a_conv_can_be_named_for_the_stack(tmp_path):
    options = "model=stack", "model.conv._target_=torch_geometric.nn.GraphConv", "trainer.epochs=1"
    assert gnnbench.train(KarateClub()[0], *options, f"output_dir={tmp_path}").result["model"] == "stack"


def test_labels_of_minus_one_and_one_are_refused(tmp_path):
    data = KarateClub()[0]
    data.y = data.y % 2 * 2 - 1
    with pytest.raises(gnnbench.UserError, match="fewer than two classes"):
        gnnbench.train(data, f"output_dir={tmp_path}")


def test_an_edited_file_is_read_again(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"{i},{(i + 1) % 30}\n" for i in range(30)))
    files = "dataset=files", f"dataset.edges={tmp_path}/edges.csv", f"dataset.nodes={tmp_path}/nodes.csv"
    for classes in ("ab", "xyz"):
        (tmp_path / "nodes.csv").write_text("id,y\n" + "".join(f"{i},{classes[i % len(classes)]}\n" for i in range(30)))
        run = gnnbench.train(None, *files, "dataset.target=y", "trainer.epochs=1", f"output_dir={tmp_path}")
        assert set(gnnbench.load(run.folder).predict()["label"]) == set(classes)
