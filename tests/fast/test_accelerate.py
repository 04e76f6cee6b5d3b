"""The fast path against the plain one, which runs PyG's layers."""

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import DEVICES, dataset, encoder, fit, graphs, method, random_graph, view
from torch.testing import assert_close

from gnnbench.fast import dense
from gnnbench.fast.accelerate import accelerate
from gnnbench.graph.sparse import Sparse
from gnnbench.models.convs import BlockConv
from gnnbench.models.external import External

MODELS = [
    "model=gcn",
    "model=gcn model.conv.normalization=row model.conv.improved=true model.num_layers=3",
    "model=gcn model.conv.normalization=null model.conv.bias=false model.hidden_channels=90",
    "model=gcn model.conv.add_self_loops=false model.num_layers=1",
    "model=gcn model.skip=true model.norm=layer model.jumping_knowledge=cat model.num_layers=3",
    "model=gcn model.skip=true model.hidden_channels=70 model.head=mlp",
    "model=gcn model.skip=linear model.norm=batch model.embed=true model.head=linear",
    "model=sage",
    "model=sage model.conv.project=true model.conv.root_weight=false",
    "model=sage model.conv.normalize=true model.conv.aggr=sum model.jumping_knowledge=max",
    "model=sage model.conv.aggr=max",
    "model=gat",
    "model=gat model.hidden_channels=38 model.conv.heads=2 model.output_heads=3 model.num_layers=3",
    "model=gat model.conv.add_self_loops=false model.conv.negative_slope=0",
    "model=gat model.conv.concat=false model.conv.bias=false +model.conv.residual=true",
    "model=mlp",
    "model=gatv2",
    "model=gatv2 model.hidden_channels=110 model.conv.heads=10 model.conv.share_weights=true model.output_heads=2",
    "model=gat model.hidden_channels=33 model.conv.heads=11",
    "model=gin model.norm=null model.conv.train_eps=true",
    "model=cheb",
    "model=cheb model.conv.degree=4 model.conv.normalization=null",
    "model=cheb model.conv.degree=0",
    "model=sgc",
    "model=appnp",
    "model=gcnii model.num_layers=3",
    "model=grand model.input_dropout=0 model.conv.node_dropout=0",
    "model=nn4g",
    "model=recurrent model.tolerance=1e-7 model.contraction=0.5",
    "model=sse model.normalization=sym",
    "model=mpnn",
    "model=mpnn model.order=weave model.aggr=max",
    "model=mpnn model.order=nodes_first model.aggr=sum model.global_state=false",
]


def assert_paths_agree(data, overrides, nodes, device="cpu"):
    results = []
    for fast in (False, True):
        model = encoder(data, *overrides.split(), "model.dropout=0", fast=fast).to(device)
        with torch.no_grad():
            for parameter in model.parameters():  # biases start at zero, which would hide them
                parameter += torch.randn(parameter.shape).to(device) / 10
        out = model(view(data, nodes, device))
        (out * torch.linspace(-1, 1, out.numel(), device=device).view_as(out)).sum().backward()
        results.append([out, model.eval()(view(data, nodes, device)), *(p.grad for p in model.parameters())])
    scale = max(float(part.detach().abs().max()) for part in results[0] if part is not None)
    for plain, fast in zip(*results, strict=True):
        if plain is None or fast is None:  # PyG leaves the attention vectors out of a graph with no edges
            assert all(part is None or not part.any() for part in (plain, fast))
        else:
            assert_close(fast, plain, rtol=1e-3, atol=1e-4 * max(scale, 1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("overrides", MODELS)
@settings(max_examples=12)
@given(data=graphs, step=st.sampled_from([1, 3, 11]))
def test_outputs_and_gradients_equal_pyg(overrides, device, data, step):
    if data.num_nodes > 3 or "batch" not in overrides:
        assert_paths_agree(data, overrides, np.arange(data.num_nodes)[::-step].copy(), device)


@pytest.mark.parametrize("overrides", [model for model in MODELS if "=gat" in model])
def test_the_attention_code_for_gpus_agrees_too(overrides, monkeypatch):
    monkeypatch.setattr("gnnbench.fast.gat.kernels_run_on", lambda device: False)
    assert_paths_agree(random_graph(1, sparse=True), overrides, [5, 2])


@pytest.mark.parametrize("model", ["gcn", "sage", "gat", "gcnii model.num_layers=2"])
def test_large_products_agree_too(model, monkeypatch):
    monkeypatch.setattr(dense, "MIN_WORK", 0)
    monkeypatch.setattr(dense, "PAYS", dense.AVAILABLE)
    assert_paths_agree(random_graph(1), f"model={model} model.hidden_channels=96", [5, 2, 9])


@pytest.mark.parametrize("model", ["gatv2", "gin", "cheb", "sgc", "gcnii", "gae", "stgnn"])
def test_shipped_convs_get_their_stand_ins(model):
    source = "synthetic_series" if model == "stgnn" else "synthetic"
    network = method(f"model={model}", f"dataset={source}").build_network()
    assert all(isinstance(conv, BlockConv) for conv in network.encoder.convs)


def test_the_inside_of_someone_elses_conv_or_model_stays_as_written():
    stack = encoder(random_graph(0), "model=gcn", fast=False)
    stack.convs[0] = pyg.GCN(70, 16, num_layers=2, dropout=0.5)
    external = External(pyg.GCNConv(70, 3))
    for made, foreign in ((stack, stack.convs[0]), (external, external.model)):
        classes = [type(module) for module in foreign.modules()]
        accelerate(made)
        assert [type(module) for module in foreign.modules()] == classes
    assert isinstance(stack.convs[1], BlockConv)


@pytest.mark.parametrize("model", ["gcn", "sage", "gat", "gatv2"])
def test_the_default_is_pruned_and_sparse(model):
    data = random_graph(0, num_nodes=200, num_edges=200, sparse=True)
    made = encoder(data, f"model={model}")
    inputs = view(data, [3]).inputs(made.reach(view(data)), sparse=True)
    assert all(isinstance(conv, BlockConv) for conv in made.convs)
    assert isinstance(inputs.x, Sparse) and inputs.x.shape[0] < 20 and inputs.blocks[-1].num_out == 1


@pytest.mark.parametrize(
    ("model", "layers", "activation"),
    [
        ("gcn", lambda: [pyg.GCNConv(500, 16), pyg.GCNConv(16, 5)], torch.relu),
        ("sage", lambda: [pyg.SAGEConv(500, 16), pyg.SAGEConv(16, 5)], torch.relu),
        ("gat", lambda: [pyg.GATConv(500, 8, heads=8), pyg.GATConv(64, 5)], torch.nn.functional.elu),
    ],
)
def test_trained_weights_load_into_plain_pyg(model, layers, activation):
    task, state = fit(f"model={model}", "dataset.num_nodes=200", "trainer.epochs=5")
    plain, data = torch.nn.ModuleList(layers()), task.data
    plain.load_state_dict({key.removeprefix("encoder.convs."): value for key, value in state.best_weights.items()})
    x, edge_index = torch.from_numpy(data.x.toarray()), torch.from_numpy(data.edge_index)
    assert_close(state.network.encoder(view(data)), plain[1](activation(plain[0](x, edge_index)), edge_index))


@pytest.mark.parametrize("model", ["gcn", "sage", "gat"])
def test_training_follows_the_plain_path(model):
    options = (f"model={model}", "dataset.num_nodes=200", "trainer.epochs=15", "model.dropout=0")
    fast, plain = (fit(*options, f"fast={fast}")[1].curves for fast in ("true", "false"))
    assert fast["loss/train"] == pytest.approx(plain["loss/train"], rel=1e-3)


@pytest.mark.parametrize("model", ["gcn", "sage", "gat"])
def test_messages_follow_the_edges(model):
    x = np.random.default_rng(0).normal(size=(3, 4))

    def out(changed):
        data = dataset([(0, 1), (1, 2)], x + (np.arange(3) == changed)[:, None])
        return encoder(data, f"model={model}").eval()(view(data))

    assert torch.equal(out(None)[0], out(2)[0])
    assert not torch.allclose(out(None)[2], out(0)[2])


@pytest.mark.parametrize("model", ["gcn", "sage", "gat"])
def test_nothing_of_an_earlier_graph_is_kept(model):
    a, b = random_graph(1), random_graph(2)
    used, fresh = encoder(a, f"model={model}").eval(), encoder(a, f"model={model}").eval()
    used(view(a))
    assert torch.equal(used(view(b)), fresh(view(b)))
