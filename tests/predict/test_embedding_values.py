"""The embeddings are the states that the predictions are made from."""

import json

import numpy as np
import pytest
import torch
from kit import weights
from scipy.special import softmax
from torch_geometric.nn import GCNConv

import gnnbench
from gnnbench.links.chances import chances


def matrix(columns, prefix):
    return np.column_stack([column for name, column in columns.items() if name.startswith(prefix)])


def test_a_nodes_embedding_is_the_output_of_the_hidden_layer(train):
    job = train("model=gcn", "normalize_features=false")
    run = gnnbench.load(job.path)
    data = run.trained().data
    conv = GCNConv(data.x.shape[1], 16)
    saved = weights(job)
    conv.load_state_dict({name: saved[f"encoder.convs.0.{name}"] for name in conv.state_dict()})
    expected = conv(torch.from_numpy(data.x.toarray()), torch.from_numpy(data.edge_index)).relu()
    assert expected.std() > 0.01
    assert matrix(run.embeddings(), "e") == pytest.approx(expected.detach().numpy(), abs=1e-5)


def test_a_links_probability_comes_from_the_product_of_its_ends_embeddings(train):
    run = gnnbench.load(train("model=gae").path)
    states, links = matrix(run.embeddings(), "e"), run.predict(top=1)
    products = (states[links["id"]] * states[links["other_id"]]).sum(axis=1)
    assert links["probability"].std() > 0.0001
    curve = json.loads((run.folder / "seed0/fitted.json").read_text())["chances"]
    assert chances(products, curve) == pytest.approx(links["probability"], abs=1e-5)


def test_a_graphs_embedding_is_what_the_head_classifies(train):
    run = gnnbench.load(train("dataset=synthetic_graphs", "model=gin").path)
    network = next(run.trained().methods()).network
    logits = network.head.mlp(torch.from_numpy(matrix(run.embeddings(), "e"))).detach().numpy()
    probabilities = matrix(run.predict(), "probability")
    assert probabilities[:, 0].std() > 0.001
    assert softmax(logits, axis=1) == pytest.approx(probabilities, abs=1e-5)
