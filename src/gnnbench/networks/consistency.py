"""Consistency training (Feng et al. 2020 and 2022): random passes of a classifier should agree on every node."""

import torch
from torch import Tensor

from gnnbench.tasks.settings import ConsistencySettings


def disagreement(logits: Tensor, settings: ConsistencySettings) -> Tensor:
    """The mean distance of the passes' probabilities from their sharpened mean. `logits` is [S, N, C]."""
    # The classes move off the last axis, where a softmax over so few values is slow.
    logits = logits.transpose(1, 2)
    probabilities = logits.softmax(dim=1)
    with torch.no_grad():
        mean = probabilities.mean(dim=0)
        sharpened = (mean.log() / settings.temperature).softmax(dim=0)
    if settings.loss == "squared":
        distances = (probabilities - sharpened).square().sum(dim=1)
    else:
        distances = -(sharpened * logits.log_softmax(dim=1)).sum(dim=1)
    if not settings.confidence:
        return distances.mean()
    is_confident = mean.amax(dim=0) > settings.confidence
    return (distances.mean(dim=0) * is_confident).sum() / is_confident.sum().clamp(min=1)
