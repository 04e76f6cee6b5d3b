"""Running the transforms that a user chose."""

from collections.abc import Callable, Sequence
from pathlib import Path

from numpy.random import Generator

from gnnbench.data.dataset import Dataset
from gnnbench.transforms.foreign import Foreign
from gnnbench.transforms.settings import AugmentationSettings, TransformSettings


def apply(data: Dataset, steps: Sequence[TransformSettings], cache_dir: Path) -> Dataset:
    """Run the transforms of `steps` in order. The slow ones keep their results in `cache_dir`."""
    for step in steps:
        transform: Callable[..., Dataset] = step.factory() if step.target else Foreign(step).transform
        data = transform(data, cache_dir=cache_dir) if step.uses_cache else transform(data)
    return data


def augmentation(step: AugmentationSettings) -> Callable[[Dataset, Generator], Dataset]:
    return step.factory() if step.target else Foreign(step).augment
