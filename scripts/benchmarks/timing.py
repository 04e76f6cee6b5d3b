"""Each measurement runs in a fresh process, forked from one that has imported only torch and PyG."""

import multiprocessing
import os
import re
import resource
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import platformdirs
import torch_geometric  # noqa: F401

from gnnbench import machine

DATA = os.environ.get("GNNBENCH_DATA", platformdirs.user_cache_dir("gnnbench"))


class Timing(NamedTuple):
    ms: float
    peak_mb: float


def alone(function: Callable[..., float], *args: Any) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_measured, function, *args).result()


def _measured(function: Callable[..., float], *args: Any) -> Timing:
    warnings.simplefilter("ignore")
    machine.claim_process()
    return Timing(function(*args), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def interleaved(*sides: tuple[Any, ...], rounds: int = 2) -> list[Timing]:
    """Each side's better round: on a shared machine, noise only ever adds time."""
    timings = [[alone(*side) for side in sides] for _ in range(rounds)]
    return [Timing(*map(min, zip(*side, strict=True))) for side in zip(*timings, strict=True)]


def median_ms(epoch: Callable[[], Any], epochs: int) -> float:
    """The first epoch warms up."""
    ends = []
    for _ in range(epochs + 1):
        epoch()
        ends.append(time.perf_counter())
    return _median_gap(ends)


def ours(overrides: str, epochs: int, clock: Callable[[], float] = time.perf_counter) -> float:
    """Milliseconds per epoch of a real run: a step, an evaluation of all three splits, and logging."""
    from pathlib import Path

    from gnnbench.config.compose import Composer
    from gnnbench.jobs import build, run
    from gnnbench.runs.folder import JobFolder
    from gnnbench.runs.messages import RunId

    config, ends = Composer().compose([*overrides.split(), f"trainer.epochs={epochs + 1}", "trainer.patience=null"]), []
    run.SECONDS_BETWEEN_MESSAGES = 0  # a message for every epoch
    with tempfile.TemporaryDirectory() as folder:
        run_id = RunId(JobFolder(Path(folder)), seed=0)
        run_id.folder.path.mkdir()
        run.train_run(run_id, config, build.dataset(config), lambda message: ends.append(clock()))
    return _median_gap(ends)


def _median_gap(times: list[float]) -> float:
    return 1e3 * statistics.median(later - earlier for earlier, later in pairwise(times))


def chosen(names: Iterable[str], only: str) -> list[str]:
    return [name for name in names if re.search(only, name)]


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: Any) -> None:
    texts = (
        f"{cell:.{0 if cell >= 100 else 1 if cell >= 3 else 2}f}" if isinstance(cell, float) else cell for cell in cells
    )
    print(f"| {' | '.join(texts)} |", flush=True)
