"""A run folder may come from anyone, and its config names code to run. Allow only what is known."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

import torch_geometric.nn as pyg
from torch_geometric import transforms
from torch_geometric.nn.models.basic_gnn import BasicGNN

from gnnbench.config.job import JobConfig
from gnnbench.data.settings import PlanetoidSettings
from gnnbench.errors import UserError
from gnnbench.settings import COMPONENTS, targets_in

WEIGHTS_ONLY = "TORCH_FORCE_WEIGHTS_ONLY_LOAD"
IF_TRUSTED = "If you trust it, add --trust."


def check_allowed(config: JobConfig, trust: bool) -> None:
    """Raise unless the config is safe to build. If the user trusts it, make its own code importable instead."""
    if trust:
        if config.cwd not in sys.path:
            sys.path.append(config.cwd)  # where the user's own files were
        return
    has_checksums = isinstance(config.dataset, PlanetoidSettings)
    if config.mirror and not has_checksums:
        raise UserError(f"This folder's config would download from {config.mirror}. {IF_TRUSTED}")
    for target in targets_in(config.as_tree()):
        if not _is_known(target):
            raise UserError(f"This folder's config would run {target}, which gnnbench does not know. {IF_TRUSTED}")


@contextmanager
def no_unpickling_unless(trust: bool) -> Iterator[None]:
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
    pyg_layer = re.fullmatch(r"torch_geometric\.nn\.(?:conv\.|models\.)?(\w+)", target)
    if pyg_layer:
        kind = getattr(pyg, pyg_layer[1], None)
        return isinstance(kind, type) and issubclass(kind, pyg.MessagePassing | BasicGNN | pyg.Linear)
    pyg_transform = re.fullmatch(r"torch_geometric\.transforms\.(\w+)", target)
    if pyg_transform:
        kind = getattr(transforms, pyg_transform[1], None)
        return isinstance(kind, type) and issubclass(kind, transforms.BaseTransform)
    return target in COMPONENTS or target in _targets_in_shipped_configs()


@cache
def _targets_in_shipped_configs() -> set[str]:
    targets = set()
    for path in Path(str(files("gnnbench.conf"))).rglob("*.yaml"):
        targets.update(re.findall(r"^ *_target_: ([\w.]+)", path.read_text("utf-8"), re.MULTILINE))
    return targets
