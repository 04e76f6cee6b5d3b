import sys
from dataclasses import replace
from multiprocessing import get_context
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.transforms import cycles
from gnnbench.transforms.pipeline import apply
from gnnbench.transforms.settings import TRANSFORMS, TransformSettings

AWKWARD = {
    "one node": Dataset(1, np.zeros((2, 0), np.int64)),
    "no edges": Dataset(3, np.zeros((2, 0), np.int64), batch=np.array([2, 0, 2])),
    "untidy": Dataset(6, np.array([[0, 1, 0, 1, 2, 3, 4], [1, 0, 1, 0, 2, 4, 3]])),
    "one way": Dataset(4, np.array([[0, 1], [1, 2]]), directed=True, batch=np.array([1, 1, 1, 0])),
}


def chosen(name, **options):
    return TRANSFORMS[name](**options)


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("form", [None, np.asarray, sp.csr_array])
def test_every_transform_takes_awkward_data_and_leaves_it_alone(name, form, tmp_path):
    if form is None and name == "standardize":
        return
    for data in AWKWARD.values():
        count = data.edge_index.shape[1]
        data = replace(
            data,
            x=form and form(np.ones((data.num_nodes, 2), np.float32)),
            edge_weight=np.ones(count, np.float32),
            edge_attr=np.ones((count, 2), np.float32),
        )
        before = fingerprint(data)
        for first in ([], [chosen("virtual_node")]):
            result = apply(data, [*first, chosen(name)], tmp_path)
            assert fingerprint(data) == before
            assert result.edge_index.dtype == np.int64
            assert result.edge_index.shape[1] == len(result.edge_weight) == len(result.edge_attr)
            if result.x is not None:
                is_sparse = form is sp.csr_array or name == "one_hot_id"
                assert isinstance(result.x, sp.csr_array if is_sparse else np.ndarray)
                assert (result.x.dtype, result.x.shape[0]) == (np.float32, result.num_nodes)
                assert np.isfinite(result.x.sum())
                assert result.unscaled is None or len(result.unscaled) == result.x.shape[1]


def shifted(data: Dataset, amount, cache_dir="not given"):
    assert cache_dir == "not given"
    return replace(data, x=data.x + amount)


def test_someone_elses_transform_gets_only_the_data_and_its_options(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "my_transforms", SimpleNamespace(shifted=shifted))
    mine = TransformSettings.model_validate({"_target_": "my_transforms:shifted", "amount": 2})
    assert apply(AWKWARD["one node"], [chosen("constant"), mine], tmp_path).x.tolist() == [[3]]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_only_the_slow_transforms_fill_the_cache(dataset, tmp_path, name):
    apply(dataset(nx.path_graph(3), x=np.ones((3, 1), np.float32)), [chosen(name)], tmp_path)
    slow = {"eigenvector_centrality", "betweenness", "closeness", "clustering", "pagerank", "cycle_counts"}
    assert any(tmp_path.iterdir()) == (name in slow or name.endswith("_pe"))


def test_the_cache_follows_structure_and_options_but_not_features(dataset, tmp_path, monkeypatch):
    data = dataset(nx.cycle_graph(4))
    assert apply(data, [chosen("cycle_counts", max_length=3)], tmp_path).x[0].tolist() == [0]
    square = chosen("cycle_counts", max_length=4)
    assert apply(data, [square], tmp_path).x[0].tolist() == [0, 1]
    assert apply(data, [chosen("two_hop_edges"), square], tmp_path).x[0].tolist() == [3, 3]
    monkeypatch.delattr(cycles, "_count_cycles")
    assert apply(data, [chosen("constant"), square], tmp_path).x[0].tolist() == [1, 0, 1]


def test_a_damaged_or_unwritable_cache_only_costs_time(dataset, tmp_path):
    data, steps = dataset(nx.path_graph(200)), [chosen("pagerank")]
    expected = apply(data, steps, tmp_path).x
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in (b"", b"<html>", whole[:500], whole[:400] + b"oops" + whole[404:]):
        path.write_bytes(damaged)
        assert np.array_equal(apply(data, steps, tmp_path).x, expected)
    assert np.array_equal(apply(data, steps, path / "not a folder").x, expected)


def test_two_processes_fill_an_empty_cache(dataset, tmp_path):
    arguments = (dataset(nx.path_graph(50)), [chosen("closeness")], tmp_path / "cache")
    workers = [get_context("spawn").Process(target=apply, args=arguments) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0]
    assert len(list((tmp_path / "cache").iterdir())) == 1
