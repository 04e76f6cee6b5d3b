"""Each node's mean at the same place in the day, the week or the year."""

import numpy as np
from numpy import ndarray

from gnnbench.data.calendars import Calendar
from gnnbench.data.cycles import Cycle, place_in_cycle
from gnnbench.tasks.task import Task

SEASONS: list[list[Cycle]] = [["hour"], ["weekday"], ["weekday", "hour"], ["month"], ["month", "hour"]]


def seasonal_baseline(task: Task, steps: ndarray) -> dict[str, ndarray]:
    """The outputs for `steps` [eval_items, horizon], by the season that does best on validation.

    A series that has no dates, or is too short for any cycle, gets each node's plain mean.
    """
    assert task.data.series is not None
    num_train_steps = int(steps[task.rows_of("train")].max()) + 1
    train_series = task.target.encode(task.data.series[:num_train_steps])

    def outputs(group_of_step: ndarray, rows: slice) -> ndarray:
        means = _group_means(train_series, group_of_step)[group_of_step[steps[rows]]]  # [items, horizon, N]
        return means.transpose(0, 2, 1).reshape(len(means), -1)

    def val_error(group_of_step: ndarray) -> float:
        return task.target.score("rmse", outputs(group_of_step, task.rows_of("val")), task.examples["val"].y)

    if seasons := _seasons(task.data.calendar, num_train_steps):
        return {"seasonal mean": outputs(min(seasons, key=val_error), slice(None))}
    return {"node mean": outputs(np.zeros(len(task.data.series), np.int64), slice(None))}


def _seasons(calendar: Calendar | None, num_train_steps: int) -> list[ndarray]:
    """For each way to group the steps whose cycles recur in training: int64 [T], the group of each step."""
    if calendar is None:
        return []
    recurring = set(calendar.recurring_cycles(num_train_steps))
    groupings = []
    for cycles in SEASONS:
        if recurring.issuperset(cycles):
            places = np.stack([place_in_cycle(calendar.times, cycle) for cycle in cycles], axis=1)
            groupings.append(np.unique(places, axis=0, return_inverse=True)[1].ravel())
    return groupings


def _group_means(train_series: ndarray, group_of_step: ndarray) -> ndarray:
    """Float32 [groups, N], from readings in standard units. Where a group has none of a node, its overall mean."""
    is_known = ~np.isnan(train_series)
    groups = group_of_step[: len(train_series)]
    totals = np.zeros((group_of_step.max() + 1, train_series.shape[1]))
    counts = np.zeros_like(totals)
    np.add.at(totals, groups, np.nan_to_num(train_series))
    np.add.at(counts, groups, is_known)
    node_means = totals.sum(axis=0) / counts.sum(axis=0).clip(min=1)
    return np.where(counts > 0, totals / counts.clip(min=1), node_means).astype(np.float32)
