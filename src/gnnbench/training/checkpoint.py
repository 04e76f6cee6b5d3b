"""Save a run under way, so that it can go on to the same weights as if it had never stopped.

Tensors go into a safetensors file and everything else into its JSON header, so nothing is ever unpickled.
"""

import json
import random
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from gnnbench.atomic import replacing
from gnnbench.runs.files import damaged
from gnnbench.training.state import State

KEY_IN_FILE = {"best_selection_key": "best_merit"}  # the fields of `State` that are stored under another name

Tensors = dict[str, torch.Tensor]


def save(state: State, path: Path) -> None:
    parts = {}
    for field in fields(state):
        part = getattr(state, field.name)
        parts[KEY_IN_FILE.get(field.name, field.name)] = part.state_dict() if hasattr(part, "state_dict") else part
    device = _device(state)
    contents = {
        "state": parts,
        "buffers": dict(state.network.named_buffers()),  # also those that a state dict leaves out
        "python": random.getstate(),
        "numpy": np.random.get_state(),
        "torch": torch.get_rng_state(),
        "cuda": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
    }
    tensors: Tensors = {}
    header = json.dumps(_to_json(contents, tensors))
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {"json": header}))


def restore(state: State, path: Path) -> None:
    try:
        with safetensors.safe_open(path, "pt") as file:
            contents = _from_json(json.loads(file.metadata()["json"]), file)
    except (safetensors.SafetensorError, ValueError) as error:
        raise damaged(path) from error
    contents["state"].setdefault("objective", {})  # which a checkpoint of release 0.1.0 lacks
    for field in fields(state):
        part = getattr(state, field.name)
        saved = contents["state"][KEY_IN_FILE.get(field.name, field.name)]
        if hasattr(part, "load_state_dict"):
            part.load_state_dict(saved)
        else:
            setattr(state, field.name, saved)
    for name, buffer in state.network.named_buffers():
        buffer.copy_(contents["buffers"][name])

    random.setstate(contents["python"])
    np.random.set_state(contents["numpy"])
    torch.set_rng_state(contents["torch"])
    device = _device(state)
    if contents["cuda"] is not None and device.type == "cuda":
        torch.cuda.set_rng_state(contents["cuda"], device)


def _device(state: State) -> torch.device:
    return next(state.network.parameters()).device


def _to_json(value: object, tensors: Tensors) -> object:
    """JSON that keeps tuples and keys of any type. Each tensor is moved to `tensors`, and leaves its name."""
    match value:
        case torch.Tensor():
            name = str(len(tensors))
            tensors[name] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
            return {"tensor": name, "stride": value.stride()}  # fused Adam needs a moment laid out as its weight
        case dict():
            return {"dict": [[key, _to_json(item, tensors)] for key, item in value.items()]}
        case tuple():
            return {"tuple": _to_json(list(value), tensors)}
        case list():
            return [_to_json(item, tensors) for item in value]
        case np.ndarray():
            return value.tolist()
    return value


def _from_json(value: object, file: safetensors.safe_open) -> Any:
    match value:
        case {"tensor": name, "stride": stride}:
            tensor = file.get_tensor(name)
            return torch.empty_strided(tensor.shape, stride, dtype=tensor.dtype).copy_(tensor)
        case {"dict": items}:
            return {key: _from_json(item, file) for key, item in items}
        case {"tuple": items}:
            return tuple(_from_json(items, file))
        case list():
            return [_from_json(item, file) for item in value]
    return value
