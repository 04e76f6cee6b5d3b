from dataclasses import replace

import kit
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch_geometric.transforms as T
from torch_geometric.utils import from_networkx

from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError
from gnnbench.graph.flipped import FlippedGraph
from gnnbench.graph.graph import Graph
from gnnbench.training import checkpoint
from gnnbench.training.trainer import Trainer
from gnnbench.transforms.positional import laplacian_pe, random_walk_pe
from gnnbench.transforms.settings import LaplacianPESettings, RandomWalkPESettings

GRAPHS = [from_networkx(nx.connected_watts_strogatz_graph(size, 4, 0.4, seed=0)) for size in (30, 600)]
GRAPHS += [from_networkx(nx.path_graph(size)) for size in (3, 1)]
DATA = from_pyg(GRAPHS)


def test_eigenvectors_are_pygs_up_to_sign_and_the_same_every_time():
    x = laplacian_pe(DATA, settings=LaplacianPESettings(k=4)).x
    for number, k in enumerate([4, 4, 2]):
        expected = T.AddLaplacianEigenvectorPE(k, "pe", is_undirected=True)(GRAPHS[number]).pe.numpy()
        ours = x[DATA.batch == number]
        np.testing.assert_allclose(np.abs((ours[:, :k] * expected).sum(axis=0)), 1, atol=1e-3)
        assert not ours[:, k:].any()
    assert not x[-1].any()
    np.testing.assert_array_equal(x, laplacian_pe(DATA, settings=LaplacianPESettings(k=4)).x)


def test_return_chances_are_pygs():
    expected = torch.cat([T.AddRandomWalkPE(7, "pe")(graph).pe for graph in GRAPHS])
    np.testing.assert_allclose(
        random_walk_pe(DATA, settings=RandomWalkPESettings(walk_length=7)).x, expected, atol=1e-6
    )


def test_too_much_work_is_refused():
    with pytest.raises(UserError, match=r"laplacian_pe\.max_work"):
        laplacian_pe(DATA, settings=LaplacianPESettings(max_work=3e6))
    with pytest.raises(UserError, match=r"random_walk_pe\.max_work"):
        random_walk_pe(DATA, settings=RandomWalkPESettings(max_work=1e6))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("nodes", [None, np.arange(0, 630, 2)[::-1].copy()])
def test_each_graph_flips_whole_eigenvectors_and_nothing_else(sparse, nodes):
    one_hot = sp.eye_array(DATA.num_nodes, 70, dtype=np.float32, format="csr")
    data = laplacian_pe(replace(DATA, x=one_hot if sparse else np.ones((634, 70), "f")), settings=LaplacianPESettings())
    graph = Graph(data, kit.CPU)
    plain = graph.features(nodes, sparse=False).clone()
    torch.manual_seed(0)
    flipped = FlippedGraph(graph).features(nodes, sparse) @ torch.eye(78)
    assert torch.equal(flipped[:, :70], plain[:, :70])
    batch = data.batch if nodes is None else data.batch[nodes]
    signs = [(flipped * plain)[batch == number, 70:].sum(dim=0).sign() for number in (0, 1)]
    for number in (0, 1):
        assert torch.equal(flipped[batch == number, 70:], plain[batch == number, 70:] * signs[number])
    assert not torch.equal(*signs)
    assert torch.equal(graph.features(nodes, sparse=False), plain)


@pytest.mark.parametrize(
    "setting",
    [
        "dataset.num_nodes=300",
        "dataset=synthetic_graphs",
        "dataset=synthetic_series",
        "dataset.num_nodes=300 task=link",
    ],
)
def test_signs_flip_in_training_only_and_resume_exactly(tmp_path, setting):
    overrides = *setting.split(), "transforms=[laplacian_pe,random_walk_pe]", f"data_dir={tmp_path}"
    overrides += "trainer.select=last", "model.dropout=0"
    method, whole = kit.fitted(*overrides, "trainer.epochs=2")
    _, half = kit.fit(*overrides, "trainer.epochs=1")
    checkpoint.save(half, tmp_path / "checkpoint")
    _, unflipped = kit.fit(*overrides, "trainer.epochs=2", "transform.laplacian_pe.flip_signs=false")
    assert not kit.same(whole.best_weights, unflipped.best_weights)
    items = method.task.examples["val"].items
    np.testing.assert_array_equal(method.predict(items), method.predict(items))

    resumed = method.initial_state()
    checkpoint.restore(resumed, tmp_path / "checkpoint")
    Trainer(method.config.trainer, method.adapter, resumed).fit(lambda values: None, {})
    assert kit.same(resumed.best_weights, whole.best_weights)
