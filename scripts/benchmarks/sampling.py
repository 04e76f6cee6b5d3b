"""Neighbour sampling as the graph grows, and beside other libraries' loaders.

Those need environments of their own. Name their interpreters in $PYG_LIB_PYTHON and $DGL_PYTHON.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmarks.timing import alone, chosen, header, median_ms, ours, row

from gnnbench.machine import keeping_freed_memory

SETTINGS = "dataset=synthetic dataset.degree=21 model=sage model.hidden_channels=64 loader=neighbor"
PEERS = {"pyg": "PYG_LIB_PYTHON", "dgl": "DGL_PYTHON"}
DENSE = "dataset.num_features=100 dataset.num_words=200"


def build(settings: str):
    from gnnbench.config.compose import Composer
    from gnnbench.jobs import build

    config = Composer().compose(settings.split())
    method = build.method(config, build.task(config, build.dataset(config), 0))
    return method.adapter, method.initial_state()


@keeping_freed_memory()  # as a run does
def steps(settings: str, count: int | None) -> float:
    """Milliseconds for one training step, or with no `count` for all those of an epoch."""
    adapter, state = build(settings)

    def step(inputs) -> None:
        state.optimizer.zero_grad()
        adapter.loss(state.network, inputs).backward()
        state.optimizer.step()

    batches = adapter.train_steps(0)
    if count:
        return median_ms(lambda: step(next(batches)), count)
    step(next(batches))
    start = time.perf_counter()
    for batch in adapter.train_steps(1):
        step(batch)
    return 1e3 * (time.perf_counter() - start)


def export(settings: str, path: Path) -> float:
    task = build(settings)[0].task
    data = task.data
    np.savez(path, x=data.x.toarray(), edge_index=data.edge_index, y=data.labels.y, train=task.examples["train"].items)
    return 0.0


def main(only: str, device: str) -> None:
    if chosen(["growth"], only):
        header("Nodes", "ms a batch", "s an epoch, with evaluation", "Peak MB")
        for nodes in (100_000, 1_000_000):
            settings = f"{SETTINGS} dataset.num_nodes={nodes} device={device}"
            batch, epoch = alone(steps, settings, 40), alone(ours, settings, 1)
            row(f"{nodes:,}", batch.ms, epoch.ms / 1e3, epoch.peak_mb)
    if chosen(["peers"], only):
        print()
        header("100,000 nodes", "Peer", "Peer's training epoch, s", "gnnbench s", "Ratio")
        for name, features in (("500 sparse features", ""), ("100 dense features", DENSE)):
            settings = f"{SETTINGS} dataset.num_nodes=100000 {features}"
            with tempfile.TemporaryDirectory() as folder:
                alone(export, settings, path := Path(folder) / "graph.npz")
                fast = alone(steps, settings, None).ms / 1e3
                for peer, variable in PEERS.items():
                    if python := os.environ.get(variable):
                        line = [python, Path(__file__).with_name("sampling_peer.py"), peer, path]
                        seconds = float(subprocess.check_output(line, text=True).split()[-1])
                        row(name, peer, seconds, fast, seconds / fast)
                    else:
                        row(name, peer, f"set ${variable}", fast, "")
