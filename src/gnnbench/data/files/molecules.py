"""A table with a SMILES string in each row, read as a set of graphs."""

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.request import Request


def read_molecules(request: Request) -> Dataset:
    raise NotImplementedError
