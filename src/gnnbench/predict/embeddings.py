"""The last hidden state of each node or graph. Runs learn unrelated spaces, so these are of the first run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch_geometric.nn import Linear, MessagePassing

from gnnbench.errors import UserError
from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder, External
from gnnbench.models.stack import Stack
from gnnbench.predict.labels import Columns, item_ids
from gnnbench.predict.trained import Trained
from gnnbench.training.trainer import outputs

NO_HIDDEN_STATES = "This model has no hidden layer with a state for each node, so it has no embeddings."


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
    view = task.everyone(task.graph)
    if trained.task == "node":  # where the encoder's output is the prediction
        if isinstance(encoder, External):
            return _input_of_last_layer(encoder, view)
        _remove_last_layer(encoder)
    with torch.no_grad():
        return encoder(view).cpu().numpy()


def _remove_last_layer(encoder: Encoder) -> None:
    if getattr(encoder, "head", None) is None:
        if not isinstance(encoder, Stack) or len(encoder.convs) == 1:
            raise UserError(NO_HIDDEN_STATES)
        del encoder.convs[-1]
    encoder.head = nn.Identity()


@torch.no_grad()
def _input_of_last_layer(encoder: External, view: View) -> np.ndarray:
    """What a user's model feeds to the last conv or linear layer that it calls."""
    inputs: list[object] = []

    def record(layer: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        inputs.append(args[0] if args else kwargs.get("x"))

    for layer in _layers(encoder.model):
        layer.register_forward_pre_hook(record, with_kwargs=True)
    encoder(view)
    states = inputs[-1] if len(inputs) > 1 else None
    if not isinstance(states, torch.Tensor) or states.shape[:-1] != (view.graph.num_nodes,):
        raise UserError(NO_HIDDEN_STATES)
    return states[: len(view.nodes)].cpu().numpy()


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    """The convs and linear layers with weights, but not those inside them."""
    if not isinstance(module, MessagePassing | nn.Linear | Linear):
        for child in module.children():
            yield from _layers(child)
    elif any(True for _ in module.parameters()):
        yield module
