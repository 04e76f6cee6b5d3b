"""A run folder may come from anyone, and its config names code to run. Allow only what is known."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch_geometric.nn as pyg
from torch_geometric.nn.models.basic_gnn import BasicGNN

from gnnbench.errors import UserError
from gnnbench.jobs.instantiate import targets_in

WEIGHTS_ONLY = "TORCH_FORCE_WEIGHTS_ONLY_LOAD"


def admit(config: dict[str, Any], trust: bool) -> None:
    """Raise unless the config is safe to build, or the user trusts it."""
    if trust:
        if config["cwd"] not in sys.path:
            sys.path.append(config["cwd"])  # where the user's own files were
        return
    has_checksums = config["dataset"]["_target_"] == "gnnbench.data.planetoid.planetoid"
    if config["mirror"] and not has_checksums:
        raise UserError(f"This folder's config would download from {config['mirror']}. If you trust it, add --trust.")
    for target in targets_in(config):
        if not _is_known(target):
            raise UserError(
                f"This folder's config would run {target}, which gnnbench does not know. If you trust it, add --trust."
            )


@contextmanager
def guarded(trust: bool) -> Iterator[None]:
    """A folder also names data_dir, and PyG would unpickle whatever it found there as processed files."""
    if trust or WEIGHTS_ONLY in os.environ:
        yield
        return
    os.environ[WEIGHTS_ONLY] = "1"
    try:
        yield
    finally:
        del os.environ[WEIGHTS_ONLY]


def _is_known(target: str) -> bool:
    if layer := re.fullmatch(r"torch_geometric\.nn\.(?:conv\.|models\.)?(\w+)", target):
        kind = getattr(pyg, layer[1], None)
        return isinstance(kind, type) and issubclass(kind, pyg.MessagePassing | BasicGNN | pyg.Linear)
    return target in _shipped()


@cache
def _shipped() -> set[str]:
    texts = (path.read_text("utf-8") for path in Path(str(files("gnnbench.conf"))).rglob("*.yaml"))
    return {target for text in texts for target in re.findall(r"^ *_target_: ([\w.]+)", text, re.MULTILINE)}
