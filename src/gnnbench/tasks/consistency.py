"""Consistency training (Feng et al. 2020): random draws of a classifier should agree on every node."""

import torch
from torch import Tensor


def disagreement(logits: Tensor, temperature: float) -> Tensor:
    """The mean squared distance of draws [S, N, C] from their sharpened mean."""
    chances = logits.transpose(1, 2).softmax(dim=1)  # classes apart from the last axis, where few are slow
    with torch.no_grad():
        sharpened = (chances.mean(dim=0).log() / temperature).softmax(dim=0)
    return (chances - sharpened).square().sum(dim=1).mean()
