"""One run: train a job's config with one seed."""

import logging
import time
from collections.abc import Callable
from contextlib import closing, nullcontext

import torch

from gnnbench.data.dataset import Dataset
from gnnbench.jobs import build
from gnnbench.jobs.instantiate import factory
from gnnbench.jobs.save import save_run
from gnnbench.machine import cores, keeping_freed_memory
from gnnbench.runs.folder import RunFolder
from gnnbench.runs.settings import settings
from gnnbench.training import checkpoint, output_size, preflight, ranks
from gnnbench.training.events import Events
from gnnbench.training.trainer import Trainer, outputs

OnEpoch = Callable[[int, int, dict[str, float]], None]  # the epoch, the most there can be, and its values

log = logging.getLogger(__name__)


def train_run(config: build.Config, data: Dataset, seed: int, folder: RunFolder, on_epoch: OnEpoch) -> None:
    """Start the run, or go on from its checkpoint."""
    task = build.task(config, data, seed)
    output_size.check_outputs_fit(task)
    size = (task.graph.num_nodes + len(task.graph.source) / 4) * config["model"].get("hidden_channels", 64)
    if task.setup.fanout:
        preflight.check_looks_only_at_neighbours(build.network(config, task).encoder, task)
    elif not task.setup.batch_size and size > 2**20 and config["names"]["task"] != "forecast":
        preflight.check_fits(build.network(config, task).encoder, task)
    # On small inputs, waking a second thread costs what it saves.
    work = size * task.graphs_per_step * config["model"].get("num_layers", 2)
    useful = max(cores() // ranks.SIZE, 1) if work > 1e6 else 1
    torch.set_num_threads(useful if config["threads"] == "auto" else config["threads"])

    state = build.state(config, task)
    trainer: Trainer = factory({"_target_": "gnnbench.training.trainer.Trainer", **config["trainer"]})()
    checkpoint_path, saved = folder.path / "checkpoint.safetensors", time.monotonic()
    if checkpoint_path.exists():
        checkpoint.restore(state, checkpoint_path)
        log.info("Seed %d goes on from epoch %d.", seed, state.epoch)

    def after_epoch(values: dict[str, float]) -> None:
        nonlocal saved
        events.add(state.epoch, values)
        if time.monotonic() - saved >= config["checkpoint_seconds"]:
            checkpoint.save(state, checkpoint_path)
            saved = time.monotonic()
        on_epoch(state.epoch, trainer.epochs, values)

    allocator = keeping_freed_memory() if output_size.has_memory_to_spare(task) else nullcontext()
    with closing(Events(folder.path, settings(config))) as events, allocator:
        for epoch in range(state.epoch):
            events.add(epoch + 1, {name: curve[epoch] for name, curve in state.curves.items()})
        trainer.fit(task, state, after_epoch, config.get("pruning", {}).get(seed, {}))
        best = {f"{task.metric}/selected_{name}": state.at_best(f"{task.metric}/{name}") for name in ("val", "test")}
        events.add(state.best_epoch, best)
    save_run(folder, data, task, state, outputs(state.network, task.eval_batches))
    checkpoint_path.unlink(missing_ok=True)
