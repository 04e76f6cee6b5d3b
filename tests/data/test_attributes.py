"""What a PyG `Data` holds beyond edges, features and labels is kept, or named in the log."""

import logging
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.utils import dropout_edge

from gnnbench.data.checks import check
from gnnbench.data.dataset import fingerprint
from gnnbench.data.format1 import as_in_format_1
from gnnbench.data.pyg import from_pyg
from gnnbench.errors import UserError
from gnnbench.transforms.settings import VirtualNodeSettings
from gnnbench.transforms.structure import virtual_node


def plain_path(size, **attributes):
    nodes = torch.arange(size)
    edge_index = torch.stack([nodes[:-1], nodes[1:]])
    return Data(**{"x": nodes[:, None].float(), "edge_index": edge_index, "y": torch.tensor([size % 2])} | attributes)


def rich_path(size, **attributes):
    rich = {
        "x": torch.arange(size),
        "pos": torch.rand(size, 2, 3, dtype=torch.float64),
        "node_type": torch.arange(size, dtype=torch.int32) % 2,
        "edge_attr": torch.arange(size - 1, dtype=torch.int16)[:, None],
        "edge_type": torch.arange(size - 1) % 3,
        "time": 2**60 + torch.arange(size - 1),
        "bond": torch.arange(size - 1) % 2 == 0,
        "u": torch.full((1, 2), size),
        "temperature": size / 2,
        "smiles": "C" * size,
    }
    return plain_path(size, **rich | attributes)


def assert_same(array, tensor):
    assert array.dtype == tensor.numpy().dtype
    assert np.array_equal(array, tensor)


def test_a_set_keeps_what_pygs_batch_keeps():
    graphs = [rich_path(size) for size in (3, 1, 4, 6)]
    data = check(from_pyg(graphs))
    oracle = Batch.from_data_list(graphs)
    assert (set(data.node_attrs), set(data.edge_attrs)) == ({"x", "pos"}, {"edge_attr", "bond"})
    for name, array in (data.node_attrs | data.edge_attrs).items():
        assert_same(array, oracle[name])
    assert_same(data.node_type, oracle.node_type.long())
    assert_same(data.edge_type, oracle.edge_type)
    assert_same(data.edge_time, oracle.time)
    assert_same(data.graph_attrs["u"], oracle.u)
    assert data.graph_attrs["temperature"].tolist() == oracle.temperature.tolist()
    assert data.graph_attrs["smiles"].tolist() == oracle.smiles
    assert (data.x.dtype, data.x.shape, data.node_time) == (np.float32, (14, 1), None)


def test_names_decide_the_level_where_the_counts_are_equal():
    ring = torch.tensor([[0, 1, 2], [1, 2, 0]])
    graph = Data(torch.ones(3, 1), ring, time=torch.arange(3), edge_time=torch.rand(3), age=torch.rand(3))
    data = from_pyg(graph)
    assert graph.is_node_attr("time") and graph.is_node_attr("age") and graph.is_edge_attr("edge_time")
    assert (list(data.node_attrs), list(data.edge_attrs)) == (["age"], ["edge_time"])
    assert (data.node_time.tolist(), data.edge_time) == ([0, 1, 2], None)


def test_labels_and_what_cannot_be_kept_are_left_out_by_name(caplog):
    caplog.set_level(logging.INFO)
    y = torch.tensor([0, 2, 1, 2])
    left_out = {
        "y_onehot": torch.eye(3)[y],
        "community": y.float(),
        "stopping_mask": y > 0,
        "pos_edge_label": torch.ones(3),
        "face": torch.tensor([[0], [1], [2]]),
        "adj": torch.eye(4).to_sparse(),
        "notes": {"a": 1},
    }
    data = from_pyg(plain_path(4, y=y, train_mask=y == 0, **left_out))
    assert data.node_attrs == data.edge_attrs == data.graph_attrs == {}
    assert all(name in caplog.text for name in left_out)


def test_edge_types_that_are_the_labels_are_left_out():
    relation = torch.tensor([0, 2, 1])
    assert from_pyg(plain_path(4, edge_type=relation, edge_label=relation)).edge_type is None


def test_an_attribute_that_does_not_fit_every_graph_is_left_out(caplog):
    caplog.set_level(logging.INFO)
    data = from_pyg([plain_path(3, rare=1, ragged=torch.ones(7)), plain_path(4, ragged=torch.ones(8))])
    assert data.graph_attrs == {}
    assert "rare" in caplog.text and "ragged" in caplog.text


def test_dropping_edges_drops_their_data():
    graph = rich_path(30, y=None)
    _, kept = dropout_edge(graph.edge_index)
    data = check(from_pyg(graph).with_edges(kept.numpy()))
    oracle = graph.edge_subgraph(kept)
    assert_same(data.edge_type, oracle.edge_type)
    assert_same(data.edge_time, oracle.time)
    assert_same(data.edge_attrs["bond"], oracle.bond)


def test_added_nodes_and_edges_get_a_new_type_the_latest_time_and_zeros():
    before = from_pyg([rich_path(3), rich_path(4)])
    data = check(virtual_node(before, settings=VirtualNodeSettings()))
    assert data.node_type.tolist() == [*before.node_type, 2, 2]
    assert data.edge_type.tolist() == [*before.edge_type, *[3] * 14]
    assert data.edge_time.tolist() == [*before.edge_time, *[2**60 + 2] * 14]
    assert data.node_attrs["x"].tolist() == [0, 1, 2, 0, 1, 2, 3, 0, 0]
    assert data.edge_attrs["bond"].dtype == bool


def test_attributes_with_the_wrong_number_of_rows_are_refused():
    with pytest.raises(UserError, match="pos has 2 rows, but needs 3"):
        check(replace(from_pyg(plain_path(3, y=None)), node_attrs={"pos": np.zeros(2)}))


def test_attributes_count_in_the_fingerprint_except_in_format_1():
    plain = from_pyg([plain_path(3), plain_path(4)])
    rich = from_pyg([rich_path(3, edge_attr=None), rich_path(4, edge_attr=None)])
    assert fingerprint(as_in_format_1(rich)) == fingerprint(plain)
    variants = [plain, rich, replace(rich, edge_time=rich.edge_time + 1), replace(rich, graph_attrs={})]
    assert len(set(map(fingerprint, variants))) == len(variants)


@pytest.mark.parametrize("kind", [Data, Batch])
def test_a_data_with_its_own_batch_vector_is_a_set_of_graphs(kind):
    graphs = [rich_path(size, temperature=torch.tensor([0.5])) for size in (3, 4, 6)]
    data = from_pyg(kind(**Batch.from_data_list(graphs).to_dict()))
    assert (data.num_graphs, data.labels.level) == (3, "graph")
    assert fingerprint(data) == fingerprint(from_pyg(graphs))
    assert as_in_format_1(data).batch is None


@pytest.mark.parametrize(
    ("batch", "words"), [([0, 0, 1], "different graphs"), ([1, 1, 1], "none left out"), ([0, 0], "each of the 3 nodes")]
)
def test_a_batch_vector_that_makes_no_set_of_graphs_is_refused(batch, words):
    with pytest.raises(UserError, match=words):
        from_pyg(plain_path(3, batch=torch.tensor(batch)))


def test_a_list_of_batches_is_refused():
    batch = Batch.from_data_list([plain_path(3), plain_path(4)])
    with pytest.raises(UserError, match="set of graphs itself"):
        from_pyg([batch, batch])
