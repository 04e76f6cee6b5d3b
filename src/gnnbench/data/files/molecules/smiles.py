"""From one SMILES string to RDKit's molecule, or to the reason why it is none."""

import importlib.util
import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from gnnbench.errors import UserError

if TYPE_CHECKING:
    from rdkit.Chem import Mol

MAX_CHARACTERS = 5000  # RDKit's searches for rings and scaffolds grow much faster than the molecule
MAX_STEREO_STEPS = 1_250_000  # about a second; on some cages the search for R and S would not end
STEREO_MARKS = re.compile(r"[@/\\]")
WITH_EXTENSIONS = re.compile(r"\S+\s+\|.*\|")  # CXSMILES, such as "C[C@H](N)O |&1:1|"
LOG_PREFIX = re.compile(r"^\[[\d:]+\] (SMILES Parse Error: )?")
ECHO_OF_INPUT = re.compile(r" (while parsing|for input):.*")


class InvalidSmiles(Exception):
    """A string is no molecule. The message says why."""


def require_rdkit(needed_by: str) -> None:
    if importlib.util.find_spec("rdkit") is None:
        raise UserError(f"{needed_by} needs RDKit, the extra `chem`, to read molecules: pip install rdkit")


def quiet_rdkit() -> AbstractContextManager[object]:
    """Keep RDKit's own messages off the terminal for the length of a `with` block."""
    from rdkit import rdBase

    return rdBase.BlockLogs()


def parse(smiles: str) -> "Mol":
    """Return the molecule, with R, S, E and Z in the property `_CIPCode` of its atoms and bonds."""
    from rdkit import Chem

    _check_text(smiles)
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        raise InvalidSmiles(_reason(smiles))
    if molecule.GetNumAtoms() == 0:
        raise InvalidSmiles("it has no atoms")
    if STEREO_MARKS.search(smiles):
        _label_stereo(molecule)
    return molecule


def is_molecule(text: str) -> bool:
    try:
        with quiet_rdkit():
            parse(text)
    except InvalidSmiles:
        return False
    return True


def _check_text(smiles: str) -> None:
    """Refuse what RDKit would read only a part of, without a word."""
    if not smiles:
        raise InvalidSmiles("it is empty")
    if len(smiles) > MAX_CHARACTERS:
        raise InvalidSmiles(f"it has {len(smiles):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if not (smiles.isascii() and smiles.isprintable()):
        stray = next(character for character in smiles if not (character.isascii() and character.isprintable()))
        raise InvalidSmiles(f"it holds the character {stray!a}")
    if " " in smiles and not WITH_EXTENSIONS.fullmatch(smiles):
        raise InvalidSmiles("it holds a space, and RDKit would take what follows for a name")


def _reason(smiles: str) -> str:
    """Ask RDKit why it does not read a string."""
    from rdkit import Chem, rdBase

    unchecked = Chem.MolFromSmiles(smiles, sanitize=False)
    problems = [] if unchecked is None else Chem.DetectChemistryProblems(unchecked)
    if problems:
        return "RDKit says: " + problems[0].Message().strip()
    if hasattr(rdBase, "CaptureErrorLog"):  # older versions can only print what is wrong with the syntax
        with rdBase.CaptureErrorLog() as captured:
            Chem.MolFromSmiles(smiles)
        if captured.messages:
            first_line = captured.messages.splitlines()[0]
            return "RDKit says: " + ECHO_OF_INPUT.sub("", LOG_PREFIX.sub("", first_line))
    return "RDKit cannot parse it"


def _label_stereo(molecule: "Mol") -> None:
    """RDKit's own tags, such as clockwise, depend on the order in which the atoms were written. These do not."""
    from rdkit.Chem import rdCIPLabeler

    try:
        rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=MAX_STEREO_STEPS)
    except RuntimeError as error:
        raise InvalidSmiles(f"RDKit cannot label its stereochemistry: {error}") from None
