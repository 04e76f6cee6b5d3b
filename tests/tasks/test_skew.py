import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from scipy import stats

import gnnbench
from gnnbench.data.dataset import Dataset, Labels
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.skew import unskewed

SIZE = 1000
RNG = np.random.default_rng(0)
VIEWS = RNG.lognormal(6, 2.5, SIZE)
SKEWED = {
    "views": VIEWS,
    "mostly_zero": VIEWS * (RNG.random(SIZE) < 0.2),
    "signed": VIEWS * RNG.choice([-1, 1], SIZE),
    "debts": -VIEWS,
    "gaps": np.where(RNG.random(SIZE) < 0.5, np.nan, VIEWS),
    "offset": 1e6 + VIEWS,
}
PLAIN = {
    "normal": RNG.normal(50, 3, SIZE),
    "uniform": RNG.random(SIZE),
    "exponential": RNG.exponential(5, SIZE),
    "two_clusters": RNG.normal(size=SIZE) + 30 * (RNG.random(SIZE) < 0.3),
    "rare_flag": 5.0 * (RNG.random(SIZE) < 0.03),
    "constant": np.full(SIZE, 7),
    "empty": np.full(SIZE, np.nan),
}
X = np.column_stack([*SKEWED.values(), *PLAIN.values()]).astype(np.float32)
RING = np.stack([np.arange(SIZE), np.roll(np.arange(SIZE), 1)])
DATA = Dataset(SIZE, RING, X, unscaled=np.ones(X.shape[1], bool), x_names=[*SKEWED, *PLAIN], plain_features=())
EVERY_NODE = np.ones(SIZE, bool)


def test_heavy_tails_are_tamed_in_order_and_other_columns_stay():
    x = unskewed(DATA, EVERY_NODE, Fitted()).x
    np.testing.assert_array_equal(x[:, len(SKEWED) :], X[:, len(SKEWED) :])
    np.testing.assert_array_equal(np.isnan(x), np.isnan(X))
    for before, after in zip(X.T, x.T[: len(SKEWED)], strict=False):
        known = ~np.isnan(before)
        assert (np.diff(after[known][np.argsort(before[known])]) >= 0).all()
        assert stats.kurtosis(before[known]) > 50 and stats.kurtosis(after[known]) < 20


def test_sparse_features_stay_sparse():
    sparse = unskewed(replace(DATA, x=sp.csr_array(X)), EVERY_NODE, Fitted()).x
    assert sparse.nnz == np.count_nonzero(X) and sparse.dtype == np.float32
    np.testing.assert_array_equal(sparse.toarray(), unskewed(DATA, EVERY_NODE, Fitted()).x)


def test_listed_columns_other_sources_and_older_runs_are_exempt():
    listed = replace(DATA, plain_features=("views",))
    np.testing.assert_array_equal(unskewed(listed, EVERY_NODE, Fitted()).x[:, 0], X[:, 0])
    assert unskewed(replace(DATA, plain_features=None), EVERY_NODE, Fitted()).x is X
    assert unskewed(DATA, EVERY_NODE, Fitted({"data": {}})).x is X


def fit(data, tmp_path, *options):
    run = gnnbench.train(data, "trainer.epochs=1", f"output_dir={tmp_path}", *options)
    return run, json.loads((run.folder / "seed0/fitted.json").read_text())["log_scales"]


@pytest.mark.parametrize("level", ["node", "graph"])
def test_held_out_rows_take_no_part_in_the_fit(tmp_path, level):
    labels = Labels(level, "classes", np.random.default_rng(1).integers(2, size=SIZE), ["a", "b"])
    loops = np.stack([np.arange(SIZE)] * 2)
    data = replace(DATA, labels=labels, edge_index=loops, batch=np.arange(SIZE) if level == "graph" else None)
    options = ["split.inductive=true"] if level == "node" else []
    run, scales = fit(data, tmp_path, *options)
    is_held_out = run.predict()["split"] != "train"
    changed = np.where(is_held_out[:, None], X * VIEWS[:, None].astype(np.float32), X)
    assert [scale["name"] for scale in scales["x"]] == list(SKEWED)
    assert fit(replace(data, x=changed), tmp_path, *options)[1] == scales


def test_a_labelled_edge_has_the_same_features_as_in_the_graph(tmp_path):
    attr = X[:, :1]
    labels = Labels("edge", "classes", np.arange(SIZE) % 2, ["a", "b"], pairs=RING, pair_attr=attr)
    data = Dataset(SIZE, RING, edge_attr=attr, edge_unscaled=np.ones(1, bool), labels=labels, directed=True)
    run, scales = fit(replace(data, plain_features=()), tmp_path)
    task = next(run.trained().methods()).task
    assert scales["edge_attr"][0]["name"] == "edge_attr_0"
    np.testing.assert_array_equal(task.pair_attr, task.data.edge_attr)


def test_it_helps_is_logged_and_is_replayed(train):
    rows = [f"n{k},{views:.1f},{np.log(views):.2f}\n" for k, views in enumerate(VIEWS)]
    Path("nodes.csv").write_text("id,views,fame\n" + "".join(rows))
    Path("few.csv").write_text("id,views,fame\n" + "".join(rows[:30]))
    Path("edges.csv").write_text("source,target\nn0,n1\n")
    files = "dataset=files dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.target=fame"
    options = [*files.split(), "model=mlp", "trainer.epochs=60", "model.dropout=0", "keep_features=[views]"]
    job, plain = train(*options), train(*options, "dataset.numbers=[views]")
    assert job.result()["runs"][0]["test"]["rmse"] < 0.6 * plain.result()["runs"][0]["test"]["rmse"]
    assert "log scale (unless in dataset.numbers): views" in (job.path / "log.txt").read_text()
    few = gnnbench.load(job.path, "dataset.nodes=few.csv").predict()["prediction"]
    assert few == pytest.approx(gnnbench.load(job.path).predict()["prediction"][:30], abs=1e-5)
