import csv
from pathlib import Path

import duckdb
import numpy as np
import pytest
from sklearn import metrics

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = ("dataset=files", f"dataset.edges={EXAMPLES}/edges.csv", f"dataset.nodes={EXAMPLES}/nodes.csv")


def read(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture
def predict(cli):
    def run(job, *arguments):
        code, output = cli("predict", job.path, "--out", "out.csv", *arguments)
        assert code == 0, output
        return read("out.csv")

    return run


@pytest.mark.parametrize(
    "options",
    [
        "model=gat transforms=[virtual_node]",
        "model=sse split.inductive=true",
        "model=sage loader=neighbor",
        "dataset=synthetic_edges",
        "dataset=synthetic_graphs model=gin",
        "model=vgae",
        "dataset=synthetic_series",
    ],
)
def test_predictions_give_the_reported_test_score(train, predict, options):
    job = train(*options.split(), "optimizer.lr=0.05")
    result = job.result()
    rows = [row for row in predict(job, "--examples") if row["split"] == "test" and row["label"]]
    function, column, kind = {
        "accuracy": (metrics.accuracy_score, "prediction", str),
        "roc_auc": (metrics.roc_auc_score, "probability", float),
        "rmse": (metrics.root_mean_squared_error, "prediction", float),
    }[result["metric"]]
    score = function([kind(row["label"]) for row in rows], [kind(row[column]) for row in rows])
    assert score == pytest.approx(result["runs"][0]["test"][result["metric"]], rel=1e-5)


def test_ids_and_classes_come_back_as_typed_and_formulas_stay_text(train, predict, cli):
    ids = ["007", "=1+1", 'a "b", c', "Zoë", *(f"n{k}" for k in range(36))]
    write(
        "nodes.csv",
        [
            ("id", "size", "kind"),
            *((id, k % 2 + k / 99, ["@low", "high"][k % 2] if k else "") for k, id in enumerate(ids)),
        ],
    )
    write("edges.csv", [("source", "target"), *zip(ids, ids[2:], strict=False)])
    job = train(
        "dataset=files",
        "dataset.nodes=nodes.csv",
        "dataset.edges=edges.csv",
        "dataset.target=kind",
        "trainer.epochs=50",
    )
    rows = predict(job)
    assert [row["id"] for row in rows[:4]] == ["007", "'=1+1", 'a "b", c', "Zoë"]
    assert (rows[0]["prediction"], rows[0]["label"], rows[0]["split"]) == ("'@low", "", "none")
    assert cli("predict", job.path, "--out", "out.parquet")[0] == 0
    assert duckdb.sql("select id, prediction from 'out.parquet' limit 2").fetchall() == [
        ("007", "@low"),
        ("=1+1", "high"),
    ]
    before = Path("nodes.csv").read_bytes()
    assert cli("predict", job.path, "--out", "nodes.csv")[0] == 1 and Path("nodes.csv").read_bytes() == before


def test_runs_are_averaged(train, predict):
    job = train("runs=2")
    both, *each = (
        [float(row["probability_topic0"]) for row in predict(job, *seed)] for seed in ([], ["--seed=0"], ["--seed=1"])
    )
    assert both == pytest.approx(np.mean(each, axis=0)) and each[0] != each[1]
    assert "mixed" in {row["split"] for row in predict(job)}


def test_new_files_go_through_the_saved_preprocessing(train, predict):
    job = train(*FILES, "dataset.target=topic")
    before = {row["id"]: float(row["probability_ecology"]) for row in predict(job)}
    nodes = [
        {key: value for key, value in reversed(row.items()) if key != "topic"}
        for row in reversed(read(EXAMPLES / "nodes.csv"))
    ]
    outlier = nodes[0] | {"id": "new", "pages": "90000", "venue": "unheard of"}
    write("new.csv", [nodes[0].keys(), outlier.values(), *(row.values() for row in nodes)])
    after = {row["id"]: float(row["probability_ecology"]) for row in predict(job, "dataset.nodes=new.csv")}
    assert 0 <= after.pop("new") <= 1 and after == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("head", ["dot", "mlp"])
def test_the_top_new_links_are_new_and_the_best(train, predict, head):
    job = train(*FILES, "task=link", f"task.head={head}")
    known = {frozenset((row["source"], row["target"])) for row in read(EXAMPLES / "edges.csv")}
    top, everything = predict(job, "--top=3"), predict(job, "--top=999")
    assert len(top) == 450 and not {frozenset((row["id"], row["other_id"])) for row in everything} & known
    assert len(everything) == 150 * 149 - 2 * len(known) and top[:3] == everything[:3]
    scored = [row for row in predict(job, "--examples") if row["label"] == "1"][-5:] + top[:5]
    write("pairs.csv", [("source", "target"), *((row["id"], row["other_id"]) for row in scored)])
    assert [float(row["probability"]) for row in predict(job, "--pairs=pairs.csv")] == pytest.approx(
        [float(row["probability"]) for row in scored], rel=1e-4
    )


def test_a_forecast_goes_on_from_the_last_window(train, predict):
    series = np.random.default_rng(0).normal(100, 5, (200, 3)).round(2)
    write("all.csv", ["abc", *series])
    write("earlier.csv", ["abc", *series[:180]])
    write("edges.csv", [("source", "target"), "ab", "bc"])
    job = train(
        "dataset=files",
        "task=forecast",
        "dataset.series=all.csv",
        "dataset.edges=edges.csv",
        "task.window=4",
        "task.horizon=2",
    )
    assert [row["id"] + row["step"] for row in predict(job)] == ["a1", "a2", "b1", "b2", "c1", "c2"]
    expected = [float(row["prediction"]) for row in predict(job, "--examples") if row["origin"] == "180"]
    assert [float(row["prediction"]) for row in predict(job, "dataset.series=earlier.csv")] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "shape"),
    [("model=gcn", (300, 16)), ("model=gae", (300, 16)), ("dataset=synthetic_graphs model=gin", (200, 32))],
)
def test_embeddings(train, predict, options, shape):
    job = train(*options.split())
    predict(job, "--embeddings=states.csv", "--projector")
    states = np.loadtxt("states.csv", delimiter=",", skiprows=1)[:, 1:]
    assert states.shape == shape and np.loadtxt(next(job.path.glob("projector/**/tensors.tsv"))) == pytest.approx(
        states, abs=1e-5
    )
