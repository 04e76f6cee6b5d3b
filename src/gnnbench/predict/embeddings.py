"""The last hidden state of each node or graph. Runs learn unrelated spaces, so these are of the first run."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from gnnbench.errors import UserError
from gnnbench.models.stack import Stack
from gnnbench.predict.labels import Columns, item_ids
from gnnbench.predict.trained import Trained
from gnnbench.training.trainer import outputs


def embeddings(trained: Trained) -> Columns:
    ids = item_ids(trained) if trained.task == "graph" else {"id": trained.node_ids}
    return ids | {f"e{k}": column for k, column in enumerate(_states(trained).T)}


def write_projector(trained: Trained, folder: Path) -> None:
    from torch.utils.tensorboard import SummaryWriter

    states, labels = _states(trained), trained.data.labels
    ids = (item_ids(trained) if trained.task == "graph" else {"id": trained.node_ids})["id"]
    classes = np.full(len(ids), "none")
    if labels and labels.kind == "classes" and labels.level == trained.task != "edge":
        classes = np.array([*labels.names, "none"])[labels.y]
    rows = [[" ".join(str(cell).split()) for cell in row] for row in zip(ids, classes, strict=True)]  # tabs end a cell
    with SummaryWriter(str(folder)) as writer:
        writer.add_embedding(states, rows, metadata_header=["id", "label"], tag=trained.config["names"]["model"])


def _states(trained: Trained) -> np.ndarray:
    task, network = next(trained.runs(split=False))
    encoder: Any = network.encoder
    if trained.task == "forecast":
        raise UserError("A forecasting model has no embeddings: its states depend on the window.")
    if trained.task == "graph":
        network.head.mlp = nn.Identity()
        return outputs(network, task.batches(np.arange(len(item_ids(trained)["id"])))).cpu().numpy()
    if trained.task == "node":  # where the encoder's output is the prediction, so leave off its last layer
        if isinstance(encoder, Stack) and encoder.head is None and len(encoder.convs) > 1:
            del encoder.convs[-1]
        encoder.head = nn.Identity()
    with torch.no_grad():
        return encoder(task.everyone(task.graph)).cpu().numpy()
