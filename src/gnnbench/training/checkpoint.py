"""Save a run under way, so that it can go on to the same weights as if it had never stopped."""

import io
import random
from dataclasses import fields
from pathlib import Path

import numpy as np
import torch

from gnnbench.atomic import replacing
from gnnbench.training.state import State


def save(state: State, path: Path) -> None:
    parts = {field.name: getattr(state, field.name) for field in fields(state)}
    parts = {name: part.state_dict() if hasattr(part, "state_dict") else part for name, part in parts.items()}
    kind, keys, *rest = np.random.get_state()
    generators = {
        "torch": torch.get_rng_state(),
        "python": random.getstate(),
        "numpy": (kind, np.asarray(keys).tolist(), *rest),
    }
    if torch.cuda.is_initialized():
        generators["cuda"] = torch.cuda.get_rng_state(next(state.network.parameters()).device)
    content = io.BytesIO()  # torch reports a full disk as a RuntimeError with no cause
    buffers = dict(state.network.named_buffers())  # also those that a state dict leaves out
    torch.save({"state": parts, "buffers": buffers, "generators": generators}, content)
    with replacing(path) as partial:
        partial.write_bytes(content.getbuffer())


def restore(state: State, path: Path) -> None:
    saved = torch.load(path, map_location="cpu", weights_only=True)
    for name, value in saved["state"].items():
        if hasattr(part := getattr(state, name), "load_state_dict"):
            part.load_state_dict(value)
        else:
            setattr(state, name, value)
    for name, buffer in state.network.named_buffers():
        buffer.copy_(saved["buffers"][name])
    generators, device = saved["generators"], next(state.network.parameters()).device
    torch.set_rng_state(generators["torch"])
    random.setstate(generators["python"])
    np.random.set_state(generators["numpy"])
    if "cuda" in generators and device.type == "cuda":
        torch.cuda.set_rng_state(generators["cuda"], device)
