"""What this process may use of the machine, and its place among those that `torchrun` started."""

import ctypes
import gc
import math
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import proclimits
import psutil

# The options of glibc's `mallopt`, from malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4
DEFAULT_MMAP_MAX = 2**16
FREED_BYTES_KEPT = 2**28

_process_is_ours = False


class Place(NamedTuple):
    """A process's number among all the ranks, and among those on its own machine."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1


def torchrun_place() -> Place:
    """Rank 0 of 1, unless torchrun started this process. Other tools set RANK and WORLD_SIZE too."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return Place()
    return Place(
        rank=int(os.environ.get("RANK", 0)),
        size=int(os.environ.get("WORLD_SIZE", 1)),
        local_rank=int(os.environ.get("LOCAL_RANK", 0)),
        local_size=int(os.environ.get("LOCAL_WORLD_SIZE", 1)),
    )


def cores() -> int:
    """How many cores can be kept busy, within the limits of a container or a Slurm job."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    if quota := proclimits.get_cpu_limit():
        counts.append(math.ceil(quota))
    # Not every cluster enforces what it has allotted.
    allotted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    if allotted.isdecimal():
        counts.append(int(allotted))
    return max(min(counts), 1)


def free_memory() -> int:
    """Bytes that can still be allocated, within the limits of a container or a Slurm job."""
    on_the_machine = psutil.virtual_memory().available
    limits = proclimits.describe()
    if limits.memory_budget is None:
        return on_the_machine
    within_limit = limits.memory_budget.available + _active_file_cache(limits.memory_limit_level)
    return min(on_the_machine, within_limit, limits.memory_budget.limit)


def _active_file_cache(cgroup: str | None) -> int:
    """Bytes of recently read files. proclimits counts them as used, but the kernel drops them before it kills."""
    if cgroup is None:
        return 0
    try:
        lines = (Path(cgroup) / "memory.stat").read_text("ascii").splitlines()
    except OSError:  # on Windows the limit is not a cgroup's
        return 0
    sizes = dict(line.split(maxsplit=1) for line in lines)
    # In cgroup v1, only the total includes the groups below this one.
    return int(sizes.get("total_active_file") or sizes.get("active_file") or 0)


def peak_memory() -> int:
    """The most bytes that this process has held at once."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit


def release_freed_memory() -> None:
    """Hand back what earlier runs have left, which the system counts as used."""
    gc.collect()
    if glibc := _glibc():
        glibc.malloc_trim(0)


@contextmanager
def importing() -> Iterator[None]:
    """Torch's modules are a million objects that never become garbage. Spare the collector them, now and at exit."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def claim_process() -> None:
    """Declare that this process runs nothing but gnnbench, so that its allocator may be tuned."""
    global _process_is_ours
    _process_is_ours = True


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Have glibc reuse a step's tensors for the next, rather than hand them back and fault them in again.

    Only after `claim_process`: glibc's settings can be neither read nor fully put back.
    """
    glibc = _glibc() if _process_is_ours else None
    if glibc is None:
        yield
        return
    glibc.mallopt(M_TRIM_THRESHOLD, FREED_BYTES_KEPT)
    glibc.mallopt(M_MMAP_MAX, 0)
    try:
        yield
    finally:
        glibc.mallopt(M_MMAP_MAX, DEFAULT_MMAP_MAX)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
