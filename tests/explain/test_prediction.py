"""One prediction: the planted column or neighbour comes first."""

import numpy as np
import pytest
from planted import QUICK, by_name, random_pairs, train_on

from gnnbench.explain.prediction import explain_prediction
from gnnbench.explain.probe import Probe


def star(folder, num_leaves, strong_weight):
    """Node 0 is joined to leaves of class a, and by one heavy edge to node 7, of class b."""
    size = num_leaves + 1
    y = np.where(np.arange(size) == 7, "b", "a")
    split = np.array(["test", "val", "test"] + ["train"] * (size - 3))
    leaves = np.arange(1, size)
    pairs = np.stack([np.zeros_like(leaves), leaves])
    weights = {"weight": np.where(leaves == 7, strong_weight, 1)}
    options = ("dataset.target=y", "model=label_propagation", "model.hops=1")
    return train_on(folder, {"y": y, "split": split}, pairs, *options, edge_columns=weights)


def test_one_neighbour_flips_a_prediction(tmp_path):
    explanation = explain_prediction(star(tmp_path, 8, strong_weight=100).trained(), "n0")
    # A leaf's vote is the root of its weight: 10 for n7, against 1 for each of five others.
    assert explanation.predicted_class == "b" and explanation.value == pytest.approx(10 / 15)
    strongest = explanation.of_neighbours[0]
    assert (strongest.name, strongest.value) == ("n7", "b") and strongest.effect == pytest.approx(10 / 15, abs=1e-4)
    effects = by_name(explanation.of_neighbours)
    assert effects["n3"].value == "a" and effects["n3"].effect == pytest.approx(10 / 15 - 10 / 14)
    assert effects["5 neighbours labelled a"].effect == pytest.approx(10 / 15 - 1, abs=1e-4)
    for held_out in ("n1", "n2"):
        assert (effects[held_out].value, effects[held_out].effect) == ("", 0)


def test_a_hub_takes_few_passes(tmp_path, monkeypatch):
    trained = star(tmp_path, 3000, strong_weight=10**8).trained()
    loads = []
    method = Probe.method
    monkeypatch.setattr(Probe, "method", lambda probe, data: loads.append(1) or method(probe, data))
    explanation = explain_prediction(trained, "n0", passes=20)
    assert len(loads) <= 21
    assert [effect.name for effect in explanation.of_neighbours[:2]] == ["n7", "2,997 neighbours labelled a"]
    assert "3,000 neighbours are too many" in explanation.notes[0]


def test_the_deciding_column_is_shown_as_it_was_typed(tmp_path):
    rng = np.random.default_rng(0)
    price = rng.uniform(1000, 9000, 300)
    nodes = {
        "price": [f"${value:,.2f}" for value in price],
        "colour": rng.choice(["red", "green"], 300),
        "y": np.where(price > 5000, "dear", "cheap"),
    }
    run = train_on(tmp_path, nodes, random_pairs(rng, 300, 900), "dataset.target=y", "model=sage", *QUICK)
    node = price.argmax()
    explanation = explain_prediction(run.trained(), f"n{node}")
    assert explanation.value == pytest.approx(run.predict()["probability_dear"][node], rel=1e-5)
    assert explanation.title.startswith(f"Node n{node} is predicted as dear: the probability of y = dear is ")
    cause, noise = explanation.of_columns
    assert (cause.name, cause.value, noise.value) == ("price", nodes["price"][node], nodes["colour"][node])
    assert cause.effect == pytest.approx(0.5, abs=0.15) and abs(noise.effect) < 0.02

    other_class = explain_prediction(run.trained(), f"n{node}", target="cheap")
    assert other_class.of_columns[0].effect == pytest.approx(-cause.effect, abs=1e-4)
