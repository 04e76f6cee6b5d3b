import networkx as nx
import numpy as np
import pytest

from gnnbench.data.dataset import Dataset
from gnnbench.transforms.settings import TRANSFORMS


@pytest.fixture(scope="session")
def step():
    """Build a transform by name, with the given options in place of its defaults."""
    return lambda name, **options: TRANSFORMS[name](**options).factory()


@pytest.fixture(scope="session")
def dataset():
    """Turn networkx graphs on nodes 0..n-1 into a data set; several become a set of graphs."""

    def build(*graphs, **fields):
        union = nx.disjoint_union_all(graphs)
        edges = np.array(list(union.to_directed().edges), np.int64).reshape(-1, 2).T
        batch = np.repeat(np.arange(len(graphs)), [len(g) for g in graphs]) if len(graphs) > 1 else None
        return Dataset(len(union), edges, directed=union.is_directed(), batch=batch, **fields)

    return build
