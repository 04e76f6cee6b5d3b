from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from kit import method
from torch_geometric.utils import from_smiles

from gnnbench.data.dataset import fingerprint
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError
from gnnbench.tasks.dividing import Items, divide
from gnnbench.tasks.settings import ScaffoldSettings

murcko = pytest.importorskip("rdkit.Chem.Scaffolds.MurckoScaffold")

BENZENES = ["C" * size + "c1ccccc1" for size in range(20)]
CHAINS = ["C" * size for size in range(1, 21)]
RINGS = [f"{side}C1{'C' * size}{atom}1" for size in range(1, 11) for atom in "CNO" for side in ("", "F")]
SMILES = BENZENES + CHAINS + RINGS


def split(smiles, seed=0, given=None, strata=None, **shares):
    strata = np.zeros(len(smiles), np.int64) if strata is None else strata
    items = Items("labelled graphs", strata, given, smiles=np.array(smiles, object))
    return divide(items, ScaffoldSettings(**({"val": 0.1, "test": 0.1} | shares)), seed)


def assert_no_shared_scaffold(smiles, parts):
    scaffolds = [{murcko.MurckoScaffoldSmiles(str(smiles[item])) for item in part} for part in parts]
    assert all(a.isdisjoint(b) for a, b in combinations(scaffolds, 2))


@pytest.mark.parametrize("seed", range(3))
def test_scaffolds_stay_together_and_large_ones_train(seed):
    parts = split(SMILES, seed)
    assert [len(part) for part in parts] == [80, 10, 10]
    assert sorted(np.concatenate(parts)) == list(range(100))
    assert set(range(40)) <= set(parts[0])
    assert_no_shared_scaffold(SMILES, parts)


def test_the_seed_decides_and_a_split_column_does_not():
    test = split(SMILES)[2].tolist()
    assert split(SMILES, given=np.arange(100)[None] % 3)[2].tolist() == test
    assert split(SMILES, seed=1)[2].tolist() != test


def test_shares_count_labelled_molecules():
    strata = np.repeat([-1, 0], [20, 80])
    parts = split(SMILES, strata=strata, train=0.5, val=0.2, test=0.1)
    assert [len(part) for part in parts] == [40, 16, 8]
    assert np.concatenate(parts).min() == 20
    with pytest.raises(UserError, match="more than 1"):
        split(SMILES, train=0.9)


def test_large_scaffolds_are_held_out_if_there_are_no_others():
    smiles = [f"{'C' * side}C1{'C' * size}C1" for size in range(1, 7) for side in range(5)]
    assert [len(part) for part in split(smiles)] == [20, 5, 5]


def test_spellings_and_stereoisomers_share_a_scaffold():
    decalins = ["C1CC[C@H]2CCCC[C@@H]2C1", "C1CC[C@H]2CCCC[C@H]2C1", "C12CCCCC1CCC[CH2:7]2"]
    with pytest.raises(UserError, match="have 1 scaffold"):
        split(decalins)


def test_too_few_scaffolds_are_refused():
    with pytest.raises(UserError, match=r"20 have no ring.*split=random"):
        split([*CHAINS, "C1CC1"])


@pytest.mark.parametrize("data", ["dataset=synthetic_graphs", "task=node", "task=link"])
def test_data_with_no_smiles_is_refused(data):
    with pytest.raises(UserError, match=r"split=scaffold .* dataset\.smiles"):
        method(data, "split=scaffold")


def test_pygs_molecules_are_split_by_their_attribute():
    graphs = [from_smiles(smiles).update({"y": torch.tensor([len(smiles) / 3])}) for smiles in SMILES]
    task = method("dataset=synthetic_graphs", "split=scaffold", data=from_pyg(graphs)).task
    assert task.examples["test"].items.tolist() == split(SMILES)[2].tolist()


def test_the_built_in_esol(real_data):
    task = method("dataset=esol", "split=scaffold", f"data_dir={real_data('esol')}").task
    parts = [examples.items for examples in task.examples.values()]
    assert [len(part) for part in parts] == [902, 113, 113]
    assert_no_shared_scaffold(task.data.smiles, parts)
    assert fingerprint(task.data) == fingerprint(replace(task.data, smiles=None))
