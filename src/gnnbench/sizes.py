"""Work on large arrays in blocks, and refuse work that cannot fit in memory before it starts."""

import sys
from collections.abc import Iterator

import psutil

from gnnbench.errors import UserError
from gnnbench.machine import free_memory, release_freed_memory

CELLS_AT_ONCE = 2**20  # a few megabytes


def row_blocks(num_rows: int, num_columns: int) -> Iterator[slice]:
    """Yield slices that cover the rows of a matrix, each so small that its temporary copies do not matter."""
    rows_at_once = max(CELLS_AT_ONCE // num_columns, 1)
    for start in range(0, num_rows, rows_at_once):
        yield slice(start, start + rows_at_once)


def check_memory(what: str, needed_bytes: int, remedy: str) -> None:
    """Raise a UserError that names `what` and the `remedy`, unless `needed_bytes` can be allocated."""
    if needed_bytes <= allocatable_bytes():
        return
    release_freed_memory()
    free = allocatable_bytes()
    if needed_bytes > free:
        raise UserError(f"{what} needs about {needed_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free. {remedy}")


def allocatable_bytes() -> int:
    """Return the free memory, within what `ulimit -v` and `ulimit -d` leave to this process."""
    bounds = [free_memory()]
    if sys.platform == "linux":
        process = psutil.Process()
        usage = process.memory_info()
        for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
            limit, _ = process.rlimit(resource)
            if limit != psutil.RLIM_INFINITY:
                bounds.append(max(limit - used, 0))
    return min(bounds)
