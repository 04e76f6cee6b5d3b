"""Consistency training (Feng et al. 2020): random passes of a classifier should agree on every node."""

import torch
from torch import Tensor


def disagreement(logits: Tensor, temperature: float) -> Tensor:
    """The mean squared distance of the passes' probabilities from their sharpened mean. `logits` is [S, N, C]."""
    # The classes move off the last axis, where a softmax over so few values is slow.
    probabilities = logits.transpose(1, 2).softmax(dim=1)
    with torch.no_grad():
        sharpened = (probabilities.mean(dim=0).log() / temperature).softmax(dim=0)
    return (probabilities - sharpened).square().sum(dim=1).mean()
