"""Named arrays in a run's folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy import ndarray

from gnnbench.atomic import replacing
from gnnbench.runs.files import damaged


def save_arrays(arrays: Mapping[str, ndarray], path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))


def load_arrays(path: Path) -> dict[str, ndarray]:
    try:
        return safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, FileNotFoundError) as error:
        raise damaged(path) from error
