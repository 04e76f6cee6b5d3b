"""What training minimises: the loss on the labels, and any extra term that the config names."""

import numpy as np
import torch
from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.models.external import External
from gnnbench.networks.losses import built_in_loss, own_loss
from gnnbench.networks.network import Network
from gnnbench.networks.settings import ExtraLossSettings, LossSettings
from gnnbench.own_code import build_callable, names_asked_for, pick
from gnnbench.tasks.task import Task

OFFERED = ("outputs", "y", "model", "epoch")  # by name, to an extra loss and to a function that logs values


class Objective(nn.Module):
    """A loss that is a module becomes a child of this one, so its parameters are trained and checkpointed."""

    def __init__(self, loss: LossSettings, extra: ExtraLossSettings, task: Task, device: torch.device) -> None:
        super().__init__()
        self.loss_name = loss.target_name
        make_loss = own_loss if self.loss_name else built_in_loss
        self.loss = make_loss(loss, task.target, task.examples["train"].y, device)
        self.extra_settings = extra
        self.extra = build_callable(extra.code) if extra.target_name else None
        self.extra_asks_for = [] if self.extra is None else names_asked_for(self.extra, OFFERED, "extra_loss")
        self.context: dict[str, object] = {}  # the model and the epoch. A dict keeps the model from being a child
        # Decided once, so that a user's code gets the same shapes in every batch.
        self.has_gaps = any(np.isnan(task.examples[split].y).any() for split in ("train", "val"))
        self.to(device)

    def start_epoch(self, network: Network, epoch: int) -> None:
        self.context.update(model=model_of(network), epoch=epoch)
        self._set_mode(training=True)

    def forward(self, outputs: Tensor, y: Tensor) -> Tensor:
        loss = self._on_labels(outputs, y)
        if self.extra is None:
            return loss
        outputs, y = self.without_gaps(outputs, y)
        if "y" in self.extra_asks_for and not y.numel():
            return loss
        term = self.extra(**pick(self.extra_asks_for, self.context | {"outputs": outputs, "y": y}))
        if not isinstance(term, int | float):  # such as the 0 of a term that starts in a later epoch
            term = _one_number(term, self.extra_settings.target_name)
        return loss + self.extra_settings.weight * term

    def validate(self, outputs: Tensor, y: Tensor) -> float:
        """The loss on the labels alone."""
        self._set_mode(training=False)
        return self._on_labels(outputs, y).item()

    def without_gaps(self, outputs: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """If the task has missing labels, the entries that have one, as two vectors."""
        if not self.has_gaps:
            return outputs, y
        known = ~y.isnan()
        return outputs[known], y[known]

    def _on_labels(self, outputs: Tensor, y: Tensor) -> Tensor:
        if not self.loss_name:
            return self.loss(outputs, y)
        outputs, y = self.without_gaps(outputs, y)
        if not y.numel():
            return outputs.sum()  # zero, with a gradient
        return _one_number(self.loss(outputs, y), self.loss_name)

    def _set_mode(self, training: bool) -> None:
        for module in self.children():
            module.train(training)


def model_of(network: Network) -> nn.Module:
    """What a user's function gets as `model`: their own module if the model is theirs, and else the encoder."""
    encoder = network.encoder
    return encoder.model if isinstance(encoder, External) else encoder


def _one_number(value: object, name: str | None) -> Tensor:
    if isinstance(value, Tensor) and value.numel() == 1:
        return value.reshape(())
    found = f"one of shape {list(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
    raise UserError(f"{name} must return a tensor with one number, such as a mean, but it returned {found}.")
