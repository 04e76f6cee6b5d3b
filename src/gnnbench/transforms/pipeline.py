"""Running the transforms that a user chose."""

from collections.abc import Sequence
from pathlib import Path

from gnnbench.data.dataset import Dataset
from gnnbench.transforms.settings import TransformSettings


def apply(data: Dataset, steps: Sequence[TransformSettings], cache_dir: Path) -> Dataset:
    """Run the transforms of `steps` in order. The slow ones keep their results in `cache_dir`."""
    for step in steps:
        transform = step.factory()
        data = transform(data, cache_dir=cache_dir) if step.uses_cache else transform(data)
    return data
