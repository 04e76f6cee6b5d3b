import csv
from dataclasses import replace

import auto_kit
import kit
import numpy as np
import pytest

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.edges import undirected
from gnnbench.tables import pairs as pairs_module
from gnnbench.tables.edge_labels import EdgeLabels
from gnnbench.tables.neighbours import Neighbours
from gnnbench.tables.pairs import pair_structure

NUM_NODES = 80


def ratings(kind="values", directed=False, random=False):
    """An edge's label follows the sum of its ends' hidden tastes, which only their other labels reveal."""
    rng = np.random.default_rng(0)
    edge_index = undirected(*rng.integers(NUM_NODES, size=(2, 1500)), NUM_NODES)
    pairs = edge_index[:, edge_index[0] < edge_index[1]]
    total = rng.normal(size=pairs.shape[1]) if random else rng.normal(size=NUM_NODES)[pairs].sum(axis=0)
    y = total[:, None].astype(np.float32)
    names = ["rating"]
    if kind == "classes":
        y = (total > 0).astype(np.int64)
        names = ["bad", "good"]
    if kind == "labels":
        y = np.column_stack([total > 0, total > 1]).astype(np.float32)
        y[::3, 1] = np.nan
        names = ["good", "great"]
    labels = Labels("edge", kind, y, names, auto_kit.fixed_split(len(y)), pairs)
    return Dataset(NUM_NODES, pairs if directed else edge_index, directed=directed, labels=labels)


def with_labels(data, **fields):
    return replace(data, labels=replace(data.labels, **fields))


def test_common_neighbours():
    data = kit.dataset([(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (3, 4)], np.zeros((6, 1)), both_ways=True)
    rows = pair_structure(Neighbours(data), np.array([[0, 1], [3, 4], [5, 0]]))
    adamic_adar = 1 / np.log(2) + 1 / np.log(3)
    assert rows[0] == pytest.approx([np.log(3), np.log1p(adamic_adar), 2 / 4, 2 / 3, np.log(2)])
    assert rows[1] == pytest.approx([0, 0, 0, 0, np.log(2)])
    assert not rows[2].any()


def test_common_neighbours_of_hubs_are_estimated(monkeypatch):
    monkeypatch.setattr(pairs_module, "MOST_NEIGHBOURS", 10)
    data = kit.dataset([(hub, leaf) for hub in (0, 1) for leaf in range(2, 52)], np.zeros((52, 1)), both_ways=True)
    assert np.expm1(pair_structure(Neighbours(data), np.array([[0, 1]]))[0, 0]) == pytest.approx(50)


def test_an_end_gets_the_mean_of_its_other_labels():
    pairs = np.array([[0, 1], [0, 2], [3, 4]])
    labels = EdgeLabels(pairs, np.array([[100], [6], [0]], np.float32), np.arange(3), 5, directed=False)
    mean, _, log_count = labels.at_ends(np.array([[1, 0]]))[0].T
    assert mean == pytest.approx([0, (6 - 3) / (1 + 2)])  # around the mean of 3, shrunk by two edges
    assert log_count == pytest.approx([0, np.log(2)])


@pytest.mark.parametrize("scope", ["own", "neighbours", "portable", "all"])
def test_an_undirected_edge_has_the_same_row_either_way_round(scope):
    data = replace(ratings(), x=np.random.default_rng(1).normal(size=(NUM_NODES, 3)).astype(np.float32))
    items = np.arange(len(data.labels.y))
    turned = with_labels(data, pairs=data.labels.pairs[::-1].copy())
    rows = auto_kit.table("edge", data).rows(items, scope)
    np.testing.assert_allclose(auto_kit.table("edge", turned).rows(items, scope), rows, atol=1e-5)


def test_the_own_scope_reads_no_edges():
    data = replace(ratings(), x=np.random.default_rng(1).normal(size=(NUM_NODES, 3)).astype(np.float32))
    tables = [auto_kit.table("edge", graph) for graph in (data, data.with_edges(data.edge_index.min(axis=0) > 40))]
    np.testing.assert_array_equal(*(table.rows(np.arange(50), "own") for table in tables))


@pytest.mark.parametrize("directed", [False, True])
def test_an_edge_sees_no_label_of_itself_its_repeat_or_its_reverse(directed):
    data = ratings(directed=directed)
    pairs = data.labels.pairs.copy()
    copies = np.array([0, 1, 2, 3])  # the last is in validation
    pairs[:, copies] = np.column_stack([pairs[:, 0], pairs[:, 0], pairs[::-1, 0], pairs[::-1, 0]])
    data = with_labels(data, pairs=pairs)
    y = data.labels.y.copy()
    y[copies] += 5

    before = auto_kit.table("edge", data)
    after = auto_kit.table("edge", with_labels(data, y=y))
    after.task.target = before.task.target  # whose units follow all the training labels
    np.testing.assert_array_equal(before.rows(copies, "all"), after.rows(copies, "all"))
    others = np.arange(4, 20)
    assert not np.array_equal(before.rows(others, "all"), after.rows(others, "all"))


@pytest.mark.parametrize(
    ("kind", "directed", "metric"),
    [("values", False, "r2"), ("classes", True, "roc_auc"), ("labels", False, "roc_auc")],
)
def test_it_learns_from_the_ends_labels_and_loads_again(tmp_path, kind, directed, metric):
    method, members = auto_kit.fit("edge", ratings(kind, directed), tmp_path, "model.effort=0.3")
    assert "graph network" in members
    assert auto_kit.scores(method, metric)["test"] > 0.85
    np.testing.assert_allclose(auto_kit.outputs(auto_kit.loaded(method)), auto_kit.outputs(method), atol=1e-4)


def test_test_labels_and_threads_change_no_prediction(tmp_path):
    data = ratings()
    y = np.where(data.labels.splits.T == 2, 9 - data.labels.y, data.labels.y)
    first, _ = auto_kit.fit("edge", data, tmp_path / "a")
    second, _ = auto_kit.fit("edge", with_labels(data, y=y), tmp_path / "b", "threads=2")
    np.testing.assert_array_equal(auto_kit.outputs(first), auto_kit.outputs(second))


def test_random_labels_stay_at_chance(tmp_path):
    data = ratings("classes", random=True)
    method, _ = auto_kit.fit("edge", data, tmp_path)
    assert auto_kit.scores(method, "roc_auc")["test"] == pytest.approx(0.5, abs=0.1)

    items, y = method.task.examples["train"]
    rows = method.table.rows(items, "all", training=True)
    correlations = [np.corrcoef(column, y)[0, 1] for column in rows.T if column.std() > 0]
    assert np.abs(correlations).max() < 0.15


def test_new_files_find_nodes_by_id_and_strangers_get_the_portable_blend(cli, tmp_path):
    labels = ratings().labels
    rows = [(*pair, rating) for pair, rating in zip(labels.pairs.T, labels.y[:, 0], strict=True)]

    def write(name, prefix, rows):
        lines = [f"{prefix}{a},{prefix}{b},{rating:.3f}\n" for a, b, rating in rows]
        (tmp_path / name).write_text("source,target,rating\n" + "".join(lines))

    def predict(name):
        code, output = cli("predict", "out", "--out", f"of_{name}", f"dataset.edges={name}")
        assert code == 0, output
        table = csv.DictReader((tmp_path / f"of_{name}").read_text().splitlines())
        by_pair = {(int(row["id"][1:]), int(row["other_id"][1:])): float(row["prediction"]) for row in table}
        return np.array([by_pair[a, b] for a, b, _ in rows])

    write("old.csv", "n", rows[::2])
    write("new.csv", "n", rows[::-1])
    write("strangers.csv", "s", rows)
    files = ["dataset=files", "task=edge", "dataset.edges=old.csv", "dataset.target=rating"]
    code, output = cli(*files, "model=auto", "model.effort=0.2", "threads=1", "output_dir=out")
    assert code == 0, output
    assert np.corrcoef(predict("new.csv")[1::2], labels.y[1::2, 0])[0, 1] > 0.8
    assert abs(np.corrcoef(predict("strangers.csv"), labels.y[:, 0])[0, 1]) < 0.5
