"""What a baseline is, and the items that it is scored on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Examples, SomeTask, Task

MOST_TRAIN_ITEMS = 20_000  # to score on
MOST_HELD_OUT_ITEMS = 200_000
MOST_CELLS = 4_000_000  # of the outputs for one split


class Baseline(NamedTuple):
    name: str
    uses_edges: bool
    predict: Callable[[ndarray], ndarray | None]  # fits, and gives the outputs for items; None if that costs too much
    is_constant: bool = False


def scored_rows(task: Task) -> dict[str, ndarray]:
    """For each split, the rows of its examples that baselines are scored on: all of them, unless they are very many."""
    rows = {}
    for split, examples in task.examples.items():
        most = MOST_TRAIN_ITEMS if split == "train" else MOST_HELD_OUT_ITEMS
        most = min(most, MOST_CELLS // task.target.channels + 1)
        ranks_among_all = isinstance(task, LinkTask) and split != "train"  # fewer negatives would raise hits@K
        rows[split] = sample(len(examples.y), len(examples.y) if ranks_among_all else most)
    return rows


def sample(count: int, most: int, weights: ndarray | None = None) -> ndarray:
    """At most `most` of the positions below `count`, in order, and the same ones every time."""
    if count <= most:
        return np.arange(count)
    chances = None if weights is None else weights / weights.sum()
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, p=chances))


def with_rows(task: SomeTask, rows: dict[str, ndarray]) -> SomeTask:
    """A copy of the task that keeps only these rows of the splits that are named."""
    examples = {}
    for split, kept in rows.items():
        items, y = task.examples[split]
        examples[split] = Examples(items[kept], y[kept])
    return task.with_examples(examples)
