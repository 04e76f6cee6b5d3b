"""Labels are noise throughout, so any score far above chance is a leak."""

import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from kit import same, weights
from torch_geometric.data import Data

import gnnbench
from gnnbench.runs.folder import JobFolder

SIZE = 300
TOPIC = np.arange(SIZE) // 100  # a file sorted by its target
NOISE = np.random.default_rng(0).normal(size=SIZE).round(3)
ENDS = np.random.default_rng(1).choice(SIZE, (900, 2))
ENDS = np.unique(np.sort(ENDS[ENDS[:, 0] != ENDS[:, 1]]), axis=0)


def write(name, **columns):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return f"dataset.{Path(name).stem}={name}"


def files(edges=None, target=TOPIC, **columns):
    return (
        "dataset=files",
        "dataset.target=topic",
        write("nodes.csv", id=[f"n{i}" for i in range(SIZE)], f=NOISE, topic=target, **columns),
        write("edges.csv", source=[f"n{i}" for i in ENDS[:, 0]], target=[f"n{i}" for i in ENDS[:, 1]], **edges or {}),
        "trainer.epochs=60",
        "model.dropout=0.0",
    )


def score(job, metric="accuracy"):
    return job.result()["runs"][0]["test"][metric]


def log(job):
    return (job.path / "log.txt").read_text()


def ring(count):
    node = torch.arange(count)
    return torch.stack([torch.cat([node, node.roll(1)]), torch.cat([node.roll(1), node])])


@pytest.fixture
def fit(tmp_path):
    return lambda data, *overrides: gnnbench.train(data, "trainer.epochs=60", f"output_dir={tmp_path}", *overrides)


@pytest.mark.parametrize(
    "columns",
    [
        {"topic.1": np.array(list("abc"))[TOPIC]},
        {"code": 7 - 2 * TOPIC},
        {"stale": np.where(np.arange(SIZE) % 140 == 3, (TOPIC + 1) % 3, TOPIC)},
        {"partial": np.where(np.arange(SIZE) % 5, np.array(list("abc"))[TOPIC], "")},
        {"is_a": TOPIC == 0, "is_b": TOPIC == 1},
        {"Unnamed: 0": np.arange(SIZE)},
        {"line": 1 + 3 * np.arange(SIZE)},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_a_copy_of_the_target_or_a_row_number_is_left_out_and_named(train, columns):
    job = train(*files(**columns), "model=mlp")
    assert score(job) < 0.5
    assert all(any("Left out" in line and name in line for line in log(job).splitlines()) for name in columns)


@pytest.mark.parametrize("option", ["keep_features=[code]", "dataset.columns=[f,code]"])
def test_a_copy_that_is_asked_for_is_used(train, option):
    assert score(train(*files(code=TOPIC), "model=mlp", option)) > 0.95


def test_features_that_only_predict_well_are_kept(train):
    mostly = np.where(np.arange(SIZE) % 10, TOPIC, (TOPIC + 1) % 3)
    job = train(*files(mostly=mostly, separating=TOPIC + NOISE / 20), "model=mlp")
    assert score(job) > 0.95 and "Left out" not in log(job)


@pytest.mark.parametrize("recode", [lambda y: 0.9 * y, np.log, np.round, lambda y: np.where(y > 50, "high", "low")])
def test_a_recoded_value_is_left_out(train, recode):
    price = np.random.default_rng(2).uniform(1, 100, SIZE).round(2)
    assert score(train(*files(target=price, other=recode(price)), "model=mlp"), "r2") < 0.2


@pytest.mark.parametrize("name", ["topic", "code"])
def test_the_target_is_no_feature_in_a_long_table(train, name):
    ids = [f"n{i}" for i in range(SIZE)]
    long = write("features.csv", id=2 * ids, feature=[name] * SIZE + ["g"] * SIZE, value=[*TOPIC, *NOISE])
    assert score(train(*files(), long, "model=sage")) < 0.5
    ignoring = train(*files(), long, "model=sage", "dataset.ignore=[g]")
    assert weights(ignoring)["encoder.convs.0.lin_l.weight"].shape[1] == 1


@pytest.mark.parametrize("name", ["topic", "source_kind"])
def test_the_target_is_no_feature_of_the_edges(train, name):
    job = train(*files(edges={name: np.array(list("abc"))[TOPIC[ENDS[:, 0]]]}), "model=mpnn")
    assert score(job) < 0.5 and name in log(job).partition("Left out")[2]


def test_new_files_need_not_have_a_column_that_was_left_out(cli, train):
    job = train(*files(code=TOPIC), "runs=2", "workers=1")
    assert cli("predict", job.path, "--out", "old.csv")[0] == 0
    write("nodes.csv", id=[f"n{i}" for i in range(SIZE)], f=NOISE)
    assert cli("predict", job.path, "--out", "new.csv")[0] == 0
    old, new = ([row["probability_0"] for row in csv.DictReader(Path(n).open())] for n in ("old.csv", "new.csv"))  # noqa: SIM115
    assert old == new


def test_pyg_objects_get_the_same_check(fit, capsys):
    y, noise = torch.tensor(TOPIC), torch.tensor(NOISE).float()[:, None]
    x = torch.cat([noise, torch.eye(3)[y], torch.arange(SIZE)[:, None]], dim=1)
    assert fit(Data(x, torch.tensor(ENDS.T), y=y), "model=mlp").result["runs"][0]["test"]["accuracy"] < 0.5
    assert "x_1, x_2, x_3" in capsys.readouterr().err
    values = torch.rand(len(ENDS), generator=torch.Generator().manual_seed(0))
    edges = Data(noise, torch.tensor(ENDS.T), edge_attr=values[:, None], edge_label=values)
    assert fit(edges).result["runs"][0]["test"]["r2"] < 0.2
    graphs = [Data(torch.cat([noise[k : k + 4], y[k].expand(4, 1)], 1), ring(4), y=y[k]) for k in range(SIZE - 4)]
    assert fit(graphs, "trainer.epochs=15").result["runs"][0]["test"]["accuracy"] < 0.65


def test_test_labels_have_no_say_in_what_is_left_out(fit):
    part = torch.arange(SIZE) % 5
    masks = {"train_mask": part < 3, "val_mask": part == 3, "test_mask": part == 4}
    y, x = torch.tensor(TOPIC), torch.tensor(np.c_[NOISE, TOPIC]).float()
    runs = [fit(Data(x, ring(SIZE), y=labels, **masks)) for labels in (y, torch.where(part == 4, (y + 1) % 3, y))]
    first, second = (weights(JobFolder(run.folder)) for run in runs)
    assert same(first, second) and first["encoder.convs.0.lin.weight"].shape[1] == 1


@pytest.mark.parametrize("names", ["train_mask val_mask test_mask", "Train Valid Test", "is_train is_dev is_test"])
def test_mask_columns_are_the_split(train, names):
    part = np.arange(SIZE) % 10
    job = train(*files(**dict(zip(names.split(), (part < 2, part == 2, part > 4), strict=True))), "model=mlp")
    assert job.result()["runs"][0]["sizes"] == {"train": 60, "val": 30, "test": 150}
    assert weights(job)["encoder.convs.0.weight"].shape[1] == 1


def test_the_masks_of_an_archive_are_the_splits_in_turn(train):
    part = np.stack([np.arange(SIZE) % 10, np.arange(SIZE) % 5])
    masks = {"train_masks": part > 1, "val_masks": part == 0, "test_masks": part == 1}
    np.savez("graph.npz", edges=ENDS, node_features=NOISE[:, None], node_labels=TOPIC, **masks)
    job = train("dataset=files", "dataset.graph=graph.npz", "dataset.target=y", "runs=2", "workers=1")
    assert [run["sizes"]["test"] for run in job.result()["runs"]] == [30, 60]


@pytest.mark.parametrize("split", ["auto", "random"])
def test_labels_outside_a_lone_train_mask_are_unknown(fit, split):
    y, known = torch.arange(SIZE) % 3, torch.arange(SIZE) < 60
    data = Data(torch.eye(3)[y], ring(SIZE), y=torch.where(known, y, 0), train_mask=known)
    run = fit(data, "model=mlp", f"split={split}")
    assert set(run.predict()["split"][60:]) == {"none"}
    assert run.result["runs"][0]["sizes"] == {"train": 36, "val": 12, "test": 12}


def test_validation_rows_come_out_of_the_training_rows(fit, train):
    is_train = np.arange(SIZE) % 3 == 0
    masks = {"train_mask": torch.tensor(is_train), "test_mask": torch.tensor(~is_train)}
    split = fit(Data(torch.tensor(NOISE).float()[:, None], ring(SIZE), y=torch.tensor(TOPIC), **masks)).predict()[
        "split"
    ]
    assert set(split[is_train]) == {"train", "val"} and set(split[~is_train]) == {"test"}
    job = train(*files(split=np.where(is_train, "train", "test")))
    assert job.result()["runs"][0]["sizes"] == {"train": 80, "val": 20, "test": 200}


@pytest.mark.parametrize("case", ["repeated", "ways differ", "one way missing"])
def test_the_copies_of_an_edge_stay_on_one_side(fit, case):
    pairs, y = torch.tensor(ENDS.T), torch.arange(len(ENDS)) % 2
    edge_index = torch.cat([pairs, pairs if case == "repeated" else pairs.flip(0)], dim=1)
    labels = torch.cat([y, 1 - y if case == "ways differ" else y])
    end = -1 if case == "one way missing" else None
    columns = fit(Data(edge_index=edge_index[:, :end], edge_label=labels[:end], num_nodes=SIZE)).predict()
    sides = {
        (min(a, b), max(a, b), side) for a, b, side in zip(*map(columns.get, ("id", "other_id", "split")), strict=True)
    }
    assert len(sides) == len(ENDS) and set(columns["split"]) == {"train", "val", "test"}


@pytest.mark.parametrize("split", ["random", "kfold"])
def test_the_copies_of_a_graph_stay_on_one_side_however_numbered(fit, split):
    draw = torch.Generator().manual_seed(0)
    graphs = [Data(torch.randn(6, 3, generator=draw), ring(6), y=torch.tensor([k % 2])) for k in range(60)]
    turned = [Data(graph.x.roll(2, 0), graph.edge_index, y=graph.y) for graph in graphs]
    sides = fit(graphs + turned + graphs, "trainer.epochs=1", f"split={split}").predict()["split"].reshape(3, -1)
    assert (sides == sides[0]).all() and np.count_nonzero(sides[0] == "test") == 6


def test_a_fault_in_one_graph_of_a_set_is_named(fit):
    graphs = [Data(torch.ones(5, 2), ring(6 if k == 7 else 5), y=torch.tensor([k % 2])) for k in range(30)]
    with pytest.raises(gnnbench.UserError, match="graph 7, edge_index"):
        fit(graphs)
    graphs[7] = Data(torch.ones(5, 2), ring(5))
    with pytest.raises(gnnbench.UserError, match="graph 7 has y"):
        fit(graphs)


def test_default_features_are_announced(fit):
    run = fit(Data(torch.zeros(SIZE, 0), ring(SIZE), y=torch.tensor(TOPIC)), "trainer.epochs=1")
    assert "its degree and its id" in (run.folder / "log.txt").read_text()


def own_split(body):
    Path("conf/split").mkdir(parents=True, exist_ok=True)
    name = f"split{abs(hash(body))}"
    Path(f"{name}.py").write_text(f"import numpy as np\ndef split(strata, given, seed):\n    return {body}\n")
    Path(f"conf/split/{name}.yaml").write_text(f"_target_: {name}.split\n")
    return "--config-dir", "conf", f"split={name}"


def test_an_unsorted_split_trains_as_the_sorted_one_does(train):
    options = "task.consistency.weight=1", "trainer.epochs=30", "model.dropout=0.0"
    in_order = train(*own_split("np.arange(100), np.arange(100, 200), np.arange(200, 300)"), *options)
    backwards = train(*own_split("np.arange(100)[::-1], np.arange(100, 200), np.arange(200, 300)"), *options)
    assert backwards.run(0).curves()["loss/train"] == pytest.approx(in_order.run(0).curves()["loss/train"], rel=1e-3)


def test_a_split_that_overlaps_is_refused(cli):
    code, output = cli("dataset=synthetic", *own_split("np.arange(100), np.arange(100, 200), np.arange(50, 90)"))
    assert code == 1 and "train and test parts overlap" in output


@pytest.mark.parametrize("task", ["node", "link"])
def test_a_split_by_time_needs_times(cli, task):
    code, output = cli("dataset=synthetic", f"task={task}", "split=time", "trainer.epochs=1")
    assert code == 1 and "split=time needs times" in output
