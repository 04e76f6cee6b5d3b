from dataclasses import replace

import kit
import numpy as np
import own_parts
import pytest
import torch
import torch_geometric.transforms as T
from torch_geometric.data import Data

from gnnbench.data.dataset import fingerprint
from gnnbench.data.pyg import from_pyg
from gnnbench.data.pyg_round_trip import PygCopy
from gnnbench.errors import UserError
from gnnbench.transforms.pipeline import apply

PYG = "torch_geometric.transforms"


def graphs():
    torch.manual_seed(0)
    made = []
    for size in (5, 9, 7):
        node = torch.arange(size)
        edge_index = torch.stack([node, node.roll(1)])  # as many edges as nodes, which confuses their attributes
        fields = {"pos": torch.rand(size, 2), "edge_weight": torch.rand(size) + 0.5, "y": node % 2}
        made.append(Data(torch.rand(size, 3), edge_index, train_mask=node < 3, **fields))
    return made


def transformed(data, name, *overrides):
    return apply(data, kit.config(f"transforms=[{name}]", *overrides).transform_steps, None)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ToUndirected", {}),
        ("AddSelfLoops", {}),
        ("NormalizeFeatures", {}),
        ("VirtualNode", {}),
        ("Distance", {}),
        ("LocalDegreeProfile", {}),
        ("AddRandomWalkPE", {"walk_length": 5}),
    ],
)
def test_each_graph_becomes_what_pyg_makes_of_it(name, options):
    typed = [f"+transform.{name}.{key}={value}" for key, value in options.items()]
    data = transformed(from_pyg(graphs()), f"{PYG}.{name}", *typed)
    for ours, graph in zip(PygCopy(data).graphs(), graphs(), strict=True):
        expected = getattr(T, name)(**options)(graph)
        for key in set(expected.keys()) - {"y", "train_mask"}:
            torch.testing.assert_close(ours[key], expected[key])
    assert data.num_virtual == (3 if name == "VirtualNode" else 0)
    assert data.directed == (name != "ToUndirected")


def test_diffusion_gives_edge_weights_and_leaves_edge_features_on_their_edges():
    graph = graphs()[1]
    expected = T.GDC()(Data(graph.x, graph.edge_index, graph.edge_weight))
    graph.edge_attr = graph.edge_index.T.float() + 1
    data = transformed(from_pyg(graph), f"{PYG}.GDC")
    np.testing.assert_array_equal(data.edge_index, expected.edge_index)
    np.testing.assert_allclose(data.edge_weight, expected.edge_attr)
    is_old = data.edge_attr.any(axis=1)
    assert is_old.sum() == 9
    np.testing.assert_array_equal(data.edge_attr[is_old], data.edge_index.T[is_old] + 1)


def test_a_users_function_sees_no_labels_and_adds_attributes_in_any_order_of_nodes():
    data = from_pyg(graphs())
    order = np.random.default_rng(0).permutation(data.num_nodes)
    data = replace(data, x=data.x[order], batch=data.batch[order], edge_index=order.argsort()[data.edge_index])
    before = fingerprint(data)
    own_parts.SEEN.clear()
    result = transformed(data, "mine", "+transform.mine={_target_:own_parts.annotate,factor:3}")
    assert [{"x", "edge_index", "edge_weight", "pos", "node_number"}] * 3 == own_parts.SEEN
    assert fingerprint(data) == before
    np.testing.assert_array_equal(result.x, 3 * data.x)
    np.testing.assert_array_equal(result.edge_index, data.edge_index)
    assert result.node_attrs["rank"][data.batch == 1].tolist() == list(range(9))
    assert result.edge_attrs["edge_sum"].dtype == np.float64
    assert result.graph_attrs["size_of_graph"].tolist() == [5, 9, 7]


def test_integer_features_keep_their_dtype():
    graph = Data(torch.tensor([4, 2, 7]), torch.tensor([[0], [1]]))
    assert transformed(from_pyg(graph), f"{PYG}.ToUndirected").node_attrs["x"].dtype == np.int64


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("own_parts.without_first", "removes nodes"),
        ("own_parts.shuffled", "reorders"),
        ("own_parts.reversed_by_hand", "reorders"),
        ("own_parts.returns_nothing", "must return one PyG"),
        (f"{PYG}.RandomNodeSplit", "splits from `split`"),
        (f"{PYG}.AddRandomWalkPE", "walk_length"),
        (f"{PYG}.FaceToEdge,{PYG}.GenerateMeshNormals", "failed on"),
        ("ToUndirected", "dotted name"),
    ],
)
def test_what_cannot_work_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        transformed(from_pyg(graphs()), name)


def test_options_under_a_misspelt_name_are_refused():
    with pytest.raises(UserError, match="Did you mean 'GDC'"):
        kit.config(f"transforms=[{PYG}.GDC]", "+transform.GDCC.exact=false")


def test_a_random_augmentation_changes_training_and_follows_the_seed():
    short = "dataset.num_nodes=300", "trainer.epochs=3"
    first, again = (kit.fit(*short, "augment=[own_parts.Noise]")[1].curves for _ in range(2))
    assert first == again != kit.fit(*short)[1].curves


def test_pygs_transforms_need_no_trust_and_a_users_do(train, cli):
    pyg = train("dataset=synthetic_graphs", f"transforms=[{PYG}.VirtualNode]", f"augment=[{PYG}.AddSelfLoops]")
    assert cli("predict", pyg.path, "--out", "a.csv")[0] == 0
    code, output = cli("predict", train("transforms=[own_parts.Noise]").path, "--out", "b.csv")
    assert code != 0 and "--trust" in output
