"""How far apart two methods are on the same test items, and how much of that the choice of items could explain."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.runs.records import Comparison
from gnnbench.tasks.forecast import ForecastTask
from gnnbench.tasks.targets import Classes
from gnnbench.tasks.task import Task

MOST_GROUPS = 40
MOST_CELLS = 20_000_000  # to score over all the groups, as far as `FEWEST_GROUPS` allows
FEWEST_GROUPS = 10
MIN_ITEMS = 10
MIN_RARE_ITEMS = 3
MIN_BLOCKS = 3


class Contender(NamedTuple):
    name: str
    task: Task  # whose target has this method's calibration and thresholds
    test_outputs: ndarray
    val_score: float
    uses_edges: bool | None  # None if it reads none itself, but its features may come from them


def best_on_validation(contenders: list[Contender]) -> Contender:
    """The first of those that tie. An undefined score is the worst."""
    merits = [_sign(own.task) * own.val_score for own in contenders]
    return contenders[int(np.nan_to_num(merits, nan=-np.inf).argmax())]


def compare(first: Contender, second: Contender) -> Comparison:
    """The standard error is the jackknife's: each group of test items is left out in turn, for both methods alike."""
    task = first.task
    y = task.examples["test"].y

    def lead(rows: ndarray | slice) -> float:
        own, other = (each.task.score(task.metric, each.test_outputs[rows], y[rows]) for each in (first, second))
        return _sign(task) * (own - other)

    groups = _groups(task, first.test_outputs.size)
    leads = [] if groups is None else [lead(groups != group) for group in np.unique(groups)]
    return Comparison(
        first=first.name,
        second=second.name,
        lead=_if_finite(lead(slice(None))),
        standard_error=_if_finite(math.sqrt(len(leads) - 1) * np.std(leads)) if leads else None,
        groups=len(leads),
    )


def _groups(task: Task, num_cells: int) -> ndarray | None:
    """The group of each test item, or None if they are too few to judge by."""
    y = task.examples["test"].y
    count = min(len(y), int(np.clip(MOST_CELLS // num_cells, FEWEST_GROUPS, MOST_GROUPS)))
    if isinstance(task, ForecastTask):
        # The errors of nearby windows go together, so a group is a block of time.
        count = min(count, math.isqrt(len(y)), len(y) // task.horizon)
        return np.arange(len(y)) * count // len(y) if count >= MIN_BLOCKS else None
    if len(y) < MIN_ITEMS:
        return None
    if isinstance(task.target, Classes) and len(y) - np.bincount(y).max() < MIN_RARE_ITEMS:
        return None
    return np.random.default_rng(0).permutation(len(y)) % count


def _sign(task: Task) -> int:
    return -1 if task.lower_is_better else 1


def _if_finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
