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
from gnnbench.runs.folder import damaged
from gnnbench.training.state import State


def save(state: State, path: Path) -> None:
    parts = {field.name: getattr(state, field.name) for field in fields(state)}
    device = next(state.network.parameters()).device
    everything = {
        "state": {name: part.state_dict() if hasattr(part, "state_dict") else part for name, part in parts.items()},
        "buffers": dict(state.network.named_buffers()),  # also those that a state dict leaves out
        "python": random.getstate(),
        "numpy": np.random.get_state(),
        "torch": torch.get_rng_state(),
        "cuda": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
    }
    tensors: dict[str, torch.Tensor] = {}
    header = json.dumps(_encode(everything, tensors))
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {"json": header}))


def restore(state: State, path: Path) -> None:
    try:
        with safetensors.safe_open(path, "pt") as file:
            saved = _decode(json.loads(file.metadata()["json"]), file)
    except (safetensors.SafetensorError, ValueError) as error:
        raise damaged(path) from error
    for field in fields(state):
        if hasattr(part := getattr(state, field.name), "load_state_dict"):
            part.load_state_dict(saved["state"][field.name])
        else:
            setattr(state, field.name, saved["state"][field.name])
    for name, buffer in state.network.named_buffers():
        buffer.copy_(saved["buffers"][name])
    random.setstate(saved["python"])
    np.random.set_state(saved["numpy"])
    torch.set_rng_state(saved["torch"])
    if saved["cuda"] is not None and (device := next(state.network.parameters()).device).type == "cuda":
        torch.cuda.set_rng_state(saved["cuda"], device)


def _encode(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    match value:
        case torch.Tensor():
            tensors[name := str(len(tensors))] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
            return {"tensor": name, "stride": value.stride()}  # fused Adam needs a moment laid out as its weight
        case dict():
            return {"dict": [[key, _encode(item, tensors)] for key, item in value.items()]}
        case tuple():
            return {"tuple": _encode(list(value), tensors)}
        case list():
            return [_encode(item, tensors) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _decode(value: Any, file: Any) -> Any:
    match value:
        case {"tensor": name, "stride": stride}:
            tensor = file.get_tensor(name)
            return torch.empty_strided(tensor.shape, stride, dtype=tensor.dtype).copy_(tensor)
        case {"dict": items}:
            return {key: _decode(item, file) for key, item in items}
        case {"tuple": items}:
            return tuple(_decode(items, file))
        case list():
            return [_decode(item, file) for item in value]
    return value
