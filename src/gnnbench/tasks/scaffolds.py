"""`split=scaffold`: hold out whole families of molecules, so that the scores are those on new ring systems."""

import logging
from functools import lru_cache

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import SPLITS
from gnnbench.data.files.molecules.smiles import quiet_rdkit, require_rdkit
from gnnbench.errors import UserError
from gnnbench.tasks.settings import ScaffoldSettings
from gnnbench.tasks.splits import Parts, checked_shares

log = logging.getLogger(__name__)

NO_RINGS = ""  # the scaffold that all acyclic molecules share
TRAIN, VAL, TEST = range(len(SPLITS))
UNPLACED = -1


def scaffold(strata: ndarray, smiles: ndarray | None, seed: int, settings: ScaffoldSettings) -> Parts:
    """Shares of the labelled molecules, with no Bemis-Murcko scaffold in two parts."""
    if smiles is None:
        raise UserError(
            "split=scaffold divides molecules by their SMILES, and what this task splits has none. It needs "
            "task=graph, with dataset.smiles=COLUMN or a set such as dataset=esol. Otherwise use split=random."
        )
    require_rdkit("split=scaffold")
    labelled = np.flatnonzero(strata >= 0)
    if not len(labelled):
        return labelled, labelled, labelled
    scaffolds = _scaffolds(tuple(smiles))[labelled]
    names, group_of_item, sizes = np.unique(scaffolds, return_inverse=True, return_counts=True)

    wanted = _wanted_sizes(len(labelled), settings)
    part_of_group = _place_groups(sizes, wanted, seed, train_takes_rest=settings.train is None)
    train, val, test = (labelled[part_of_group[group_of_item] == part] for part in (TRAIN, VAL, TEST))
    _check_sizes((train, val, test), wanted, names, sizes)
    message = "The %d labelled molecules have %d scaffolds. Split by those, %d train, %d validate and %d test."
    log.info(message, len(labelled), len(names), len(train), len(val), len(test))
    if names[0] == NO_RINGS:
        log.info("The %d molecules with no ring count as one scaffold.", sizes[0])
    return train, val, test


@lru_cache(maxsize=1)  # every seed of a job asks for the same ones
def _scaffolds(smiles: tuple[str, ...]) -> ndarray:
    """Return object [G]: each molecule's rings and the chains between them, as canonical SMILES."""
    from rdkit import Chem
    from rdkit.Chem.Scaffolds import MurckoScaffold

    scaffolds = []
    with quiet_rdkit():
        for number, text in enumerate(smiles):
            molecule = Chem.MolFromSmiles(str(text))
            if molecule is None:
                raise UserError(f"split=scaffold: RDKit cannot parse '{text}', the SMILES of graph {number}.")
            # Neither stereo marks nor atom numbers, as in [CH2:1], make another scaffold.
            Chem.RemoveStereochemistry(molecule)
            if ":" in text:
                for atom in molecule.GetAtoms():
                    atom.SetAtomMapNum(0)
            scaffolds.append(MurckoScaffold.MurckoScaffoldSmiles(mol=molecule))
    return np.array(scaffolds, dtype=object)


def _wanted_sizes(num_items: int, settings: ScaffoldSettings) -> list[int]:
    """Return the number of molecules that each part should have."""
    val, test = checked_shares(settings)
    train = 1 - val - test if settings.train is None else settings.train
    return [max(round(share * num_items), 1) for share in (train, val, test)]


def _place_groups(sizes: ndarray, wanted: list[int], seed: int, train_takes_rest: bool) -> ndarray:
    """Return each group's part. As in Chemprop, a group is large if it would fill over half of a held-out part.

    Chemprop fills the training part first. Here it comes last, so that the small parts get their exact sizes.
    """
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    is_large = sizes[shuffled] > min(wanted[VAL], wanted[TEST]) / 2
    small = shuffled[~is_large]
    large = shuffled[is_large]
    part_of_group = np.full(len(sizes), UNPLACED)

    def fill(part: int, groups: ndarray) -> None:
        room = wanted[part]
        # First the groups that fit. Then one that does not, if the part is nearer to its size with it than without.
        for may_overflow in (False, True):
            for group in groups[part_of_group[groups] == UNPLACED]:
                fits = sizes[group] < 2 * room if may_overflow else sizes[group] <= room
                if fits:
                    part_of_group[group] = part
                    room -= sizes[group]

    fill(TEST, np.concatenate([small, large]))
    fill(VAL, np.concatenate([small, large]))
    if train_takes_rest:
        part_of_group[part_of_group == UNPLACED] = TRAIN
    else:
        fill(TRAIN, np.concatenate([large, small]))
    return part_of_group


def _check_sizes(parts: Parts, wanted: list[int], names: ndarray, sizes: ndarray) -> None:
    """Refuse a part with less than half of its share. Filling never gives a held-out part twice its share."""
    for split, part, size in zip(SPLITS, parts, wanted, strict=True):
        if len(part) >= size / 2:
            continue
        commonest = names[sizes.argmax()]
        have_it = "have no ring, which counts as one" if commonest == NO_RINGS else f"have the commonest, {commonest}"
        raise UserError(
            f"split=scaffold finds only {len(part)} of the {size} molecules for the {split} part. "
            f"The {sizes.sum()} labelled molecules have {len(names)} scaffold(s), and {sizes.max()} {have_it}. "
            "Change split.val and split.test, or use split=random."
        )
