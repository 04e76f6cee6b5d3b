"""What this process may use of the machine."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    """Bytes that can still be allocated, within a container's limit if there is one."""
    free = psutil.virtual_memory().available
    if CONTAINER_LIMIT.exists() and (limit := CONTAINER_LIMIT.read_text().strip()).isdigit():
        usage = dict(map(str.split, CONTAINER_LIMIT.with_name("memory.stat").read_text().splitlines()))
        free = min(free, int(limit) - int(usage["anon"]))
    return free


@contextmanager
def importing() -> Iterator[None]:
    """Torch's modules are a million objects that never become garbage. Spare the collector them, now and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Have glibc reuse a step's tensors for the next, rather than hand them back and fault them in again."""
    mallopt = ctypes.CDLL(None).mallopt if platform.libc_ver()[0] == "glibc" else lambda option, value: None
    trim_threshold, mmap_max = -1, -4
    mallopt(trim_threshold, 2**28)
    mallopt(mmap_max, 0)
    try:
        yield
    finally:
        mallopt(mmap_max, 2**16)  # its default
