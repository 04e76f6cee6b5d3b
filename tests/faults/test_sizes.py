"""Work that grows with rows times classes, or nodes times nodes, fits in memory or is refused before it starts."""

import os
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager
from types import SimpleNamespace

import duckdb
import numpy as np
import psutil
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import gnnbench
from gnnbench.tasks.targets import Classes

NUM_NODES, NUM_CLASSES = 9000, 1000
MANY_CLASSES = (
    "dataset=files",
    "dataset.nodes=nodes.csv",
    "dataset.edges=edges.csv",
    "dataset.target=label",
    "trainer.epochs=1",
)

# It runs a command with 1 GB of memory beyond what the imports take.
WITHIN_A_LIMIT = """
import resource, sys, psutil, gnnbench.api
from gnnbench.cli.main import main

limit = psutil.Process().memory_info().data + 10**9
resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def many_classes(tmp_path):
    sizes = np.random.default_rng(0).random(NUM_NODES)
    nodes = [f"n{k},{size:.3f},c{k % NUM_CLASSES}" for k, size in enumerate(sizes)]
    (tmp_path / "nodes.csv").write_text("\n".join(["id,size,label", *nodes]))
    (tmp_path / "edges.csv").write_text("\n".join(["source,target", *(f"n{k},n{k + 1}" for k in range(NUM_NODES - 1))]))
    return MANY_CLASSES


@pytest.fixture
def leave_free(monkeypatch):
    def leave(num_bytes):
        memory = psutil.virtual_memory()._replace(available=num_bytes)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)

    return leave


@contextmanager
def peak_of_arrays():
    """The most bytes that NumPy and Python held at once inside the block."""
    peak = SimpleNamespace(bytes=None)
    tracemalloc.start()
    try:
        yield peak
        peak.bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_scoring_many_classes_copies_no_whole_matrix():
    rng = np.random.default_rng(0)
    out, y = rng.standard_normal((10_000, 1000), np.float32), rng.integers(20, size=10_000)
    with peak_of_arrays() as peak:
        score = Classes(1000).score("roc_auc", out, y)
    assert peak.bytes < out.nbytes
    probabilities = softmax(out, axis=1)
    assert score == pytest.approx(np.mean([roc_auc_score(y == k, probabilities[:, k]) for k in range(20)]))


def test_many_classes_that_cannot_fit_are_refused_before_the_first_epoch(many_classes, cli, leave_free):
    leave_free(10**8)
    code, output = cli(*many_classes)
    assert code == 1 and "9,000 examples with 1,000 classes" in output and "epoch 1" not in output


def test_probabilities_are_held_once_or_refused(many_classes, train, cli, leave_free):
    job = train(*many_classes)
    run = gnnbench.load(job.path)
    with peak_of_arrays() as peak:
        columns = run.predict()
    probabilities = np.column_stack([column for name, column in columns.items() if name.startswith("probability")])
    assert peak.bytes < 1.75 * probabilities.nbytes

    assert cli("predict", job.path, "--out", "out.parquet")[0] == 0
    written = duckdb.sql("select probability_c999 from 'out.parquet'").fetchnumpy()["probability_c999"]
    assert np.array_equal(written, columns["probability_c999"])
    assert np.allclose(probabilities.sum(axis=1), 1)

    leave_free(10**8)
    code, output = cli("predict", job.path, "--out", "out.parquet")
    assert code == 1 and "9,000 rows with 1,000 predicted values" in output


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's memory")
def test_listing_every_pair_is_refused_and_a_short_list_fits(train, tmp_path):
    job = train("task=link", "dataset=synthetic", "dataset.num_nodes=20000", "dataset.degree=2", "trainer.epochs=1")

    def predict(top):
        line = [sys.executable, "-c", WITHIN_A_LIMIT, "predict", job.path, "device=cpu", "--top", top]
        variables = os.environ | {"OMP_NUM_THREADS": "1"}  # each thread's stack counts towards the limit
        finished = subprocess.run(line, cwd=tmp_path, env=variables, text=True, capture_output=True)
        return finished.stdout + finished.stderr

    assert "Use a smaller --top" in predict("20000")
    assert "Wrote 20,000 rows" in predict("1")


def test_a_forecasts_examples_that_cannot_fit_are_refused(train, cli, leave_free):
    job = train("dataset=synthetic_series", "trainer.epochs=1")
    leave_free(10**5)
    code, output = cli("predict", job.path, "--examples")
    assert code == 1 and "Leave out --examples" in output
