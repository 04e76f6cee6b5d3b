"""The loss for each kind of target: a built-in one with its options, or a user's."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnbench.errors import UserError
from gnnbench.networks.settings import LossSettings
from gnnbench.own_code import build_callable
from gnnbench.tasks.targets import Classes, Links, Target, Values

Loss = Callable[[Tensor, Tensor], Tensor]  # from outputs and encoded labels


def built_in_loss(settings: LossSettings, target: Target, train_y: np.ndarray, device: torch.device) -> Loss:
    if isinstance(target, Values):
        return partial(_mean_where_known, _loss_of_values(settings))
    if settings.kind != "auto":
        raise UserError(f"loss={settings.kind} is for values to regress, and this target has none. Use loss=auto.")
    weights = class_weights(settings, target, train_y, device)
    if isinstance(target, Classes):
        return partial(F.cross_entropy, weight=weights, label_smoothing=settings.label_smoothing)
    loss = partial(_binary_cross_entropy, pos_weight=weights, smoothing=settings.label_smoothing)
    never_has_gaps = isinstance(target, Links)
    return loss if never_has_gaps else partial(_mean_where_known, loss)


def own_loss(settings: LossSettings, target: Target, train_y: np.ndarray, device: torch.device) -> Loss:
    """The user's function or module. Any built-in option that is set becomes one of its options."""
    options = {
        "label_smoothing": settings.label_smoothing or None,
        "class_weights": class_weights(settings, target, train_y, device),
        "delta": settings.delta,
    }
    return build_callable(settings.code | {name: value for name, value in options.items() if value is not None})


def class_weights(settings: LossSettings, target: Target, train_y: np.ndarray, device: torch.device) -> Tensor | None:
    """A weight for each class, or for the yeses of each yes-or-no label."""
    weights = settings.class_weights
    if weights is None:
        return None
    if isinstance(target, Values):
        raise UserError("loss.class_weights is for classes and yes-or-no labels, and this target has values.")
    if weights == "balanced":
        return torch.tensor(_balanced_weights(target, train_y), dtype=torch.float32, device=device)
    if len(weights) != target.channels:
        noun = "classes" if isinstance(target, Classes) else "yes-or-no labels"
        raise UserError(f"loss.class_weights has {len(weights)} numbers, for {target.channels} {noun}.")
    return torch.tensor(weights, dtype=torch.float32, device=device)


def _balanced_weights(target: Target, y: np.ndarray) -> np.ndarray:
    """Counted on the training labels. A class or a label that they lack gets a weight of one."""
    if isinstance(target, Classes):
        counts = np.bincount(y, minlength=target.channels)
        mean_count = len(y) / np.count_nonzero(counts)
        return np.where(counts > 0, mean_count / counts.clip(min=1), 1)
    num_yes = (y == 1).sum(axis=0)
    num_no = (y == 0).sum(axis=0)
    return np.where((num_yes > 0) & (num_no > 0), num_no / num_yes.clip(min=1), 1)


def _loss_of_values(settings: LossSettings) -> Callable[..., Tensor]:
    if settings.label_smoothing or settings.class_weights:
        option = "label_smoothing" if settings.label_smoothing else "class_weights"
        raise UserError(f"loss.{option} is for classes and yes-or-no labels, and this target has values.")
    if settings.kind == "huber":
        return partial(F.huber_loss, delta=settings.delta or 1.0)
    return F.l1_loss if settings.kind == "mae" else F.mse_loss


def _binary_cross_entropy(
    outputs: Tensor, y: Tensor, pos_weight: Tensor | None, smoothing: float, reduction: str = "mean"
) -> Tensor:
    if smoothing:
        y = y * (1 - smoothing) + smoothing / 2
    return F.binary_cross_entropy_with_logits(outputs, y, pos_weight=pos_weight, reduction=reduction)


def _mean_where_known(loss: Callable[..., Tensor], outputs: Tensor, y: Tensor) -> Tensor:
    assert outputs.shape == y.shape, "a loss must never broadcast"
    known = ~y.isnan()
    losses = loss(outputs, y.nan_to_num(), reduction="none")
    return (losses * known).sum() / known.sum().clamp(min=1)
