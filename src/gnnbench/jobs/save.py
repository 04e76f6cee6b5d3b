"""Fill a finished run's folder."""

import math
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from gnnbench.atomic import replacing
from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.jobs.build import node_fingerprint
from gnnbench.runs.folder import RunFolder, write_json
from gnnbench.tasks.targets import Classes
from gnnbench.tasks.task import Task
from gnnbench.training.state import State

MAX_CONFUSION_CLASSES = 1000


def save_run(folder: RunFolder, data: Dataset, task: Task, state: State, out: Tensor) -> None:
    """`out` is the best weights' output for the three splits. `run.json` is written last."""
    weights = {name: value.cpu().contiguous() for name, value in state.best_weights.items()}
    with replacing(folder.path / "weights.safetensors") as partial:
        partial.write_bytes(safetensors.torch.save(weights))
    labels = data.labels
    about = {
        "encoding": data.encoding,
        "labels": labels and [labels.level, labels.kind, labels.names],
        "default_ids": task.graph.data.encoding.get("default_ids", False),
        "nodes": node_fingerprint(data),
    }
    write_json(folder.path / "fitted.json", task.setup.fitted | {"data": about})
    write_json(folder.path / "curves.json", state.curves)
    if labels and isinstance(task.target, Classes) and (size := len(labels.names)) <= MAX_CONFUSION_CLASSES:
        y = task.examples["test"].y
        counts = np.bincount(y * size + out[-len(y) :].argmax(dim=1).cpu().numpy(), minlength=size**2)
        write_json(
            folder.path / "confusion.json", {"classes": labels.names, "counts": counts.reshape(size, size).tolist()}
        )
    run: dict[str, Any] = {
        "seed": task.setup.seed,
        "epochs": state.epoch,
        "best_epoch": state.best_epoch,
        **_scores(task, out),
        "seconds": state.seconds,
        "split": task.fingerprint,
        "sizes": {name: len(examples.y) for name, examples in task.examples.items()},
    }
    if baselines := task.baselines():
        run["baselines"] = {
            name: _scores(task, torch.from_numpy(guess).to(out.device)) for name, guess in baselines.items()
        }
    if state.pruned:
        run["pruned"] = True
    shared = {
        "metric": task.metric,
        "data": fingerprint(data),
        "device": out.device.type,
        "threads": torch.get_num_threads(),
    }
    write_json(folder.path / "run.json", {"run": run, **shared})


def _scores(task: Task, out: Tensor) -> dict[str, dict[str, float | None]]:
    return {
        name: {metric: None if math.isnan(score) else float(score) for metric, score in scores.items()}
        for name, scores in task.scores(out, task.metrics)[0].items()
    }
