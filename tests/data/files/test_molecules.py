import csv
import logging
import sys
from pathlib import Path

import numpy as np
import pytest
from torch_geometric.utils import from_smiles
from torch_geometric.utils.smiles import e_map, x_map

from gnnbench.data.files.molecules import molecule_table as molecules
from gnnbench.errors import UserError
from gnnbench.tasks.copies import copy_keys
from gnnbench.tasks.features import dense
from gnnbench.tasks.leaks import find_leaks

Chem = pytest.importorskip("rdkit.Chem")

EXAMPLE = Path(__file__).parents[3] / "examples/molecules.csv"
VARIED = ["CC(=O)Oc1ccccc1C(=O)O", "C", "[Na+].[Cl-]", "N#CC1CC1", "[CH3]", "C[N+](C)(C)C.[Br-]", "O=S(=O)(O)O"]


def table(smiles, **columns):
    columns = {"smiles": smiles, "y": [row + 0.5 for row in range(len(smiles))]} | columns
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


@pytest.fixture
def load(read):
    return lambda graphs, **options: read(graphs=graphs, **({"smiles": "smiles", "target": "y"} | options))


def feature(data, name):
    values, names = (data.x, data.x_names) if name in data.x_names else (data.edge_attr, data.edge_attr_names)
    return dense(values)[:, np.array(names) == name]


@pytest.mark.parametrize("smiles", VARIED)
def test_the_graph_and_its_features_are_pygs(load, smiles):
    data = load(table([smiles]))
    oracle = from_smiles(smiles)
    atoms = {key: np.array(x_map[key])[codes] for key, codes in zip(x_map, oracle.x.numpy().T, strict=True)}
    bonds = {key: np.array(e_map[key])[codes] for key, codes in zip(e_map, oracle.edge_attr.numpy().T, strict=True)}
    order = np.lexsort(data.edge_index[::-1])
    elements = [1, 5, 6, 7, 8, 9, 11, 12, 14, 15, 16, 17, 19, 20, 26, 30, 34, 35, 50, 53]
    expected = {
        "atom_element": atoms["atomic_num"][:, None] == elements,
        "atom_degree": (atoms["degree"] - atoms["num_hs"])[:, None] == range(7),
        "atom_hydrogens": atoms["num_hs"][:, None] == range(5),
        "atom_hybridization": atoms["hybridization"][:, None] == ["SP", "SP2", "SP3", "SP3D", "SP3D2"],
        "atom_charge": atoms["formal_charge"][:, None],
        "atom_radical_electrons": atoms["num_radical_electrons"][:, None],
        "atom_aromatic": atoms["is_aromatic"][:, None],
        "atom_in_ring": atoms["is_in_ring"][:, None],
    }
    for name, values in expected.items():
        assert np.array_equal(feature(data, name), values), name
    assert np.array_equal(data.edge_index[:, order], oracle.edge_index)
    types = bonds["bond_type"][:, None] == ["SINGLE", "DOUBLE", "TRIPLE", "AROMATIC"]
    assert np.array_equal(feature(data, "bond_type")[order], types)
    assert np.array_equal(feature(data, "bond_conjugated")[order, 0], bonds["is_conjugated"])
    assert (data.x.shape[1], data.edge_attr.shape[1]) == (44, 8)


def test_worked_values(load):
    data = load(table(["C[C@H](N)C(=O)O", "[Hg]", "C/C=C\\C", "C1CC1C"]))  # L-alanine is S
    assert data.batch.tolist() == [0] * 6 + [1] + [2] * 4 + [3] * 4
    assert np.argwhere(feature(data, "atom_chirality")).tolist() == [[1, 1]]
    assert not feature(data, "atom_element")[6].any()
    assert feature(data, "atom_mass")[6, 0] == pytest.approx(2.0059)
    assert data.edge_index[:, feature(data, "bond_stereo")[:, 1] == 1].tolist() == [[8, 9], [9, 8]]
    assert sorted(data.edge_index[0, feature(data, "bond_in_ring")[:, 0] == 1]) == [11, 11, 12, 12, 13, 13]


def test_spellings_of_a_molecule_are_copies_and_its_mirror_image_is_not(load):
    smiles = ["C[C@H](N)C(=O)O", "N[C@@H](C)C(=O)O", "C[C@@H](N)C(=O)O", "c1ccccc1O", "[H]OC1=CC=CC=C1"]
    smiles += ["F/C=C/F", "C(\\F)=C/F", "F/C=C\\F"]
    data = load(table(smiles, heat=np.arange(8) / 3), columns="heat")
    keys = copy_keys(data, data.labels).tolist()
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3, 3, 5, 5, 7]
    assert data.smiles.tolist() == data.graph_ids.tolist() == smiles


def test_the_leak_check_keeps_chemistry_and_drops_a_copy(load):
    smiles = [atom * size for size in range(1, 16) for atom in "CS"]
    y = [0, 1] * 15
    data = load(table(smiles, y=y, copy_of_y=y), columns="copy*")
    assert [leak["name"] for leak in find_leaks(data, np.arange(30), [])] == ["copy_of_y"]


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("C1CC", "RDKit"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("", "empty"),
        ("CC O", "space"),
        ("CC\N{EN DASH}", "character"),
        pytest.param("C" * 5001, "limit", id="long"),
    ],
)
def test_a_row_with_no_molecule_is_named(load, capfd, smiles, reason):
    with pytest.raises(UserError, match=rf"data row 2: .*{reason}.*2 of 4 \(data rows: 2, 4\).*invalid_smiles=drop"):
        load(table(["CC", smiles, "CO", "xyz"]))
    assert capfd.readouterr() == ("", "")


def test_dropped_rows_take_their_cells_with_them(load, caplog):
    text = table(["CC", "xyz", "O"], mol_id=["a", "b", "c"], heat=[5, 6, 7], split=["train", "val", "test"])
    data = load(text, invalid_smiles="drop", columns="heat")
    assert (data.graph_ids.tolist(), data.smiles.tolist()) == (["a", "c"], ["CC", "O"])
    assert (data.labels.y.tolist(), data.labels.splits.tolist()) == ([[0.5], [2.5]], [[0, 2]])
    assert feature(data, "heat")[:, 0].tolist() == [5, 5, 7]
    assert "dropped: 1 of 3 (data rows: 2)" in caplog.text


def test_other_labels_are_no_features(load, caplog):
    caplog.set_level(logging.INFO)
    text = table(["C", "N", "O"], y=[1, "", 0], other=[0, 1, ""])
    assert "other" not in load(text).x_names
    assert "left out (unless in dataset.columns): other" in caplog.text
    both = load(text, target=["y", "other"]).labels
    assert both.kind == "labels"
    assert np.array_equal(both.y, [[1, 0], [np.nan, 1], [0, np.nan]], equal_nan=True)


@pytest.mark.parametrize(
    ("columns", "options", "ids"),
    [
        ({"name": "ab", "Compound ID": "cd"}, {}, "cd"),
        ({"name": "ab", "mol_id": ["c", ""]}, {}, "ab"),
        ({"name": "ab", "code": "cc"}, {"id": "code"}, "cc"),
        ({"lab_id": "aa"}, {"categories": "lab_id"}, "CN"),
    ],
)
def test_ids(load, columns, options, ids):
    assert load(table("CN", **columns), **options).graph_ids.tolist() == list(ids)


@pytest.mark.parametrize(("text", "column"), [("CCO ethanol\nC methane\n", 0), ("CCO\nC\n", 0), ("CCO\nC\n", -1)])
def test_the_first_row_of_a_smi_file_is_a_molecule(load, write, text, column):
    encoding = load(table("CN")).encoding
    path = write("new.smi", text)
    assert load(path, smiles=column, encoding=encoding).smiles.tolist() == ["CCO", "C"]
    with pytest.raises(UserError, match="no header"):
        load(path, encoding=encoding)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"smiles": "name", "invalid_smiles": "drop"}, r"No row .* dataset\.smiles"),
        ({"smiles": "*"}, "takes one column"),
        ({"directed": True}, r"dataset\.directed"),
        ({"columns": "nme"}, "no column 'nme'"),
        ({"text": "smiles"}, r"out of dataset\.text"),
    ],
)
def test_refused_settings(load, options, message):
    with pytest.raises(UserError, match=message):
        load(table("CN", name=["methane", "ammonia"]), **options)


def test_the_limit_on_atoms(load, monkeypatch):
    monkeypatch.setattr(molecules, "MAX_ATOMS", 4)
    with pytest.raises(UserError, match="row 2, has 5 atoms"):
        load(table(["CC", "CCC", "C"]))


def test_without_rdkit(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(UserError, match="pip install rdkit"):
        load(table("CN"))


def test_new_molecules_are_predicted_as_the_old_were(cli, train):
    def predictions(*overrides):
        code, output = cli("predict", job.path, "--out", "out.csv", *overrides)
        assert code == 0, output
        return {row["id"]: float(row["prediction"]) for row in csv.DictReader(Path("out.csv").read_text().splitlines())}

    data = ["dataset=files", "task=graph", f"dataset.graphs={EXAMPLE}", "dataset.smiles=smiles", "dataset.target=logp"]
    job = train(*data, "split=scaffold", "model=mpnn")
    old = predictions()
    Path("new.csv").write_text("smiles\nOCC\n[U]\n")
    assert predictions("dataset.graphs=new.csv")["OCC"] == pytest.approx(old["ethanol"], abs=1e-4)
    Path("new.csv").write_text("smiles\nC\n")  # with no bond at all
    assert predictions("dataset.graphs=new.csv")["C"] == pytest.approx(old["methane"], abs=1e-4)


def test_a_real_table(load, real_data):
    path = real_data("user-files/molecules") / "user-files/molecules/freesolv.csv"
    oracle = [Chem.MolFromSmiles(row["smiles"]) for row in csv.DictReader(path.read_text().splitlines())]
    data = load(path, target="target")
    assert np.bincount(data.batch).tolist() == [molecule.GetNumAtoms() for molecule in oracle]
    assert data.num_edges == 2 * sum(molecule.GetNumBonds() for molecule in oracle)
