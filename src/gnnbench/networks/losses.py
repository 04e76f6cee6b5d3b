"""The loss for each kind of target."""

from collections.abc import Callable
from functools import partial

import torch.nn.functional as F
from torch import Tensor

from gnnbench.tasks.targets import Classes, Flags, Links, Target

Loss = Callable[[Tensor, Tensor], Tensor]  # from outputs and encoded labels


def loss_for(target: Target) -> Loss:
    if isinstance(target, Classes):
        return F.cross_entropy
    if isinstance(target, Links):  # which never have gaps
        return F.binary_cross_entropy_with_logits
    if isinstance(target, Flags):
        return partial(_mean_where_known, F.binary_cross_entropy_with_logits)
    return partial(_mean_where_known, F.mse_loss)


def _mean_where_known(loss: Callable[..., Tensor], outputs: Tensor, y: Tensor) -> Tensor:
    assert outputs.shape == y.shape, "a loss must never broadcast"
    known = ~y.isnan()
    losses = loss(outputs, y.nan_to_num(), reduction="none")
    return (losses * known).sum() / known.sum().clamp(min=1)
