"""Running the transforms that a user chose."""

import inspect
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gnnbench.data.dataset import Dataset


def apply(data: Dataset, steps: Sequence[partial[Dataset]], cache_dir: Path) -> Dataset:
    """Run `steps` in order. A slow step asks for the cache by having a `cache_dir` parameter."""
    for step in steps:
        is_slow = step.func.__module__.startswith("gnnbench.") and "cache_dir" in inspect.signature(step).parameters
        data = step(data, cache_dir=cache_dir) if is_slow else step(data)
    return data
