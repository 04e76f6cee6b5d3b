"""`model=auto` on nodes: that it learns, leaks nothing, and comes back from its folder."""

import json
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from kit import method
from sklearn.metrics import log_loss
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gnnbench
from gnnbench.auto import ensemble, nodes
from gnnbench.auto.blend import fit_blend
from gnnbench.auto.effort import members_for
from gnnbench.auto.parallel import run_all
from gnnbench.data.dataset import Dataset, Labels
from gnnbench.tables.choose import table_for
from gnnbench.tables.neighbours import Neighbours
from gnnbench.tasks.targets import Classes, Values

N = 240
QUICK = ("model=auto", "model.effort=0.15", "baselines=false")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def communities(seed=0, kind="classes", random_labels=False, has_features=True, **fields):
    """Three communities, whose nodes' features are noise."""
    rng = np.random.default_rng(seed)
    group = np.arange(N) % 3
    chance = np.where(group[:, None] == group, 0.08, 0.005)
    source, target = np.nonzero(np.triu(rng.random((N, N)) < chance, 1))
    y = rng.permutation(group) if random_labels else group
    splits = np.searchsorted([0.5, 0.75], rng.random(N)).astype(np.int8)[None]
    if kind == "classes":
        labels = Labels("node", kind, y, list("abc"), splits)
    else:
        columns = np.stack([y == 0, y == 1], axis=1).astype(np.float32)
        columns[::7, 1] = np.nan
        labels = Labels("node", kind, columns + (kind == "values") * rng.random((N, 2), np.float32), list("ab"), splits)
    x = rng.normal(size=(N, 4)).astype(np.float32) if has_features else None
    edge_index = np.stack([np.r_[source, target], np.r_[target, source]])
    return Dataset(N, edge_index, x, labels=labels, node_ids=np.arange(N).astype(str).astype(object), **fields)


def with_labels(data, y):
    return replace(data, labels=replace(data.labels, y=y))


def probabilities(table):
    return np.stack([column for name, column in table.items() if name.startswith("probability")], axis=1)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return gnnbench.train(communities(), *QUICK, "threads=2", f"output_dir={tmp_path_factory.mktemp('auto')}")


def test_it_finds_the_communities_and_reports_its_members(trained):
    [run] = trained.result["runs"]
    assert run["test"]["accuracy"] > 0.9
    assert {"deep network", "random trees", "label propagation"} <= run["members"].keys()
    assert sum(member["weight"] for member in run["members"].values()) == pytest.approx(1)
    assert len(list(trained.folder.rglob("result.json"))) == 1
    curves = EventAccumulator(str(trained.folder / "seed0/members/deep_network")).Reload()
    assert len(curves.Scalars("accuracy/val")) > 1


def test_the_folder_gives_the_reported_score_and_holds_no_pickle(trained):
    table = gnnbench.load(trained.folder).predict(communities())
    is_test = table["split"] == "test"
    score = log_loss(table["label"][is_test], probabilities(table)[is_test])
    assert score == pytest.approx(trained.result["runs"][0]["test"]["log_loss"], abs=1e-4)
    kinds = {path.suffix for path in trained.folder.rglob("*") if path.is_file()}
    assert kinds <= {".json", ".yaml", ".txt", ".safetensors", ".gnnbench", ".lock", ""}
    assert trained.embeddings()["e0"].shape == (N,)


def test_test_labels_and_threads_change_no_prediction(trained):
    data = communities()
    y = np.where(data.labels.splits[0] == 2, (data.labels.y + 1) % 3, data.labels.y)
    other = gnnbench.train(with_labels(data, y), *QUICK, "threads=1")
    np.testing.assert_array_equal(probabilities(other.predict()), probabilities(trained.predict()))


def test_on_random_labels_every_member_stays_at_chance():
    [run] = gnnbench.train(communities(random_labels=True), *QUICK).result["runs"]
    for scores in (run, *run["members"].values()):
        assert scores["test"]["accuracy"] < 0.52
    assert run["members"]["label propagation"]["train"]["accuracy"] < 0.5


@pytest.mark.parametrize("directed", [False, True])
def test_no_member_shows_a_training_node_its_own_label(directed, tmp_path):
    """With the weights fixed, a change to one label moves other nodes' outputs, and never that node's own."""
    data = communities(directed=directed)
    data = replace(data, edge_index=np.hstack([data.edge_index, np.tile(np.arange(N), (2, 1))]))
    auto = method("dataset=memory", *QUICK, "threads=1", data=data)
    auto.fit(tmp_path, None)
    node = auto.task.examples["train"].items[0]
    readers = [member for member in auto.members if member.scope == "all"]
    assert len(readers) >= 5

    def outputs(member, label):
        auto.table = table_for(
            auto.task, auto.table.fitted | {"labels.values": auto.table.fitted["labels.values"].copy()}
        )
        auto.table.fitted["labels.values"][0] = np.eye(3)[label]
        auto._loaded = {}
        loaded = auto._method(member.name)
        if member.kind == "label propagation":
            loaded.y[0] = label
            loaded.outputs = loaded._propagate()
        return loaded.predict(np.arange(N))

    for member in readers:
        before, after = outputs(member, 0), outputs(member, 1)
        np.testing.assert_array_equal(before[node], after[node], member.name)
        assert (before != after).any(), member.name


@pytest.mark.parametrize(("kind", "metric", "least"), [("labels", "roc_auc", 0.9), ("values", "r2", 0.4)])
def test_several_targets_with_gaps_on_a_graph_with_no_features(kind, metric, least):
    run = gnnbench.train(communities(kind=kind, has_features=False), *QUICK)
    assert run.result["runs"][0]["test"][metric] > least


def test_an_inductive_split_keeps_held_out_nodes_from_training():
    data = communities()
    x = np.where(data.labels.splits[0][:, None] == 2, 50, data.x).astype(np.float32)
    runs = [gnnbench.train(own, *QUICK, "split.inductive=true") for own in (data, replace(data, x=x))]
    first, second = (json.loads((run.folder / "seed0/ensemble.json").read_text()) for run in runs)
    assert {member["scope"] for member in first["members"]} == {"portable"} and first["members"] == second["members"]
    tables = [(run.folder / "seed0/table.safetensors").read_bytes() for run in runs]
    losses = [
        EventAccumulator(str(run.folder / "seed0/members/deep_network")).Reload().Scalars("loss/train")[0].value
        for run in runs
    ]
    assert tables[0] == tables[1] and losses[0] == losses[1]


def test_next_weeks_graph_is_matched_by_id_and_a_strange_one_gets_the_portable_members(trained):
    data = communities()
    order = np.random.default_rng(0).permutation(N)
    shuffled = replace(
        data, x=data.x[order], edge_index=np.argsort(order)[data.edge_index], node_ids=data.node_ids[order], labels=None
    )
    np.testing.assert_allclose(
        probabilities(trained.predict(shuffled)), probabilities(trained.predict())[order], atol=1e-4
    )
    renamed = replace(data, node_ids=np.where(np.arange(N) < 30, "new" + data.node_ids, data.node_ids), labels=None)
    assert np.mean(trained.predict(renamed)["prediction"][:30] == np.array(list("abc") * 10)) > 0.8
    strange = replace(communities(seed=1), node_ids=None, labels=None)
    assert np.isfinite(probabilities(trained.predict(strange))).all()


def test_a_stopped_run_goes_on_to_the_same_result(cli, monkeypatch, tmp_path):
    options = ["dataset=synthetic", "dataset.num_nodes=200", *QUICK, "threads=1"]
    assert cli(*options, "hydra.run.dir=whole")[0] == 0
    train = ensemble.Ensemble._train
    started = []

    def stop_at_the_third(self, member):
        started.append(member.name)
        if len(started) == 3:
            raise KeyboardInterrupt
        train(self, member)

    monkeypatch.setattr(ensemble.Ensemble, "_train", stop_at_the_third)
    assert cli(*options, "hydra.run.dir=stopped")[0] != 0
    assert cli("resume", "stopped")[0] == 0
    assert started.count(started[0]) == 1 and started.count(started[2]) == 2
    whole, stopped = (
        json.loads((tmp_path / name / "result.json").read_text())["runs"][0] for name in ("whole", "stopped")
    )
    assert whole["test"] == stopped["test"]


def test_a_damaged_member_is_named(trained, tmp_path):
    folder = shutil.copytree(trained.folder, tmp_path / "copy")
    for path in folder.rglob("trees.safetensors"):
        path.write_bytes(path.read_bytes()[:-200] + bytes(200))
    with pytest.raises(gnnbench.UserError, match=r"trees\.safetensors"):
        gnnbench.load(folder).predict(replace(communities(), node_ids=None))


def test_members_fit_the_size_and_the_effort(monkeypatch):
    task = method("dataset=memory", *QUICK, data=communities()).task
    usual, more = (members_for(task, table_for(task), effort) for effort in (1, 2))
    assert len(more) == 2 * len(usual) and more[0] == usual[0]
    monkeypatch.setattr(nodes, "MOST_NODES_FOR_NETWORKS", N - 1)
    assert "label network" not in {member.kind for member in members_for(task, table_for(task), 1)}


def test_a_failure_in_a_worker_reaches_the_parent():
    def fail():
        raise gnnbench.UserError("no such luck")

    with pytest.raises(gnnbench.UserError, match="no such luck"):
        list(run_all([fail, lambda: None], workers=2))


def test_the_structure_is_what_networkx_finds():
    graph = nx.karate_club_graph()
    adjacency = sp.coo_array(nx.to_scipy_sparse_array(graph, weight=None))
    columns = Neighbours(Dataset(34, np.stack(adjacency.coords).astype(np.int64))).structure(counts_triangles=True)
    degrees = [np.log1p([graph.degree(other) for other in graph[node]]) for node in graph]
    np.testing.assert_allclose(columns[:, :3], [[min(own), max(own), np.std(own)] for own in degrees], atol=2e-3)
    ranks = list(nx.pagerank(graph, weight=None).values())
    np.testing.assert_allclose(np.exp(columns[:, 3]) / 34, ranks, rtol=0.01)
    np.testing.assert_allclose(columns[:, 4], list(nx.clustering(graph).values()), atol=1e-6)


def test_the_blend_drops_noise_and_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # drawn from the softmax
    blend = fit_blend({"sure": 4 * logits, "noise": rng.normal(size=logits.shape)}, y, Classes(3), False)
    assert blend.weights["sure"] == pytest.approx(0.25, abs=0.02) and blend.weights.get("noise", 0) < 0.02


def test_the_blend_of_values_weighs_by_precision():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(20_000, 1))
    outputs = {name: y + rng.normal(0, std, y.shape) for name, std in (("a", 1), ("b", 2))}
    assert fit_blend(outputs, y, Values(1, [0.0], [1.0]), False).weights == pytest.approx(
        {"a": 0.8, "b": 0.2}, abs=0.02
    )
