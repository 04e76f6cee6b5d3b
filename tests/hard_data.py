"""A user's own graphs, whose labels come from a known cause."""

from dataclasses import replace

import numpy as np
from kit import COMPOSER

import gnnbench
from gnnbench.data.dataset import Dataset, Labels
from gnnbench.jobs import build

NUM_NODES = 1000


def graph(seed=0, num_nodes=NUM_NODES):
    """Gives unlabelled data, a standard normal signal in each node's own features, and one in its neighbours'."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(num_nodes, 4)).astype(np.float32)
    pairs = np.unique(np.sort(rng.integers(num_nodes, size=(2, 3 * num_nodes)), axis=0), axis=1)
    pairs = pairs[:, pairs[0] != pairs[1]]
    edges = np.hstack([pairs, pairs[::-1]])
    totals = np.bincount(edges[1], x[edges[0], 1], num_nodes)
    means = totals / np.bincount(edges[1], minlength=num_nodes).clip(min=1)
    return Dataset(num_nodes, edges, x), x[:, 0], means / means.std()


def labelled(data, y, kind="classes", has_split=True):
    """Its split gives 60%, 20% and 20% of the nodes, in order, to training, validation and test."""
    y = y.astype(np.int64) if kind == "classes" else y.astype(np.float32).reshape(len(y), -1)
    width = y.max() + 1 if kind == "classes" else y.shape[1]
    split = np.digitize(np.arange(len(y)) / len(y), [0.6, 0.8]).astype(np.int8)[None]
    names = [f"c{k}" for k in range(width)]
    return replace(data, labels=Labels("node", kind, y, names, split if has_split else None))


def noise(seed=1, size=NUM_NODES):
    return np.random.default_rng(seed).normal(size=size)


def config_and_task(data, *overrides, seed=0):
    config = COMPOSER.compose(["dataset=memory", "model=sage", "device=cpu", *overrides])
    return config, build.task(config, data, seed)


def task_for(data, *overrides, seed=0):
    return config_and_task(data, *overrides, seed=seed)[1]


def trained(data, folder, *overrides):
    usual = ["model=sage", "trainer.epochs=40", "optimizer.lr=0.03", "threads=1", "device=cpu", f"output_dir={folder}"]
    return gnnbench.train(data, *usual, *overrides)
