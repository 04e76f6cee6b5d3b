"""Slow results kept on disk, under a key of the graph's structure and the parameters."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gnnbench.atomic import replacing
from gnnbench.data.dataset import Dataset, fingerprint

log = logging.getLogger(__name__)

VERSION = 1  # raise it when a cached transform's values change


def cached(
    compute: Callable[[], np.ndarray], cache_dir: Path | None, name: str, data: Dataset, *parameters: object
) -> np.ndarray:
    """Return the result of `compute`, from the cache if it is there.

    The result must depend on nothing but the structure of `data` and `parameters`.
    Two processes that miss at once both compute, and one whole file replaces the other.
    """
    if cache_dir is None:
        return compute()
    key = fingerprint(VERSION, name, data.num_nodes, data.edge_index, data.directed, data.batch, *parameters)
    path = cache_dir / f"{name}-{key}.npz"
    try:
        # An archive has a checksum, which a bare .npy file lacks.
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return archive["result"]
    except Exception as error:  # a damaged archive fails in many ways, and all of them mean a miss
        log.debug("Computing %s, as %s could not be read: %s", name, path, error)
    result = compute()
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            np.savez(temporary, result=result)
    except OSError as error:
        log.info("%s will be computed again next time, as it could not be cached: %s", name, error)
    return result
