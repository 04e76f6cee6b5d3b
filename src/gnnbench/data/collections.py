"""Public sets of graphs: TU's, MoleculeNet's, and scikit-learn's digits."""

import importlib.util
from dataclasses import replace
from typing import Any

import numpy as np
from torch_geometric.datasets import MoleculeNet, TUDataset

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError


def tu(root: str, name: str, attributes: bool) -> Dataset:
    """Node and edge labels are one-hot features; `attributes` adds the real-valued ones."""
    source = TUDataset(root, name, use_node_attr=attributes, use_edge_attr=attributes)
    data = from_pyg(source)
    if not attributes:
        return data
    return replace(
        data,
        unscaled=np.arange(source.num_node_features) < source.num_node_attributes,
        edge_unscaled=np.arange(source.num_edge_features) < source.num_edge_attributes,
    )


def molecules(root: str, name: str) -> Dataset:
    """Atoms and bonds with one-hot properties."""
    if importlib.util.find_spec("rdkit") is None:
        raise UserError(f"{name} needs RDKit to read its molecules: pip install rdkit")
    data = from_pyg(MoleculeNet(root, name))
    return replace(data, x=_one_hot(data.x), edge_attr=_one_hot(data.edge_attr))


def _one_hot(codes: Any) -> np.ndarray:
    return np.hstack([column[:, None] == np.unique(column) for column in codes.T]).astype(np.float32)


def digits() -> Dataset:
    """1,797 images of 8 by 8 pixels. A pixel knows its ink and its place, and is joined to its eight neighbours."""
    from sklearn.datasets import load_digits  # a second to import

    images, y = load_digits(return_X_y=True)
    place = np.indices((8, 8)).reshape(2, 64).T
    grid = np.array(np.nonzero(abs(place[:, None] - place).max(axis=2) == 1))
    return Dataset(
        num_nodes=images.size,
        edge_index=(grid[:, None] + 64 * np.arange(len(y))[:, None]).reshape(2, -1),
        x=np.c_[images.ravel(), np.tile(place, (len(y), 1))].astype(np.float32),
        unscaled=np.ones(3, bool),
        labels=Labels("graph", "classes", y.astype(np.int64), list("0123456789")),
        batch=np.arange(len(y)).repeat(64),
    )
