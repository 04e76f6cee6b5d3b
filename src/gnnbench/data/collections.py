"""Public sets of graphs: TU's, MoleculeNet's, and scikit-learn's digits."""

from dataclasses import replace

import numpy as np
from torch_geometric.datasets import MoleculeNet, TUDataset

from gnnbench.data.dataset import Dataset, Labels
from gnnbench.data.files.molecules.smiles import require_rdkit
from gnnbench.data.pyg import from_pyg
from gnnbench.data.settings import DigitSettings, MoleculeSettings, TUSettings

DIGIT_SIDE = 8  # in pixels


def tu(settings: TUSettings, root: str) -> Dataset:
    """Read a set of the TU collection. Its node and edge labels become one-hot features."""
    source = TUDataset(root, settings.name, use_node_attr=settings.attributes, use_edge_attr=settings.attributes)
    data = from_pyg(source)
    if not settings.attributes:
        return data
    # PyG puts the real-valued attributes before the one-hot labels.
    return replace(
        data,
        unscaled=np.arange(source.num_node_features) < source.num_node_attributes,
        edge_unscaled=np.arange(source.num_edge_features) < source.num_edge_attributes,
    )


def molecules(settings: MoleculeSettings, root: str) -> Dataset:
    """Read a set of MoleculeNet. One-hot features take the place of PyG's codes for atoms and bonds."""
    require_rdkit(settings.name)
    data = from_pyg(MoleculeNet(root, settings.name))
    atoms = _one_hot(data.node_attrs["x"])
    bonds = _one_hot(data.edge_attrs["edge_attr"])
    smiles = data.graph_attrs["smiles"].astype(object)
    return replace(data, x=atoms, edge_attr=bonds, smiles=smiles, node_attrs={}, edge_attrs={})


def _one_hot(codes: np.ndarray) -> np.ndarray:
    """Turn each column of codes into a column for each of its distinct values."""
    return np.hstack([column[:, None] == np.unique(column) for column in codes.T]).astype(np.float32)


def digits(settings: DigitSettings) -> Dataset:
    """Make graphs of 1,797 images. A pixel has its ink and its place as features, and edges to its neighbours."""
    from sklearn.datasets import load_digits  # a second to import

    images, y = load_digits(return_X_y=True)
    num_images, num_pixels = images.shape
    places = np.indices((DIGIT_SIDE, DIGIT_SIDE)).reshape(2, num_pixels).T
    king_moves = abs(places[:, None] - places).max(axis=2)
    grid_edges = np.array(np.nonzero(king_moves == 1))
    first_nodes = num_pixels * np.arange(num_images)
    x = np.column_stack([images.ravel(), np.tile(places, (num_images, 1))])
    return Dataset(
        num_nodes=images.size,
        edge_index=(grid_edges[:, None] + first_nodes[:, None]).reshape(2, -1),
        x=x.astype(np.float32),
        unscaled=np.ones(x.shape[1], bool),
        labels=Labels("graph", "classes", y.astype(np.int64), list("0123456789")),
        batch=np.arange(num_images).repeat(num_pixels),
    )
