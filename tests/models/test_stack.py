import numpy as np
import pytest
import torch
from kit import encoder, fit, random_graph, view

from gnnbench.graph.view import View

PYG_CONVS = {
    "GCNConv": {}, "GraphConv": {}, "SAGEConv": {}, "ResGatedGraphConv": {}, "TransformerConv": {"heads": 2},
    "TAGConv": {}, "ARMAConv": {}, "SSGConv": {"alpha": 0.1}, "MFConv": {}, "FeaStConv": {}, "LEConv": {},
    "ClusterGCNConv": {}, "GENConv": {}, "FiLMConv": {}, "SuperGATConv": {"heads": 2}, "EGConv": {"num_heads": 1},
    "GeneralConv": {}, "ChebConv": {"K": 2},
}  # fmt: skip


@pytest.mark.parametrize("name", PYG_CONVS)
def test_pygs_convs_learn_in_the_stack(name):
    options = [f"+model.conv.{key}={value}" for key, value in PYG_CONVS[name].items()]
    small = ("dataset.num_nodes=100", "dataset.num_features=40", "trainer.epochs=15", "model.dropout=0")
    losses = fit("model=stack", f"model.conv._target_=torch_geometric.nn.{name}", *options, *small)[1].curves[
        "loss/train"
    ]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    "model",
    [
        "gcn",
        "sage",
        "gat",
        "gatv2",
        "gin",
        "mlp",
        "cheb",
        "sgc",
        "appnp",
        "gcnii",
        "grand",
        "grand_plus",
        "nn4g",
        "mpnn",
        "recurrent",
        "sse",
        "vgae",
    ],
)
def test_no_edges_and_empty_rows_stay_finite(model, fast):
    for data in (random_graph(0, num_edges=0), random_graph(1, num_edges=9)):
        made = encoder(data, f"model={model}", *["model.conv.normalization=null"] * (model == "cheb"), fast=fast)
        out = made(view(data))
        out.square().sum().backward()
        assert out.isfinite().all() and all(p.grad is None or p.grad.isfinite().all() for p in made.parameters())


@pytest.mark.parametrize("model", ["gin", "gat", "gatv2", "mpnn", "recurrent"])
def test_edge_features_reach_the_models_that_take_them(model):
    data = random_graph(0, edge_dim=3)
    made = encoder(data, f"model={model}").eval()
    before = made(view(data))
    data.edge_attr[:] = data.edge_attr[::-1].copy()
    assert not torch.allclose(before, made(view(data)))


@pytest.mark.parametrize(
    "options",
    [
        "model=sage",
        "model=sage model.conv.aggr=max model.jumping_knowledge=cat model.num_layers=3",
        "model=gcn model.skip=true model.norm=batch model.embed=true",
        "model=gat",
        "model=gin",
        "model=gcnii model.num_layers=3",
    ],
)
def test_layer_by_layer_is_exact(options):
    data = random_graph(3, num_nodes=60, num_edges=300, sparse=True)
    made, whole = encoder(data, *options.split()).eval(), view(data, np.arange(60)[::-2].copy())
    whole.graph.piece_size = 40
    torch.testing.assert_close(made(View(whole.graph, whole.nodes, by_layer=True)), made(whole), rtol=1e-4, atol=1e-4)
