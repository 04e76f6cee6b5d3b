"""What RDKit can say about a molecule: its descriptors, and the surroundings of its atoms."""

import numpy as np
from numpy import ndarray

from gnnbench.data.files.molecules.smiles import quiet_rdkit, require_rdkit
from gnnbench.errors import UserError
from gnnbench.tables.patterns import Patterns

# By how their names start. They take over half of the time of all, and far more on a large molecule.
SLOW_DESCRIPTORS = ("qed", "BCUT2D", "Ipc", "AvgIpc", "BertzCT", "BalabanJ", "Chi3", "Chi4", "Kappa3")
LARGEST_DESCRIPTOR = 1e6
MORGAN_RADIUS = 2


def descriptor_names() -> ndarray:
    """Return the names as the bytes of one text. A run stores them, since RDKit's list changes between versions."""
    require_rdkit("model=auto on molecules")
    from rdkit.Chem import Descriptors

    names = [name for name, _ in Descriptors.descList if not name.startswith(SLOW_DESCRIPTORS)]
    return np.frombuffer(" ".join(names).encode(), np.uint8).copy()


def descriptors(smiles: ndarray, stored_names: ndarray) -> ndarray:
    """Return float32 [G, D]. A value that is undefined for a molecule, such as a metal's partial charge, is zero."""
    require_rdkit("This model")
    from rdkit import Chem
    from rdkit.Chem import Descriptors

    functions = dict(Descriptors.descList)
    names = stored_names.tobytes().decode(errors="replace").split()
    if missing := [name for name in names if name not in functions]:
        raise UserError(f"This model reads the descriptor {missing[0]}, which this version of RDKit lacks. Upgrade it.")
    values = np.zeros((len(smiles), len(names)))
    with quiet_rdkit():
        for row, text in enumerate(smiles):
            molecule = Chem.MolFromSmiles(text)
            for column, name in enumerate(names):
                try:
                    values[row, column] = functions[name](molecule)
                except (ArithmeticError, ValueError, RuntimeError):
                    values[row, column] = np.nan
    values[~np.isfinite(values)] = 0
    return values.clip(-LARGEST_DESCRIPTOR, LARGEST_DESCRIPTOR).astype(np.float32)


def morgan_patterns(smiles: ndarray) -> Patterns:
    """The keys are not folded, so two patterns never share a column."""
    from rdkit import Chem
    from rdkit.Chem import rdFingerprintGenerator

    generator = rdFingerprintGenerator.GetMorganGenerator(radius=MORGAN_RADIUS)
    keys = []
    with quiet_rdkit():
        for text in smiles:
            counts = generator.GetSparseCountFingerprint(Chem.MolFromSmiles(text)).GetNonzeroElements()
            keys.append(np.repeat(np.array(list(counts), np.int64), list(counts.values())))
    graphs = np.repeat(np.arange(len(smiles)), list(map(len, keys)))
    return Patterns(graphs, np.concatenate(keys))
