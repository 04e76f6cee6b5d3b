"""Someone else's convs and models with sparse features and pruning, against the same ones without."""

import runpy

import far_layers
import own_layers
import pytest
import torch
import torch_geometric.nn as pyg
from kit import CPU, encoder, fit, random_graph, view
from torch.testing import assert_close

from gnnbench.errors import UserError
from gnnbench.fast.locality.proof import prove
from gnnbench.fast.locality.values import Unproven
from gnnbench.fast.shortcuts import add_shortcuts
from gnnbench.graph.graph import Graph
from gnnbench.models.external import External
from gnnbench.training.preflight import check_looks_only_at_neighbours

# The options of each, and the hops of one layer.
PYG_CONVS = [
    *((name, "", 1) for name in ("ClusterGCNConv", "FeaStConv", "FiLMConv", "GCNConv", "GENConv", "GeneralConv")),
    *((name, "", 1) for name in ("GraphConv", "LEConv", "MFConv", "ResGatedGraphConv", "SAGEConv")),
    ("ARMAConv", "", 2),
    ("ARMAConv", "num_layers=2 num_stacks=2", 3),
    ("ChebConv", "K=3", None),
    ("EGConv", "num_heads=1", 2),
    ("EGConv", "num_heads=1 aggregators=[max]", None),
    ("GCNConv", "improved=true", 2),
    ("GCNConv", "normalize=false", 1),
    ("GeneralConv", "attention=true heads=1 aggr=mean", 1),
    ("GraphConv", "flow=target_to_source", None),
    ("SSGConv", "alpha=0.1 K=2", 3),
    ("SuperGATConv", "heads=2", 1),
    ("TAGConv", "", 4),
    ("TAGConv", "K=2 normalize=false", 2),
    ("TransformerConv", "heads=2 beta=true", 1),
]
NODES = [17, 3, 120]


@pytest.fixture(autouse=True)
def steps_on_narrow_features(monkeypatch):
    monkeypatch.setattr("gnnbench.fast.features.MIN_COLUMNS_FOR_STEPS", 0)


def graph(**options):
    return random_graph(0, num_nodes=200, num_edges=500, sparse=True, **options)


def stack(target, options=""):
    conv_options = [f"+model.conv.{option}" for option in options.split()]
    return ["model=stack", f"model.conv._target_={target}", "model.dropout=0", *conv_options]


def own(conv):
    return stack(f"{conv.__module__}.{conv.__name__}")


def whole(model, **options):
    def build(data, fast):
        torch.manual_seed(0)
        made = External(model(data.x.shape[1], out_channels=3, **options))
        if fast:
            add_shortcuts(made, Graph(data, CPU))
        return made

    return build


def assert_equals_plain(data, overrides):
    """Gives the fast encoder. `overrides` may also be a result of `whole`."""
    results = []
    for fast in (False, True):
        far_layers.CALLS.clear()
        model = overrides(data, fast) if callable(overrides) else encoder(data, *overrides, fast=fast)
        with torch.no_grad():
            for parameter in model.parameters():  # biases start at zero, which would hide them
                parameter += torch.randn(parameter.shape) / 10
        out = model(view(data, NODES))
        (out * torch.linspace(-1, 1, out.numel()).view_as(out)).sum().backward()
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in model.parameters()]
        results.append([out, model.eval()(view(data, NODES)), *gradients])
    scale = max(float(part.detach().abs().max()) for part in results[0])
    assert_close(results[1], results[0], rtol=1e-3, atol=1e-5 * scale)
    return model


@pytest.mark.parametrize(("name", "options", "hops"), PYG_CONVS)
def test_pygs_convs_equal_the_plain_ones(name, options, hops):
    data = graph(weighted=True)
    model = assert_equals_plain(data, stack(f"torch_geometric.nn.{name}", options))
    assert model.takes_sparse
    assert model.reach(view(data)) == (hops and (hops, hops))


@pytest.mark.parametrize("conv", own_layers.LOCAL)
def test_a_local_conv_is_pruned_to_the_hops_that_it_needs(conv):
    data = graph()
    model = assert_equals_plain(data, own(conv))
    hops = own_layers.LOCAL[conv]
    assert model.train().reach(view(data)) == (hops, hops), model.shortcuts.summary


@pytest.mark.parametrize("conv", far_layers.NOT_LOCAL)
def test_a_conv_that_may_see_farther_is_never_pruned(conv):
    data = graph()
    model = assert_equals_plain(data, own(conv))
    assert model.eval().reach(view(data)) is None and model.train().reach(view(data)) is None
    assert far_layers.NOT_LOCAL[conv] in model.shortcuts.summary


@pytest.mark.parametrize(
    "options",
    ["model.skip=true model.jumping_knowledge=cat", "model.skip=true model.hidden_channels=70", "model.embed=true"],
)
def test_the_stacks_options_work_around_a_conv_of_several_hops(options):
    assert_equals_plain(graph(), [*own(own_layers.Tutorial), *options.split()])


def test_edge_features_follow_the_pruned_edges():
    model = assert_equals_plain(graph(edge_dim=3), stack("torch_geometric.nn.TransformerConv"))
    assert model.shortcuts.hops == (1, 1)


def test_batch_norm_is_pruned_only_in_evaluation():
    data = graph()
    model = assert_equals_plain(data, own(own_layers.WithBatchNorm))
    assert model.eval().reach(view(data)) == (1, 1) and model.train().reach(view(data)) is None


def test_a_conv_whose_unused_rows_would_spoil_the_gradient_is_not_pruned():
    assert "other results" in encoder(graph(), *own(far_layers.DividedByDegree)).shortcuts.summary


@pytest.mark.parametrize("change", ["option", "global", "hook"])
def test_pruning_ends_when_something_that_the_proof_read_changes(change, monkeypatch):
    data = graph()
    model = encoder(data, *own(own_layers.Switched))
    assert model.reach(view(data)) == (1, 1)
    if change == "option":
        model.convs[1].steps = 51
    elif change == "global":
        monkeypatch.setattr(own_layers, "USES_MEAN", True)
    else:
        model.convs[0].lin.register_forward_hook(lambda layer, inputs, out: out - out.mean(0))
    assert_close(model(view(data, NODES)), model(view(data))[NODES])
    assert model.reach(view(data)) is None


def test_a_file_edited_after_its_import_proves_nothing(tmp_path):
    text = "import torch\nclass Conv(torch.nn.Module):\n    def forward(self, x):\n        return x - x.mean({})\n"
    path = tmp_path / "edited.py"
    path.write_text(text.format(0))
    conv = runpy.run_path(str(path))["Conv"]()
    path.write_text(text.format("1, True"))
    with pytest.raises(Unproven, match="source is not available"):
        prove(conv, 70, graph())


def test_the_proof_leaves_the_weights_and_the_random_state_alone():
    states = []
    for fast in (False, True):
        model = encoder(graph(), *own(own_layers.WithBatchNorm), fast=fast)
        assert all(module.training for module in model.modules()) and all(p.grad is None for p in model.parameters())
        states.append((model.state_dict(), torch.get_rng_state()))
    assert_close(*states, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("overrides", "hops"),
    [
        (whole(own_layers.Model), (3,)),
        (whole(own_layers.ScalesItsInput), None),
        (whole(pyg.GraphSAGE, hidden_channels=8, num_layers=2), (2,)),
        (whole(pyg.GCN, hidden_channels=8, num_layers=2, jk="cat"), (3,)),
        (whole(pyg.GIN, hidden_channels=8, num_layers=2, norm="graph_norm"), None),
    ],
)
def test_whole_models_equal_the_plain_ones(overrides, hops):
    model = assert_equals_plain(graph(), overrides)
    assert model.shortcuts.hops == hops, model.shortcuts.summary


def test_a_model_with_dropout_never_needs_dense_features(monkeypatch):
    data = graph()
    model = whole(own_layers.Model, dropout=0.5)(data, fast=True)
    monkeypatch.delattr("gnnbench.fast.formula._filled_in")
    model(view(data, NODES)).sum().backward()
    assert model.shortcuts.hops == (3,)


def test_a_proven_model_gets_the_fast_dropout(monkeypatch):
    monkeypatch.setattr("gnnbench.fast.shortcuts.MIN_DROPPED_VALUES", 1)
    data = random_graph(0)
    model = whole(own_layers.Model, dropout=0.5)(data, fast=True)
    monkeypatch.delattr(torch.nn.functional, "_VF")  # through which torch's own dropout goes
    assert not torch.equal(model(view(data)), model(view(data)))


@pytest.mark.parametrize("model", ["gcn", "sage model.conv.aggr=lstm", "sage model.conv.aggr=pool", "gin", "cheb"])
def test_shipped_models_need_no_proof(model):
    assert encoder(graph(edge_dim=3), *f"model={model}".split()).shortcuts is None


def test_sampling_refuses_a_conv_that_looks_farther_only_in_training():
    data = graph()
    check_looks_only_at_neighbours(encoder(data, *own(own_layers.Difference)), Graph(data, CPU))
    with pytest.raises(UserError, match="looks farther"):
        check_looks_only_at_neighbours(encoder(data, *own(own_layers.FartherInTraining)), Graph(data, CPU))


def test_training_follows_the_plain_path():
    options = (*own(own_layers.Tutorial), "dataset.num_nodes=200", "trainer.epochs=10")
    fast, plain = (fit(*options, f"fast={fast}")[1].curves for fast in ("true", "false"))
    assert fast["loss/val"] == pytest.approx(plain["loss/val"], rel=1e-3)


@pytest.mark.parametrize(
    ("conv", "line"),
    [
        (own_layers.Difference, "Difference gets sparse features, and is pruned to 2 hops around the wanted nodes."),
        (far_layers.MeanInTraining, "is not pruned: it has `out.mean(0)` (far_layers.py:"),
    ],
)
def test_the_log_says_what_applies(conv, line, train):
    job = train(*own(conv), "dataset=synthetic", "trainer.epochs=1")
    assert line in (job.path / "log.txt").read_text()
