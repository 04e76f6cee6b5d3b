import csv
from dataclasses import replace

import auto_kit
import kit
import numpy as np
import pytest

from gnnbench.data import synthetic
from gnnbench.data.dataset import Labels
from gnnbench.data.settings import SyntheticGraphSettings
from gnnbench.errors import UserError
from gnnbench.tables import molecules
from gnnbench.tables.patterns import Patterns, commonest, count_patterns, subtree_patterns


def rings(kind="classes", count=100, seed=0):
    data = synthetic.graphs(SyntheticGraphSettings(num_graphs=count, seed=seed))
    y = data.labels.y
    names = data.labels.names
    sizes = np.bincount(data.batch)
    if kind == "values":
        y = np.column_stack([y * 10 + sizes, sizes]).astype(np.float32)
    if kind == "labels":
        y = np.column_stack([y, sizes > 10]).astype(np.float32)
    if kind != "classes":
        y[::7, 1] = np.nan
    return replace(data, labels=Labels("graph", kind, y, names, auto_kit.fixed_split(count)))


def with_y(data, y):
    return replace(data, labels=replace(data.labels, y=y))


def names_as_stored(text):
    return np.frombuffer(text.encode(), np.uint8)


def test_pooled_columns():
    """A triangle, a path of two nodes and a lone node, with their nodes mixed."""
    labels = Labels("graph", "values", np.float32([[1], [2], [3]]), ["y"], np.int8([[0, 1, 2]]))
    x = [[1], [10], [2], [20], [6], [7]]
    fields = {"batch": np.array([0, 1, 0, 1, 0, 2]), "labels": labels}
    table = auto_kit.table("graph", kit.dataset([(0, 2), (2, 4), (4, 0), (1, 3)], x, both_ways=True, **fields))
    rows = table.rows(np.arange(3), "neighbours")
    np.testing.assert_allclose(rows[:, :3], [[np.log(4), 3, 9], [np.log(3), 15, 30], [np.log(2), 7, 7]], rtol=1e-6)
    np.testing.assert_allclose(rows[:, 3:5], [[np.log(7), 1], [np.log(3), 1], [0, 0]], rtol=1e-6)
    np.testing.assert_array_equal(table.rows(np.arange(3), "own"), rows[:, :3])
    assert np.isfinite(table.rows(np.arange(3), "portable")).all()


def test_patterns_tell_graphs_apart_however_they_are_numbered():
    paths_and_a_triangle = [(0, 1), (1, 2), (3, 5), (5, 4), (6, 7), (7, 8), (8, 6)]
    data = kit.dataset(paths_and_a_triangle, np.ones((9, 1)), both_ways=True)
    patterns = subtree_patterns(data, np.arange(9) // 3)
    path, other_path, triangle = count_patterns(patterns, np.unique(patterns.keys), 3).toarray()
    np.testing.assert_array_equal(path, other_path)
    assert path.sum() == triangle.sum() == 9
    assert path @ triangle == 3  # after one hop, the middle of a path looks like a corner


def test_only_patterns_of_several_training_graphs_get_columns():
    patterns = Patterns(np.array([0, 1, 2, 0, 0, 0, 3, 4, 5]), np.array([7, 7, 7, 8, 8, 8, 9, 9, 9]))
    assert commonest(patterns, np.arange(3), count=5).tolist() == [7]


@pytest.mark.parametrize(("kind", "metric"), [("classes", "accuracy"), ("labels", "roc_auc"), ("values", "r2")])
def test_it_learns_what_only_the_edges_tell_and_predicts_new_graphs(tmp_path, kind, metric):
    method, members = auto_kit.fit("graph", rings(kind), tmp_path)
    assert "graph network" in members
    assert auto_kit.scores(method, metric)["test"] > 0.85
    np.testing.assert_allclose(auto_kit.outputs(auto_kit.loaded(method)), auto_kit.outputs(method), atol=1e-4)

    new = rings(kind, count=30, seed=1)
    assert method.task.score(metric, auto_kit.loaded(method, new).predict(np.arange(30)), new.labels.y) > 0.85


def test_graphs_with_no_features_and_virtual_nodes(tmp_path):
    data = replace(rings(), x=None)
    data = with_y(data, (np.bincount(data.batch) > 10).astype(np.int64))
    method, _ = auto_kit.fit("graph", data, tmp_path, "transforms=[virtual_node]")
    assert auto_kit.scores(method, "accuracy")["test"] > 0.9


def test_test_labels_and_threads_change_no_prediction(tmp_path):
    data = rings()
    y = np.where(data.labels.splits[0] == 2, 1 - data.labels.y, data.labels.y)
    first, _ = auto_kit.fit("graph", data, tmp_path / "a")
    second, _ = auto_kit.fit("graph", with_y(data, y), tmp_path / "b", "threads=2")
    np.testing.assert_array_equal(auto_kit.outputs(first), auto_kit.outputs(second))


def test_random_labels_stay_at_chance(tmp_path):
    data = with_y(rings(count=600), np.random.default_rng(5).integers(2, size=600))
    method, _ = auto_kit.fit("graph", data, tmp_path, "model.effort=0.05")
    assert auto_kit.scores(method, "roc_auc")["test"] == pytest.approx(0.5, abs=0.13)


def test_descriptors_follow_their_stored_names():
    pytest.importorskip("rdkit")
    values = molecules.descriptors(np.array(["CCO", "c1ccccc1"]), names_as_stored("RingCount MolWt"))
    np.testing.assert_allclose(values, [[0, 46.069], [1, 78.114]], rtol=1e-4)
    with pytest.raises(UserError, match="NoSuchDescriptor"):
        molecules.descriptors(np.array(["CCO"]), names_as_stored("MolWt NoSuchDescriptor"))


def test_descriptors_of_odd_molecules_are_finite():
    pytest.importorskip("rdkit")
    smiles = np.array(["[Na+].[Cl-]", "[H][H]", "[H+]", "C[Hg]Cl", "[U]", "*C", "C" * 300])
    assert np.isfinite(molecules.descriptors(smiles, molecules.descriptor_names())).all()


def test_morgan_patterns_do_not_depend_on_spelling():
    pytest.importorskip("rdkit")
    patterns = molecules.morgan_patterns(np.array(["CCO", "OCC", "COC"]))
    ethanol, again, ether = count_patterns(patterns, np.unique(patterns.keys), 3).toarray()
    np.testing.assert_array_equal(ethanol, again)
    assert ether.max() == 2
    assert ethanol.max() == 1


def test_molecules_from_files(cli, tmp_path):
    """The target counts carbons and nitrogens."""
    pytest.importorskip("rdkit")
    smiles = [
        start + "C" * length + end for start in ("", "N", "F") for length in range(1, 13) for end in ("O", "N", "S")
    ]
    values = [text.count("C") - 3 * text.count("N") for text in smiles]
    (tmp_path / "old.csv").write_text("smiles,y\n" + "".join(f"{s},{y}\n" for s, y in zip(smiles, values, strict=True)))
    (tmp_path / "new.csv").write_text("smiles\nClCCCCCCCCCO\nNCC(C)N\n[Na+]\n")
    files = ["dataset=files", "task=graph", "dataset.graphs=old.csv", "dataset.smiles=smiles", "dataset.target=y"]
    code, output = cli(*files, "model=auto", "model.effort=0.3", "threads=1", "output_dir=out")
    assert code == 0, output

    code, output = cli("predict", "out", "--out", "new_y.csv", "dataset.graphs=new.csv")
    assert code == 0, output
    predictions = [
        float(row["prediction"]) for row in csv.DictReader((tmp_path / "new_y.csv").read_text().splitlines())
    ]
    assert predictions[:2] == pytest.approx([9, -3], abs=2.5)
    assert np.isfinite(predictions[2])
