"""A user's module gets what PyG would give it."""

import copy
import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from kit import config, weights
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GPSConv
from torch_geometric.utils import degree, sort_edge_index, to_undirected

import gnnbench
from gnnbench.data.pyg import from_pyg
from gnnbench.jobs import build
from gnnbench.models.gps import GPS
from gnnbench.runs.folder import JobFolder

STYLES = "Transformer DensePool WholeBatch Bonds Relational Sets Regularised TopK Lazy sequential".split()  # noqa: SIM905
POOLING = {"DensePool", "WholeBatch", "Sets", "TopK", "sequential"}


def molecule(seed, node_labels=False, size=None):
    draw = torch.Generator().manual_seed(seed)
    size = size or 3 + seed % 5
    pairs = torch.randint(size, (2, 2 * size), generator=draw)
    edge_index = sort_edge_index(to_undirected(pairs[:, pairs[0] != pairs[1]]), sort_by_row=False)
    pos, count = torch.randn(size, 3, generator=draw), edge_index.shape[1]
    return Data(
        x=torch.randint(9, (size, 2), generator=draw),
        edge_index=edge_index,
        edge_attr=torch.randint(4, (count,), generator=draw),
        edge_weight=torch.rand(count, generator=draw),
        edge_type=torch.randint(3, (count,), generator=draw),
        edge_ends=pos[edge_index.T, 0],
        pos=pos,
        conditions=torch.randn(1, 2, generator=draw),
        y=torch.randint(2, (size if node_labels else 1,), generator=draw),
    )


GRAPHS = [molecule(seed) for seed in range(40)]


@pytest.fixture
def own(tmp_path):
    def options(name, group="model"):
        (tmp_path / "model").mkdir(exist_ok=True)
        text = f"_target_: own_models.{name}"
        (tmp_path / "model/mine.yaml").write_text(
            text if group == "model" else f"defaults: [stack, _self_]\nconv: {{{text}}}"
        )
        return "model=mine"

    return options


@pytest.fixture
def fit(tmp_path):
    def run(data, *overrides):
        return gnnbench.train(
            data, "trainer.epochs=2", f"output_dir={tmp_path}/out", *overrides, config_dirs=[tmp_path]
        )

    return run


def log(run):
    return (run.folder / "log.txt").read_text()


def as_in_pyg(model, batch):
    name = type(model).__name__
    if name in ("WholeBatch", "TopK"):
        return model(batch)
    keys = {
        "Transformer": "x edge_index batch",
        "DensePool": "x edge_index batch",
        "Bonds": "x edge_index edge_attr",
        "Relational": "pos edge_index edge_type",
        "Sets": "x batch",
        "Regularised": "x edge_index edge_weight",
        "Lazy": "x edge_index pos batch",
    }.get(name, "pos edge_index batch")
    out = model(*(batch[key] for key in keys.split()))
    return out[0] if isinstance(out, tuple) else out


@pytest.mark.parametrize("name", STYLES)
def test_outputs_and_gradients_are_those_of_a_plain_loop(name):
    settings = config("dataset=memory", "task=graph", "model=gcn", "device=cpu")
    settings = type(settings).from_tree(settings.as_tree() | {"model": {"_target_": f"own_models.{name}"}})
    method = build.method(settings, build.task(settings, from_pyg(GRAPHS), 0))
    network, items = method.build_network(), np.array([31, 2, 17, 5])
    batch = method.adapter.batch(method.adapter.graph, items, training=True)
    ours = network.encode(batch)
    model = network.encoder.model
    theirs = as_in_pyg(model, Batch.from_data_list([GRAPHS[item] for item in items]))
    assert len(ours) == (4 if name in POOLING else len(batch.view.nodes))
    torch.testing.assert_close(ours, theirs)
    gradients = (
        torch.autograd.grad(out.sin().sum(), list(model.parameters()), allow_unused=True) for out in (ours, theirs)
    )
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", STYLES)
def test_each_style_trains_and_predicts_a_graph_alone_as_among_others(fit, own, name):
    run = fit(GRAPHS, own(name), "loader.batch_size=7")
    alone = gnnbench.load(run.folder, trust=True).predict(GRAPHS[3:5] if name == "Relational" else [GRAPHS[3]])
    assert alone["probability_0"][0] == pytest.approx(run.predict()["probability_0"][3], abs=1e-5)
    assert len(run.embeddings()["e0"]) == len(GRAPHS)


@pytest.mark.parametrize("kind", ["conv", "model"])
@pytest.mark.parametrize("options", ["loader=neighbor loader.batch_size=9", "augment=[drop_edges,mask_features]"])
def test_attributes_follow_their_rows_under_sampling_and_augmentation(fit, own, kind, options, monkeypatch):
    from gnnbench.training import preflight

    monkeypatch.setattr(preflight, "check_looks_only_at_neighbours", lambda *args: None)  # its edges are made up
    graphs = [molecule(seed, node_labels=True) for seed in range(12)]
    assert fit(graphs, own(f"Position{kind.title()}", kind), *options.split()).result["task"] == "node"


def test_batch_is_sorted_beside_virtual_nodes(fit, own):
    run = fit(GRAPHS, own("Transformer"), "transforms=[virtual_node]")
    assert run.predict(GRAPHS[3:5])["probability_0"] == pytest.approx(run.predict()["probability_0"][3:5], abs=1e-5)


def test_an_extra_loss_is_trained_on_and_values_are_logged(fit, own):
    run = fit(GRAPHS, own("Regularised"), "trainer.epochs=25", "optimizer.lr=0.05", "trainer.select=last")
    curves = JobFolder(run.folder).run(0).curves()
    assert curves["loss/extra"][-1] < curves["loss/extra"][0] / 5 and len(curves["size"]) == 25


def test_a_model_that_needs_floats_gets_them_and_the_log_says_so(fit, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mine.yaml").write_text(
        "{_target_: torch_geometric.nn.GraphSAGE, hidden_channels: 4, num_layers: 2}"
    )
    assert "fails on x as it was given" in log(fit(GRAPHS, "model=mine"))


def test_node_numbers_reach_an_embedding(fit, own):
    graph = molecule(0, node_labels=True, size=60)
    run = fit(Data(torch.arange(60), graph.edge_index, y=graph.y), own("NodeTable"))
    assert "Left out" not in log(run)


def test_what_a_model_does_not_read_is_named(fit, own):
    assert "model=sage does not use the data's conditions, edge_attr, edge_ends, edge_type, edge_weight, pos." in log(
        fit(GRAPHS, "model=sage")
    )
    assert "the data's conditions, edge_attr, edge_ends, edge_type, pos." in log(fit(GRAPHS, "model=gcn"))
    assert "the data's conditions, edge_attr, edge_ends, edge_weight." in log(fit(GRAPHS, own("Relational")))


def test_a_missing_attribute_is_named(fit, own):
    graphs = [copy.copy(graph) for graph in GRAPHS]
    for graph in graphs:
        graph.position = graph.pop("pos")
    with pytest.raises(gnnbench.UserError, match="needs 'pos', which this data does not have"):
        fit(graphs, own("Lazy"))


@pytest.mark.parametrize(
    ("conv", "words"),
    [("PNAConv", "aggregators and scalers.*model=pna"), ("GPSConv", "model=gps"), ("GatedGraphConv", "takes .out_ch")],
)
def test_a_conv_that_the_stack_cannot_build_is_explained(fit, conv, words):
    with pytest.raises(gnnbench.UserError, match=words):
        fit(GRAPHS, "model=stack", f"model.conv._target_=torch_geometric.nn.{conv}")


def test_rgcn_gets_the_relations(fit):
    options = "model=stack", "model.conv._target_=torch_geometric.nn.RGCNConv"
    assert weights(JobFolder(fit(GRAPHS, *options).folder))["encoder.convs.0.weight"].shape[0] == 3
    with pytest.raises(gnnbench.UserError, match="no edge_type"):
        fit([Data(graph.x, graph.edge_index, y=graph.y) for graph in GRAPHS], *options)


@pytest.mark.parametrize("training", [True, False])
def test_gps_gives_what_pygs_layer_does_on_graphs_of_very_different_sizes(training):
    ours = GPS(8, 4, heads=2, dropout=0.0, attention_dropout=0.0).train(training)
    theirs = GPSConv(8, copy.deepcopy(ours.conv), heads=2).train(training)
    theirs.load_state_dict(ours.state_dict())
    batch = Batch.from_data_list([molecule(seed, size=size) for seed, size in enumerate([5, 150, 40, 3, 64, 65])])
    x = torch.randn(batch.num_nodes, 8, requires_grad=True)
    outputs = [conv(x, batch.edge_index, batch.batch) for conv in (ours, theirs)]
    torch.testing.assert_close(*outputs, rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(*(torch.autograd.grad(out.sin().sum(), x) for out in outputs), rtol=1e-3, atol=1e-4)


def test_pna_counts_the_degrees_of_the_training_graphs(fit):
    run = fit(GRAPHS, "model=pna")
    train = [graph for graph, split in zip(GRAPHS, run.predict()["split"], strict=True) if split == "train"]
    degrees = torch.cat([degree(graph.edge_index[1], graph.num_nodes) for graph in train])
    saved = weights(JobFolder(run.folder))["encoder.convs.0.aggr_module.avg_deg_log"]
    assert float(saved) == pytest.approx(float(degrees.log1p().mean()))


@pytest.mark.parametrize("model", ["gin", "gps", "pna"])
def test_a_batch_of_one_node_trains(fit, model):
    lone = [Data(torch.full((1, 2), k), torch.zeros(2, 0, dtype=torch.long), y=torch.tensor([k % 2])) for k in range(9)]
    plain = [Data(graph.x, graph.edge_index, y=graph.y) for graph in GRAPHS[:12]]
    assert fit(plain + lone, f"model={model}", "loader.batch_size=1", "trainer.epochs=1").result["runs"]


def test_node_labels_on_many_graphs_hold_out_whole_graphs(fit):
    columns = fit([molecule(seed, node_labels=True) for seed in range(30)]).predict()
    sides = set(zip(columns["graph_id"], columns["split"], strict=True))
    assert sorted(side for _, side in sides) == ["test"] * 6 + ["train"] * 18 + ["val"] * 6


def test_tables_may_hold_node_labels_on_many_graphs(cli, train):
    rows = [(f"g{graph}", node) for graph in range(10) for node in range(6)]
    Path("nodes.csv").write_text(
        "graph,id,f,y\n" + "".join(f"{g},{n},{hash(g) % 7 + n / 3},{n % 2}\n" for g, n in rows)
    )
    Path("edges.csv").write_text("graph,source,target\n" + "".join(f"{g},{n},{(n + 1) % 6}\n" for g, n in rows))
    job = train(
        "dataset=files",
        "dataset.nodes=nodes.csv",
        "dataset.edges=edges.csv",
        "dataset.target=y",
        "dataset.graph_id=graph",
    )
    assert cli("predict", job.path)[0] == 0
    predicted = list(csv.DictReader(Path("predictions.csv").read_text().splitlines()))
    assert [(row["graph_id"], int(row["id"])) for row in predicted] == rows
    assert len({(row["graph_id"], row["split"]) for row in predicted}) == 10
