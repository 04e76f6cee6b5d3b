"""RDKit's molecules as graphs. Their features depend neither on the file nor on how a molecule was spelt.

Saved models read these features by position, and docs/molecules.md lists them.
"""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gnnbench.data.dataset import Dataset

if TYPE_CHECKING:
    from rdkit.Chem import Atom, Bond, Mol

ELEMENTS = "H B C N O F Na Mg Si P S Cl K Ca Fe Zn Se Br Sn I"
MASS_UNIT = 100  # daltons, which brings a mass to the scale of the other features


@dataclass(frozen=True)
class Feature:
    """A property of an atom or a bond. With `values`, each has a column, and any other value is all zeros."""

    name: str
    read: Callable[[Any], Any]  # from RDKit's atom or bond
    values: Sequence[object] = ()

    @property
    def width(self) -> int:
        return len(self.values) or 1


def _stereo_label(part: "Atom | Bond") -> str:
    return part.GetProp("_CIPCode").upper() if part.HasProp("_CIPCode") else ""


ATOM_FEATURES = (
    Feature("atom_element", lambda atom: atom.GetSymbol(), ELEMENTS.split()),
    Feature("atom_degree", lambda atom: atom.GetDegree(), range(7)),
    Feature("atom_hydrogens", lambda atom: atom.GetTotalNumHs(), range(5)),
    Feature("atom_hybridization", lambda atom: atom.GetHybridization().name, ("SP", "SP2", "SP3", "SP3D", "SP3D2")),
    Feature("atom_chirality", _stereo_label, ("R", "S")),
    Feature("atom_charge", lambda atom: atom.GetFormalCharge()),
    Feature("atom_radical_electrons", lambda atom: atom.GetNumRadicalElectrons()),
    Feature("atom_aromatic", lambda atom: atom.GetIsAromatic()),
    Feature("atom_in_ring", lambda atom: atom.IsInRing()),
    Feature("atom_mass", lambda atom: atom.GetMass() / MASS_UNIT),
)
BOND_FEATURES = (
    Feature("bond_type", lambda bond: bond.GetBondType().name, ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")),
    Feature("bond_stereo", _stereo_label, ("E", "Z")),
    Feature("bond_conjugated", lambda bond: bond.GetIsConjugated()),
    Feature("bond_in_ring", lambda bond: bond.IsInRing()),
)
FEATURE_NAMES = tuple(feature.name for feature in (*ATOM_FEATURES, *BOND_FEATURES))
NUM_ATOM_COLUMNS = sum(feature.width for feature in ATOM_FEATURES)


class _Rows:
    """The features of many atoms, or of many bonds. Few of them differ, so each distinct row is kept once."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self.names = [feature.name for feature in features for _ in range(feature.width)]
        self._distinct: dict[tuple[Any, ...], int] = {}
        self._positions = array("i")  # of each row among the distinct ones

    def add(self, part: "Atom | Bond") -> None:
        properties = tuple([feature.read(part) for feature in self.features])
        self._positions.append(self._distinct.setdefault(properties, len(self._distinct)))

    def matrix(self) -> np.ndarray:
        """Return float32 [R, F]."""
        distinct_rows = np.array([self._encode(properties) for properties in self._distinct], np.float32)
        return distinct_rows.reshape(-1, len(self.names))[np.asarray(self._positions)]

    def _encode(self, properties: tuple[Any, ...]) -> list[float]:
        row: list[float] = []
        for feature, found in zip(self.features, properties, strict=True):
            if feature.values:
                row += [found == value for value in feature.values]
            else:
                row.append(found)
        return row


class MoleculeGraphs:
    """Takes molecules one at a time, as all of RDKit's objects at once would fill the memory."""

    def __init__(self) -> None:
        self.num_atoms = 0
        self._sizes: list[int] = []
        self._atoms = _Rows(ATOM_FEATURES)
        self._bonds = _Rows(BOND_FEATURES)
        self._ends = array("q")  # two for each bond

    def add(self, molecule: "Mol") -> None:
        size = molecule.GetNumAtoms()
        # By index, since RDKit's GetAtoms and GetBonds are slow to step through.
        for index in range(size):
            self._atoms.add(molecule.GetAtomWithIdx(index))
        for index in range(molecule.GetNumBonds()):
            bond = molecule.GetBondWithIdx(index)
            self._bonds.add(bond)
            self._ends.append(self.num_atoms + bond.GetBeginAtomIdx())
            self._ends.append(self.num_atoms + bond.GetEndAtomIdx())
        self._sizes.append(size)
        self.num_atoms += size

    def dataset(self) -> Dataset:
        """Return the molecules side by side, with each bond listed both ways."""
        one_way = np.asarray(self._ends, np.int64).reshape(-1, 2).T
        bonds = self._bonds.matrix()
        return Dataset(
            num_nodes=self.num_atoms,
            edge_index=np.ascontiguousarray(np.hstack([one_way, one_way[::-1]])),
            x=self._atoms.matrix(),
            edge_attr=np.vstack([bonds, bonds]),
            batch=np.arange(len(self._sizes)).repeat(self._sizes),
            unscaled=np.zeros(len(self._atoms.names), bool),
            edge_unscaled=np.zeros(len(self._bonds.names), bool),
            x_names=self._atoms.names,
            edge_attr_names=self._bonds.names,
        )
