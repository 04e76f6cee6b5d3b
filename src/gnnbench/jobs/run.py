"""One run: train a job's config with one seed, and fill that seed's folder."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import safetensors.torch
import torch

from gnnbench.atomic import replacing
from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.jobs import build
from gnnbench.jobs.instantiate import factory
from gnnbench.machine import cores
from gnnbench.runs.folder import RunFolder, write_json
from gnnbench.runs.settings import settings
from gnnbench.tasks.task import Task
from gnnbench.training import checkpoint
from gnnbench.training.events import Events
from gnnbench.training.state import State
from gnnbench.training.trainer import Trainer, outputs

OnEpoch = Callable[[int, int, dict[str, float]], None]  # the epoch, the most there can be, and its values

log = logging.getLogger(__name__)


def train_run(config: build.Config, data: Dataset, seed: int, folder: RunFolder, on_epoch: OnEpoch) -> None:
    """Start the run, or go on from its checkpoint. `run.json` is written last."""
    task = build.task(config, data, seed)
    torch.set_num_threads(_threads(config, task))
    state = build.state(config, task)
    trainer: Trainer = factory({"_target_": "gnnbench.training.trainer.Trainer", **config["trainer"]})()
    checkpoint_path, saved = folder.path / "checkpoint.pt", time.monotonic()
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

    with closing(Events(folder.path, settings(config))) as events:
        for epoch in range(state.epoch):
            events.add(epoch + 1, {name: curve[epoch] for name, curve in state.curves.items()})
        trainer.fit(task, state, after_epoch)
        scores, _ = task.scores(outputs(state.network, task.eval_batches), task.metrics)
        events.add(
            state.best_epoch, {f"best/{name}_{task.metric}": scores[name][task.metric] for name in ("val", "test")}
        )
    _save(folder, data, task, state, scores)
    checkpoint_path.unlink(missing_ok=True)


def _threads(config: build.Config, task: Task) -> int:
    """On small inputs, waking a second thread costs what it saves."""
    if config["threads"] != "auto":
        return config["threads"]
    return cores() if task.graph.num_nodes * config["model"].get("hidden_channels", 64) > 250_000 else 1


def _save(folder: RunFolder, data: Dataset, task: Task, state: State, scores: dict[str, dict[str, float]]) -> None:
    weights = {name: value.cpu().contiguous() for name, value in state.best_weights.items()}
    with replacing(folder.path / "weights.safetensors") as partial:
        partial.write_bytes(safetensors.torch.save(weights))
    write_json(folder.path / "fitted.json", task.setup.fitted)
    write_json(folder.path / "curves.json", state.curves)
    run = {
        "seed": task.setup.seed,
        "epochs": state.epoch,
        "best_epoch": state.best_epoch,
        **_without_nan(scores),
        "seconds": state.seconds,
        "split": task.fingerprint,
        "sizes": {name: len(examples.y) for name, examples in task.examples.items()},
    }
    if baselines := task.baselines():
        scored = {
            name: task.scores(torch.from_numpy(out).to(task.setup.device), task.metrics)[0]
            for name, out in baselines.items()
        }
        run["baselines"] = _without_nan(scored)
    shared = {
        "metric": task.metric,
        "data": fingerprint(data),
        "device": task.setup.device.type,
        "threads": torch.get_num_threads(),
    }
    write_json(folder.path / "run.json", {"run": run, **shared})


def _without_nan(scores: Any) -> Any:
    if isinstance(scores, dict):
        return {key: _without_nan(value) for key, value in scores.items()}
    return None if math.isnan(scores) else float(scores)
