"""Fast, trustworthy graph neural network experiments on PyTorch Geometric."""

import importlib
from typing import Any

from gnnbench.errors import UserError

__all__ = ["Run", "UserError", "load", "train"]


def __getattr__(name: str) -> Any:
    """The API brings torch, which `--help` and `report` must not wait for."""
    if name in __all__:
        return getattr(importlib.import_module("gnnbench.api"), name)
    raise AttributeError(name)
