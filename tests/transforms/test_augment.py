import numpy as np
import pytest
from kit import config, fit

from gnnbench.data.dataset import fingerprint
from gnnbench.jobs import build
from gnnbench.transforms.settings import AUGMENTATIONS


def augment(name, data, rng):
    return AUGMENTATIONS[name](p=0.3).factory()(data, rng)


def test_each_changes_a_copy_at_its_rate():
    data, rng = build.dataset(config()), np.random.default_rng(0)
    before = fingerprint(data)
    edges = augment("drop_edges", data, rng).edge_index
    assert edges.size / data.edge_index.size == pytest.approx(0.7, abs=0.02)
    assert sorted(edges.T.tolist()) == sorted(edges[::-1].T.tolist())
    fewer = augment("drop_nodes", data, rng)
    dropped = fewer.x.sum(axis=1) == 0
    assert dropped.mean() == pytest.approx(0.3, abs=0.03) and not dropped[fewer.edge_index].any()
    assert np.mean(augment("mask_features", data, rng).x.sum(axis=0) == 0) == pytest.approx(0.3, abs=0.06)
    assert fingerprint(data) == before


@pytest.mark.parametrize("name", AUGMENTATIONS)
@pytest.mark.parametrize("data", ["dataset=synthetic", "dataset=synthetic_graphs"])
def test_only_training_steps_are_augmented_and_each_afresh(name, data):
    frozen = (
        data,
        "optimizer=sgd",
        "optimizer.lr=1e-30",
        "model.dropout=0",
        "normalize_features=false",
        "trainer.epochs=3",
    )
    plain, augmented = fit(*frozen)[1].curves, fit(*frozen, f"augment=[{name}]")[1].curves
    assert augmented["loss/val"] == pytest.approx(plain["loss/val"], rel=1e-6)
    assert np.diff(sorted([*augmented["loss/train"], plain["loss/train"][0]])).min() > 1e-6
