from functools import partial
from importlib import import_module
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import yaml

from gnnbench.data.dataset import Dataset

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "conf/transform/all.yaml").read_text())


def pytest_generate_tests(metafunc):
    if "any_transform" in metafunc.fixturenames:
        metafunc.parametrize("any_transform", [name for name in CONFIG if name != "normalize"])


@pytest.fixture(scope="session")
def step():
    """Build a transform by name, with the shipped defaults under the given options."""

    def build(name, **options):
        module, function = CONFIG[name]["_target_"].rsplit(".", 1)
        defaults = {key: value for key, value in CONFIG[name].items() if not key.startswith("_")}
        return partial(getattr(import_module(module), function), **defaults | options)

    return build


@pytest.fixture(scope="session")
def dataset():
    """Turn networkx graphs on nodes 0..n-1 into a data set; several become a set of graphs."""

    def build(*graphs, **fields):
        union = nx.disjoint_union_all(graphs)
        edges = np.array(list(union.to_directed().edges), np.int64).reshape(-1, 2).T
        batch = np.repeat(np.arange(len(graphs)), [len(g) for g in graphs]) if len(graphs) > 1 else None
        return Dataset(len(union), edges, directed=union.is_directed(), batch=batch, **fields)

    return build
