"""Graphs with types: how they come in, and that each task works on them."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
import torch_geometric.transforms as T
from kit import CPU, config, method, view
from loopback import serving
from torch_geometric.nn import HGTConv, RGCNConv
from typed_kit import GROUPS, hetero, plays, score, trained

from gnnbench.config.compose import Composer
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError
from gnnbench.fast.relations import FastRGCN
from gnnbench.graph.block import Block
from gnnbench.graph.graph import Graph
from gnnbench.jobs import build
from gnnbench.models.hgt import HGT

FILES = "dataset=files", "task=link", "dataset.edges=plays.csv"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(table, *overrides):
        table.to_csv("plays.csv", index=False)
        return build.dataset(Composer().compose([*FILES, *overrides]))

    return load


def links_by_id(data):
    return set(map(tuple, data.node_ids[data.edge_index[:, data.edge_type == 0]].T))


@pytest.mark.parametrize("headers", [["userId", "movieId"], ["Customer ID", "sku_id"], ["user", "item"]])
def test_headers_that_suggest_two_types_are_asked_about(read, headers):
    table = plays().set_axis(headers, axis=1)
    with pytest.raises(UserError, match=r"two types.*dataset.types=\[\w+,\w+\]"):
        read(table)
    assert read(table, "dataset.types=[a,b]").num_nodes == 140
    assert read(table, "dataset.types=[node]").num_nodes == 80


@pytest.mark.parametrize("headers", [["sender_id", "receiver_id"], ["user_id", "other_user_id"], ["id_1", "id_2"]])
def test_headers_that_name_roles_are_one_type(read, headers):
    assert read(plays().set_axis(headers, axis=1)).types is None


def test_stated_types_find_their_columns_and_their_table(read):
    table = plays()
    pd.DataFrame({"item_id": range(61), "price": np.arange(61) % 7 + 0.5}).to_csv("items.csv", index=False)
    data = read(table[["item", "user"]], "dataset.types=[user,item]", "dataset.nodes=items.csv")
    assert links_by_id(data) == set(map(tuple, table.astype(str).to_numpy()))
    is_item = data.node_type == data.types.nodes.index("item")
    assert data.x[is_item, 0].tolist() == (np.arange(61) % 7 + 0.5).tolist() and np.isnan(data.x[~is_item]).all()


def test_sides_are_recognised_and_a_feature_places_a_node_with_no_edges(read):
    table = plays().astype(str).add(["u", "i"])
    ids = [*table.user.unique(), *table.item.unique(), "newu", "newi"]
    pd.DataFrame({"id": ids, "kind": [name[-1] for name in ids]}).to_csv("nodes.csv", index=False)
    data = read(table, "dataset.nodes=nodes.csv", "dataset.directed=true")
    assert [data.types.nodes[k][0] for k in data.node_type] == [name[-1] for name in ids]


def test_noise_on_two_sides_scores_at_chance_and_every_suggestion_is_possible(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.integers(100, size=2000), "b": rng.integers(100, 200, size=2000)})
    run = trained(tmp_path, "model=gcn", "trainer.epochs=20", "dataset.directed=true", edges=table)
    assert score(run, "roc_auc") == pytest.approx(0.5, abs=0.08)
    for listed in (run.predict(), run.predict(examples=True)):
        assert (listed.id < 100).all() and (listed.other_id >= 100).all()
    assert run.predict(pairs=pd.DataFrame({"id": [1], "other_id": [2]})).probability.tolist() == [0]


SCHEMA = """
nodes:
  user: {file: users.csv, ignore: [secret]}
  item: items.tsv
edges:
  plays: {file: plays.csv, types: [user, item]}
  follows: {file: follows.csv, types: [user, user], directed: true}
"""


@pytest.fixture
def tables(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    users = pd.DataFrame({"id": range(80), "taste": [f"t{k % GROUPS}" for k in range(80)], "secret": 0.5})
    users.sample(frac=1, random_state=0).to_csv(folder / "users.csv", index=False)
    titles = [f'{k}\tgenre{k % GROUPS}\t"Odd" title\n' for k in range(60)]
    (folder / "items.tsv").write_text("id\tgenre\ttitle\n" + "".join(titles))
    plays().to_csv(folder / "plays.csv", index=False)
    (folder / "follows.csv").write_text("source,target\n1,2\n2,1\n3,4\n")
    (folder / "graph.yaml").write_text(SCHEMA)
    return "dataset=files", f"dataset.tables={folder}/graph.yaml"


def test_several_tables_train_predict_inspect_and_explain(tables, cli, tmp_path):
    job = [*tables, "dataset.target=user.taste"]
    code, output = cli("inspect", *job)
    assert code == 0 and "user.follows.user" in output and "has the labels" in output
    assert cli(*job, "model=rgcn", "trainer.epochs=40", "hydra.run.dir=run")[0] == 0
    assert cli("predict", "run")[0] == 0
    predicted = pd.read_csv("predictions.csv")
    assert len(predicted) == 80 and (predicted.prediction == "t" + (predicted.id % GROUPS).astype(str)).mean() > 0.9
    code, output = cli("explain", "run", "--id", "7")
    assert code == 0 and "item " in output
    assert "is one of the input files" in cli("predict", "run", "--out", tmp_path / "shop/plays.csv")[1]

    with (tmp_path / "shop/users.csv").open("a") as users, (tmp_path / "shop/plays.csv").open("a") as edges:
        users.write("99,,0.5\n")
        edges.write("99,1\n99,5\n99,9\n99,13\n")
    assert cli("predict", "run", tables[1])[0] == 0
    assert pd.read_csv("predictions.csv").query("new")[["id", "prediction"]].to_numpy().tolist() == [[99, "t1"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("ignore", "ignor", "nodes.user.ignor"), ("[user, item]", "[user]", "edges.plays.types"), ("edges:", "[", "YAML")],
)
def test_a_faulty_schema_is_named(tables, tmp_path, old, new, message):
    (tmp_path / "shop/graph.yaml").write_text(SCHEMA.replace(old, new))
    with pytest.raises(UserError, match=message):
        config(*tables, "task=link")


def test_hetero_data_keeps_its_edges_and_gets_each_way_back_once():
    graph = hetero()
    for given in (graph, T.ToUndirected(merge=False)(graph.clone())):
        data = from_pyg(given)
        assert [own.name for own in data.types.relations] == ["plays", "follows", "rev_plays", "rev_follows"]
        wanted = graph["plays"].edge_index.numpy()
        assert np.array_equal(data.shown_ids[data.edge_index[:, data.edge_type == 0]], wanted)
        assert np.array_equal(data.shown_ids[data.edge_index[::-1, data.edge_type == 2]], wanted)


@pytest.mark.parametrize("loader", ["full", "neighbor"])
@pytest.mark.parametrize("model", ["sage", "gat", "rgcn", "hgt"])
def test_any_conv_learns_a_class_from_another_types_features(tmp_path, model, loader):
    run = trained(tmp_path, f"model={model}", f"loader={loader}", "trainer.epochs=30", "baselines=false", data=hetero())
    assert score(run) > 0.8
    assert run.predict()["id"].tolist() == list(range(80))


@pytest.mark.parametrize(("labels", "least"), [("user", 0.9), ("plays", 0.9), (None, 0.6)])
def test_auto_takes_each_task(tmp_path, labels, least):
    run = trained(tmp_path, "model.effort=0.2", data=hetero(labels))
    assert score(run) > least and run.result["verdict"]
    assert len(run.predict()["id"]) == {"user": 80, "plays": len(plays()), None: 800}[labels]


def test_a_held_out_link_is_gone_from_its_relation_and_the_way_back_alone():
    data = from_pyg(hetero(None))
    task = method("dataset=memory", "task=link", "model=gcn", "task.relation=follows", data=data).task
    held_out = set(map(tuple, np.vstack([task.links_of("val"), task.links_of("test")])))
    assert not held_out & (set(map(tuple, task.data.edge_index.T)) | set(map(tuple, task.data.edge_index[::-1].T)))
    assert np.count_nonzero(task.data.edge_type == 0) == len(plays()) and (task.eval_items < 80).all()


@pytest.mark.parametrize("options", [{}, {"num_bases": 2}, {"aggr": "add", "root_weight": False}])
def test_the_fast_rgcn_equals_pygs(options):
    data = from_pyg(hetero())
    conv = RGCNConv(5, 3, 4, **options)
    x = torch.randn(data.num_nodes, 5, requires_grad=True)
    plain = conv(x, torch.from_numpy(data.edge_index), torch.from_numpy(data.edge_type))
    conv.__class__ = FastRGCN
    fast = conv(x, Block.whole(Graph(data, CPU)))
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(out.square().sum(), [x, *conv.parameters()]) for out in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-2, rtol=1e-4)


def test_hgt_equals_pygs_layer_on_the_hetero_data():
    graph = T.ToUndirected(merge=False)(hetero())
    data = from_pyg(graph)
    conv = HGT(6, 6, graph.metadata(), num_heads=2)
    x = torch.randn(140, 6)
    wanted = HGTConv.forward(conv, {"user": x[:80], "item": x[80:]}, graph.edge_index_dict)
    torch.testing.assert_close(conv(x, view(data).block), torch.cat([wanted["user"], wanted["item"]]))


def test_a_conv_that_takes_dicts_runs_as_written(tmp_path):
    han = ["model=stack", "model.conv._target_=torch_geometric.nn.HANConv", "model.embed=true", "model.head=linear"]
    assert score(trained(tmp_path, *han, "trainer.epochs=60", "baselines=false", data=hetero())) > 0.8


@pytest.mark.parametrize(("name", "num_nodes", "kind"), [("dblp", 26128, "classes"), ("imdb", 21420, "labels")])
def test_hgb(real_data, name, num_nodes, kind):
    data = build.dataset(config(f"dataset=hgb_{name}", f"data_dir={real_data(f'hgb/{name.upper()}.zip')}"))
    assert (data.num_nodes, data.labels.kind, len(data.types.nodes)) == (num_nodes, kind, 4)


def test_listens_come_from_a_mirror(tmp_path):
    with zipfile.ZipFile(tmp_path / "made.zip", "w") as archive:
        archive.writestr("user_artists.dat", "userID\tartistID\tweight\r\n2\t2\t5\r\n2\t3\t7\r\n")
    with serving({"hetrec2011-lastfm-2k.zip": (tmp_path / "made.zip").read_bytes()}) as server:
        data = build.dataset(config("dataset=lastfm_listens", f"data_dir={tmp_path}/data", f"mirror={server.url}"))
    assert (data.num_nodes, data.edge_weight.tolist()) == (3, [5, 7, 5, 7])
