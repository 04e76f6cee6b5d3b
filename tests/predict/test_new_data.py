"""Next week's files: rows in another order, rows that come and go, and labels that arrive."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn import metrics
from torch_geometric.data import Data

import gnnbench
from gnnbench.data.dataset import Dataset, Labels
from gnnbench.jobs.roster import UNLABELLED, Roster
from gnnbench.predict.matching import match_items
from gnnbench.predict.scores import new_label_scores

FILES = ("dataset=files", "dataset.edges=edges.csv", "dataset.nodes=nodes.csv")
NEXT_WEEK = ("dataset.edges=edges2.csv", "dataset.nodes=nodes2.csv")
SIZE = 90
NODES = [(f"n{k}", "ab"[k % 2]) for k in range(SIZE)]
# Each side is a ring with chords, so a node's neighbours tell its side.
EDGES = [(f"n{k}", f"n{(k + step) % SIZE}") for k in range(SIZE) for step in (2, 6, 14)]


def write(path, header, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def read(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def write_graph(nodes, edges, suffix=""):
    write(f"nodes{suffix}.csv", "id side", nodes)
    write(f"edges{suffix}.csv", "source target", edges)


def shuffled(rows):
    return [rows[k] for k in np.random.default_rng(0).permutation(len(rows))]


def among(nodes, edges):
    ids = {node[0] for node in nodes}
    return [edge for edge in edges if ids.issuperset(edge[:2])]


def column(rows, name, kind=str):
    return {(row["id"], row.get("other_id")): kind(row[name]) for row in rows}


@pytest.fixture
def predict(cli):
    def run(folder, *arguments):
        code, output = cli("predict", folder, "--out", "table.csv", *arguments)
        assert code == 0, output
        return read("table.csv"), output

    return run


@pytest.mark.parametrize(
    "options",
    [
        "model=gcn runs=2",
        "model=sage transforms=[virtual_node,one_hot_id]",
        "model=gcn transforms=[laplacian_pe] data_dir=data",
        "model=label_propagation",
    ],
)
def test_the_order_of_the_rows_changes_nothing(train, predict, options):
    write_graph(NODES, EDGES)
    write_graph(shuffled(NODES), shuffled(EDGES), "2")
    job = train(*FILES, "dataset.target=side", *options.split())
    before, _ = predict(job.path)
    after, output = predict(job.path, *NEXT_WEEK)
    assert [row["id"] for row in after] == [node for node, _ in shuffled(NODES)]
    assert column(after, "probability_a", float) == pytest.approx(column(before, "probability_a", float), abs=1e-5)
    for name in ("label", "split"):
        assert column(after, name) == column(before, name)
    assert {row["new"] for row in after} == {"false"} and "nothing to score" in output


@pytest.mark.parametrize("options", ["model=gcn", "model=mlp transforms=[one_hot_id]", "model=label_propagation"])
def test_new_nodes_with_no_features_are_predicted_from_their_neighbours(train, predict, options):
    write_graph(NODES[:80], among(NODES[:80], EDGES))
    write_graph(shuffled(NODES[3:]), among(NODES[3:], EDGES), "2")
    job = train(*FILES, "dataset.target=side", *options.split(), "trainer.epochs=60")
    rows, output = predict(job.path, *NEXT_WEEK)
    new = [row for row in rows if row["new"] == "true"]
    assert sorted((row["id"], row["label"]) for row in new) == NODES[80:]
    assert sum(row["prediction"] == row["label"] for row in new) >= 9
    assert all(row["prediction"] == row["label"] for row in rows if row["split"] == "train")
    assert "77 known, 10 new, 3 gone" in output


def test_only_labels_that_training_lacked_are_scored_and_none_changes_a_prediction(train, predict):
    then = [(node, "" if k < 10 else side) for k, (node, side) in enumerate(NODES[:80])]
    write_graph(then, among(then, EDGES))
    job = train(*FILES, "dataset.target=side", "metric=log_loss", "runs=2")
    write_graph(shuffled([*NODES[:-1], ("n89", "")]), EDGES, "2")
    rows, output = predict(job.path, *NEXT_WEEK)
    arrived = [row for row in rows if not 10 <= int(row["id"][1:]) < 80 and row["label"]]
    truth = [row["label"] for row in arrived]
    expected = metrics.log_loss(truth, [float(row["probability_b"]) for row in arrived])
    assert f"log_loss on the 19 rows whose label training did not have: {expected:.4f}" in output
    scores = new_label_scores(gnnbench.load(job.path, *NEXT_WEEK).trained())
    assert scores["rows"] == 19 and scores["log_loss"] == pytest.approx(expected)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, [row["prediction"] for row in arrived]))

    write("nodes2.csv", "id", [(row["id"],) for row in rows])
    unlabelled, _ = predict(job.path, *NEXT_WEEK)
    assert "label" not in unlabelled[0] and column(unlabelled, "probability_a") == column(rows, "probability_a")


def test_edges_are_matched_by_their_pair_of_ids(train, predict):
    edges = [(a, b, k / 7) for k, (a, b) in enumerate(EDGES)]
    write("edges.csv", "source target cost", edges[:250])
    write("edges2.csv", "source target cost", [("n1", "extra", 3), *((b, a, y) for a, b, y in shuffled(edges))])
    job = train("dataset=files", "dataset.edges=edges.csv", "task=edge", "dataset.target=cost")
    before, _ = predict(job.path)
    after, output = predict(job.path, "dataset.edges=edges2.csv")
    known = {(row["other_id"], row["id"]): row["split"] for row in after if row["new"] == "false"}
    assert known == column(before, "split")
    new = [(float(row["label"]), float(row["prediction"])) for row in after if row["new"] == "true"]
    expected = metrics.root_mean_squared_error(*zip(*new, strict=True))
    assert "rmse on the 21 rows" in output and float(output.split()[-1]) == pytest.approx(expected, abs=1e-3)


def test_graphs_are_matched_by_id(train, predict):
    def write_set(graphs, suffix):
        nodes = [(f"g{g}", k, g % 2 / 4 + k / 3 + g / 50, "ab"[g % 2]) for g in graphs for k in range(3)]
        write(f"nodes{suffix}.csv", "graph id size kind", shuffled(nodes))
        write(f"edges{suffix}.csv", "graph source target", [(f"g{g}", k, k + 1) for g in graphs for k in range(2)])

    write_set(range(30), "")
    write_set(range(5, 34), "2")
    job = train(*FILES, "task=graph", "dataset.graph_id=graph", "dataset.target=kind", "transforms=[one_hot_id]")
    before, _ = predict(job.path)
    after, output = predict(job.path, *NEXT_WEEK)
    known = [row for row in after if row["new"] == "false"]
    kept = [row for row in before if int(row["id"][1:]) >= 5]
    assert column(known, "split") == column(kept, "split") and "on the 4 rows" in output
    assert column(known, "probability_a", float) == pytest.approx(column(kept, "probability_a", float), abs=1e-5)


def test_a_repeated_graph_id_counts_as_trained_on_if_any_of_its_graphs_was():
    roster = Roster(None, ["CCO", "CCO", "CCO"], None, np.array([2, 0, UNLABELLED], np.int8), None)
    data = Dataset(2, np.zeros((2, 0), np.int64), batch=np.arange(2), graph_ids=np.array(["CC", "CCO"], object))
    assert match_items(data, Labels("graph", "classes", np.arange(2), ["a", "b"]), None, roster).tolist() == [-1, 1]


def test_links_and_embeddings_follow_the_ids(train, predict):
    pairs = [("n0", "n4"), ("n7", "n50")]
    write("pairs.csv", "source target", pairs)
    write("nodes.csv", "id", [node[:1] for node in NODES])
    write("edges.csv", "source target", EDGES)
    job = train(*FILES, "task=link")
    top, _ = predict(job.path, "--top=99", "--embeddings=before.csv")
    write("nodes2.csv", "id", shuffled([("alone",), *(node[:1] for node in NODES)]))
    rows, _ = predict(job.path, "dataset.nodes=nodes2.csv", "--pairs=pairs.csv", "--embeddings=after.csv")
    expected = {pair: column(top, "probability", float)[pair] for pair in pairs}
    assert column(rows, "probability", float) == pytest.approx(expected, abs=1e-5)
    known = [row for row in read("after.csv") if row["id"] != "alone"]
    assert column(known, "e0", float) == pytest.approx(column(read("before.csv"), "e0", float), abs=1e-5)
    rows, _ = predict(job.path, "dataset.nodes=nodes2.csv", "--top=1")
    assert [row["id"] for row in rows] == [row["id"] for row in read("nodes2.csv")]
    assert all((row["new"] == "true") == ("alone" in (row["id"], row["other_id"])) for row in rows)


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("torch.nn.Parameter(torch.randn(num_nodes, out_channels))", "self.table"),
        ("torch.nn.Embedding(1000, out_channels)", "self.table.weight[: len(x)]"),
    ],
)
def test_a_table_by_position_takes_another_order_and_refuses_other_nodes(train, predict, cli, table, rows):
    module = f"by_position_{len(table)}"
    Path(f"{module}.py").write_text(
        "import torch\n"
        "class Table(torch.nn.Module):\n"
        "    def __init__(self, num_nodes, out_channels):\n"
        "        super().__init__()\n"
        f"        self.table = {table}\n"
        "    def forward(self, x, edge_index):\n"
        f"        return {rows}\n"
    )
    write_graph(NODES, EDGES)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/table.yaml").write_text(f"_target_: {module}.Table")
    job = train(*FILES, "dataset.target=side", "model=table", "--config-dir=conf")
    write_graph(shuffled(NODES), EDGES, "2")
    before, _ = predict(job.path, "--trust")
    after, _ = predict(job.path, "--trust", *NEXT_WEEK)
    assert column(after, "probability_a") == column(before, "probability_a")
    write_graph([*NODES[1:], ("other", "a")], among(NODES[1:], EDGES), "2")
    code, output = cli("predict", job.path, "--trust", *NEXT_WEEK)
    assert code == 1 and "by its position" in output


def test_the_same_arrays_under_other_ids_are_other_data(train, predict):
    write("nodes.csv", "id", [node[:1] for node in NODES])
    write("nodes2.csv", "id", [node[:1] for node in reversed(NODES)])
    write("edges.csv", "source target", EDGES)
    job = train(*FILES, "task=link")
    before, _ = predict(job.path, "--top=99")
    after, _ = predict(job.path, "--top=99", "dataset.nodes=nodes2.csv")
    assert column(after, "probability", float) == pytest.approx(column(before, "probability", float), abs=1e-5)


def test_a_model_of_ids_refuses_data_with_none_of_them(train, cli):
    write_graph(NODES, EDGES)
    write_graph([("x", "a"), ("y", "b")], [("x", "y")], "2")
    code, output = cli("predict", train(*FILES, "dataset.target=side").path, *NEXT_WEEK)
    assert code == 1 and "none of the ids" in output


def test_a_folder_with_no_roster_needs_its_training_files(train, predict, cli):
    write_graph(NODES, EDGES)
    write_graph(shuffled(NODES), EDGES, "2")
    job = train(*FILES, "dataset.target=side")
    expected, _ = predict(job.path, *NEXT_WEEK)
    (job.run(0).path / "roster.safetensors").unlink()
    assert predict(job.path, *NEXT_WEEK)[0] == expected
    shutil.copy("nodes2.csv", "nodes.csv")
    code, output = cli("predict", job.path, *NEXT_WEEK)
    assert code == 1 and "same nodes in the same order" in output


def test_without_ids_labels_are_scored_only_on_the_same_graph(tmp_path):
    x = torch.randn(SIZE, 2, generator=torch.Generator().manual_seed(0))
    y = (x[:, 0] > 0).long()
    edge_index = torch.stack([torch.arange(SIZE), torch.arange(SIZE).roll(1)])
    then = Data(x, edge_index, y=torch.where(torch.arange(SIZE) < 20, -1, y))
    run = gnnbench.train(then, "trainer.epochs=2", f"output_dir={tmp_path}")
    assert new_label_scores(run.trained()) == {"rows": 0}
    scores = new_label_scores(run.trained(Data(x, edge_index, y=y)))
    expected = metrics.accuracy_score(y[:20], run.predict()["prediction"][:20].astype(int))
    assert (scores["rows"], scores["accuracy"]) == (20, pytest.approx(expected))
    with pytest.raises(gnnbench.UserError, match="no telling"):
        new_label_scores(run.trained(Data(x.flip(0), edge_index, y=y.flip(0))))


def test_a_column_in_another_unit_is_named(train, predict):
    def write_days(suffix, factor):
        rows = [(node, (k * 37 % 50 + 1) * factor, side) for k, (node, side) in enumerate(NODES)]
        write(f"nodes{suffix}.csv", "id days side", rows)
        write(f"edges{suffix}.csv", "source target", EDGES)

    write_days("", 1)
    write_days("2", 86_400)
    _, output = predict(train(*FILES, "dataset.target=side").path, *NEXT_WEEK)
    assert "'days' has left its training range: 1 to 50 in training, and 86400 to 4.32e+06 now" in output
