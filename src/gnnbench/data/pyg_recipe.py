"""A key for everything that a PyG data set's processed files depend on."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import FunctionType

import numpy as np
import torch
from torch_geometric.data import Dataset as PygDataset

from gnnbench.data.dataset import SPLITS, fingerprint

NO_EFFECT_ON_FILES = ("root", "transform", "log", "force_reload")
LIBRARIES = ("builtins", "abc", "typing", "numpy", "torch", "torch_geometric")  # whose code the user does not edit
MAX_DEPTH = 12  # objects may refer to each other in circles


def recipe(dataset: PygDataset, raw_paths: list[Path]) -> str:
    """Return a hash of what `process` can see: the class's code, the attributes that it has set, and its raw files."""
    options = {key: value for key, value in vars(dataset).items() if key not in NO_EFFECT_ON_FILES}
    if _writes_all_splits_at_once(dataset):
        # Processed once for each, the three parts of a class that shuffles would overlap.
        options = {key: value for key, value in options.items() if not _names_a_part(key, value)}
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in raw_paths if path.is_file()]
    return fingerprint(_describe(type(dataset)), _describe(options), files)


def _writes_all_splits_at_once(dataset: PygDataset) -> bool:
    try:
        names = [Path(path).name for path in dataset.processed_paths]
    except (NotImplementedError, AttributeError, OSError):  # the names may depend on what processing makes
        return False
    return any("train" in name for name in names) and any("test" in name for name in names)


def _names_a_part(key: str, value: object) -> bool:
    return key.lstrip("_") in ("split", "train") or (isinstance(value, str) and value in SPLITS)


def _describe(value: object, depth: int = 0) -> str:
    """Return text that is the same in every process. `repr` will not do, as most transforms leave out options."""
    describe = partial(_describe, depth=depth + 1)
    if depth > MAX_DEPTH:
        return ""
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu().to_dense().double().numpy()
    if isinstance(value, np.ndarray):
        return describe(value.tolist()) if value.dtype == object else fingerprint(value)
    if isinstance(value, Mapping):
        return repr(sorted((describe(key), describe(item)) for key, item in value.items()))
    if isinstance(value, set | frozenset):
        return repr(sorted(map(describe, value)))
    if isinstance(value, list | tuple):
        return fingerprint(*map(describe, value))
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return describe([value.__func__, value.__self__])
    if inspect.isfunction(value):
        return describe([_code(value), value.__defaults__, inspect.getclosurevars(value).nonlocals])
    if inspect.isclass(value):
        return fingerprint(*map(_code, value.__mro__))
    if hasattr(value, "__dict__") and not inspect.ismodule(value):
        return describe([type(value), vars(value)])
    if isinstance(value, str):
        return repr(value)
    without_address, _, _ = repr(value).partition(" at 0x")
    return without_address


def _code(definition: type | FunctionType) -> str:
    """Return the name of a class or function, with its source if it is the user's."""
    name = f"{definition.__module__}.{definition.__qualname__}"
    if name.partition(".")[0] in LIBRARIES:
        return name
    try:
        return name + inspect.getsource(definition)
    except (OSError, TypeError):  # typed at a prompt, or compiled
        return name
