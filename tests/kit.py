"""Graphs and shortcuts that many tests share."""

import numpy as np
import pytest
import safetensors.torch
import scipy.sparse as sp
import torch
from hypothesis import strategies as st

from gnnbench.config.compose import Composer
from gnnbench.data.dataset import Dataset
from gnnbench.fast.accelerate import accelerate
from gnnbench.fast.shortcuts import add_shortcuts
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.jobs import build
from gnnbench.models.external import make_encoder
from gnnbench.training.trainer import Trainer

CPU = torch.device("cpu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]
COMPOSER = Composer()


def config(*overrides):
    return COMPOSER.compose(["dataset=synthetic", *overrides] if "dataset=" not in " ".join(overrides) else overrides)


def dataset(edges, x, both_ways=False, **fields):
    edge_index = np.array(edges, np.int64).reshape(-1, 2).T
    edge_index = np.hstack([edge_index, edge_index[::-1]]) if both_ways else edge_index
    return Dataset(len(x), edge_index, np.array(x, np.float32), directed=not both_ways, **fields)


def random_graph(seed, num_nodes=30, num_edges=60, weighted=True, sparse=False, edge_dim=None):
    """Directed, with isolated nodes, self-loops, repeated edges, zero weights and all-zero rows."""
    rng = np.random.default_rng(seed)
    edge_index = rng.integers(max(num_nodes - 2, 1), size=(2, num_edges))
    edge_index[1, ::7] = edge_index[0, ::7]
    edge_index = np.hstack([edge_index, edge_index[:, 1:4]])
    x = rng.normal(size=(num_nodes, 70)).astype(np.float32) * (rng.random((num_nodes, 70)) < (0.1 if sparse else 1))
    x[0] = 0
    # A function of the edge, because PyG keeps an arbitrary one of a node's repeated self-loops.
    weight = ((edge_index[0] * 3 + edge_index[1] * 5 + seed) % 7 / 3).astype(np.float32) if weighted else None
    attr = rng.normal(size=(edge_index.shape[1], edge_dim)).astype(np.float32) if edge_dim else None
    return Dataset(num_nodes, edge_index, sp.csr_array(x) if sparse else x, weight, attr, directed=True)


graphs = st.builds(
    random_graph, st.integers(0, 999), st.integers(1, 40), st.integers(0, 90), st.booleans(), st.booleans()
)


def encoder(data, *overrides, out_channels=3, fast=True):
    torch.manual_seed(0)
    edge_dim = None if data.edge_attr is None else data.edge_attr.shape[1]
    model = config(*overrides).model.factory()
    made = make_encoder(model, data.x.shape[1], out_channels, edge_dim=edge_dim, num_nodes=data.num_nodes)
    if fast:
        accelerate(made)
        add_shortcuts(made, Graph(data, CPU))
    return made


def view(data, nodes=None, device="cpu"):
    return View(Graph(data, torch.device(device)), np.arange(data.num_nodes) if nodes is None else np.array(nodes))


def method(*overrides, data=None, seed=0):
    """A method that is not yet fitted, with its `task` and, for a network, its `adapter`."""
    settings = config("device=cpu", *overrides)
    return build.method(settings, build.task(settings, data or build.dataset(settings), seed))


def fitted(*overrides, data=None, seed=0):
    """Train a network without a folder. Gives the method and the final state."""
    made = method(*overrides, data=data, seed=seed)
    state = made.initial_state()
    Trainer(made.config.trainer, made.adapter, state).fit(lambda values: None, {})
    return made, state


def fit(*overrides, data=None, seed=0):
    """Train a network without a folder. Gives the task and the final state."""
    made, state = fitted(*overrides, data=data, seed=seed)
    return made.task, state


def at_best(state, curve):
    """A curve's value at the selected epoch."""
    return state.curves[curve][state.best_epoch - 1]


def weights(job, seed=0):
    return safetensors.torch.load_file(job.run(seed).path / "weights.safetensors")


def same(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def first_six_held_out(strata, given, seed):
    return np.arange(6, len(strata)), np.arange(3), np.arange(3, 6)
