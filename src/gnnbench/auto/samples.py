"""Copies of a task with fewer examples, so that a member's work does not grow with the data."""

import numpy as np

from gnnbench.tasks.task import Examples, SomeTask

MIN_VAL_ROWS = 5000  # validation chooses the epoch, so it is thinned less than what only the curves show
CURVE_SHARE = 0.1  # of an epoch's items: on so many the curves' training and test scores are measured


def sampled(task: SomeTask, train: int, val: int, test: int) -> SomeTask:
    """Return the task with at most so many items in each split."""
    rng = np.random.default_rng(task.options.seed)
    sizes = {"train": train, "val": val, "test": test}
    streams = dict(zip(sizes, rng.spawn(len(sizes)), strict=True))
    return task.with_examples({part: _drawn(task.examples[part], size, streams[part]) for part, size in sizes.items()})


def in_short_epochs(task: SomeTask, items_per_epoch: int, rows_per_item: int = 1) -> SomeTask:
    """Return the task for a network. Each epoch draws its items afresh from all of training, and scores only some."""
    for_curves = int(CURVE_SHARE * items_per_epoch) + 1
    own = sampled(task, for_curves, max(items_per_epoch // 3, MIN_VAL_ROWS // rows_per_item, 1), for_curves)
    own.has_fixed_examples = False
    own.train_examples = lambda rng: _drawn(task.examples["train"], items_per_epoch, rng)  # type: ignore[method-assign]
    return own


def _drawn(examples: Examples, count: int, rng: np.random.Generator) -> Examples:
    if len(examples.y) <= count:
        return examples
    chosen = np.sort(rng.choice(len(examples.y), count, replace=False))
    return Examples(examples.items[chosen], examples.y[chosen])
