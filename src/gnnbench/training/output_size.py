"""The memory that a network's outputs take. With thousands of classes it is more than all the rest."""

import torch

from gnnbench.sizes import allocatable_bytes, check_memory
from gnnbench.tasks.task import Task

BYTES_PER_VALUE = 4
# How many copies of the outputs an epoch holds in main memory at its peak. The built-in models hold 4 to 6.
COPIES_ON_THE_CPU = 6
COPIES_BESIDE_A_GPU = 2
# A heap that keeps its freed memory has gaps too small to use again. It was measured at 10 copies.
COPIES_IN_A_KEPT_HEAP = 16


def check_outputs_fit(task: Task, device: torch.device) -> None:
    num_rows, width = _shape(task)
    copies = COPIES_ON_THE_CPU if device.type == "cpu" else COPIES_BESIDE_A_GPU
    check_memory(
        f"Scoring {num_rows:,} examples with {width:,} classes or values each",
        copies * num_rows * width * BYTES_PER_VALUE,
        "Merge rare classes, use fewer examples, or use a machine with more memory.",
    )


def has_memory_to_spare(task: Task) -> bool:
    """Whether the run can afford `machine.keeping_freed_memory`."""
    num_rows, width = _shape(task)
    return COPIES_IN_A_KEPT_HEAP * num_rows * width * BYTES_PER_VALUE <= allocatable_bytes()


def _shape(task: Task) -> tuple[int, int]:
    """Of the outputs for all three splits."""
    num_rows = sum(len(examples.y) for examples in task.examples.values())
    y = task.examples["train"].y
    are_classes = y.ndim == 1
    return num_rows, task.target.channels if are_classes else y.shape[1]
