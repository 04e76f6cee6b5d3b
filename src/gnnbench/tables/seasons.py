"""Each node's mean over the training steps that share a place in the day, the week or the year."""

from functools import cached_property, partial

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.calendars import weekday
from gnnbench.data.cycles import place_in_cycle
from gnnbench.tables.table import Table
from gnnbench.tasks.forecast import ForecastTask
from gnnbench.transforms.ids import positions_now

SLOTS_PER_DAY = 96
PRIOR_WEIGHT = 0.01  # in readings: a slot that has none takes the mean of the season before it


class Seasons:
    """The seasons run from the widest, which is all of training, to the one whose mean is the best forecast.

    A window's own steps, and those that it forecasts, are taken out of its means.
    """

    def __init__(self, table: Table[ForecastTask]) -> None:
        task = table.task
        self._table = table
        self._task = task
        train_items = task.examples["train"].items
        num_train_steps = task.steps_ahead(train_items).max(initial=-1) + 1
        assert task.data.series is not None
        self._readings = task.target.encode(task.data.series[:num_train_steps])  # [training steps, N]
        self._slots = _slots(task)

    def __len__(self) -> int:
        return len(self._slots)

    def means(self, items: ndarray, num_past: int) -> ndarray:
        """Return [seasons, items, N, num_past + horizon]: for a window's last steps, and for those after it."""
        task = self._task
        steps = items[:, None] + np.arange(task.window + task.horizon)
        readings = np.full((*steps.shape, self._readings.shape[1]), np.nan)
        is_in_training = steps < len(self._readings)
        readings[is_in_training] = self._readings[steps[is_in_training]]
        own_totals = _with_counts(readings)  # [items, steps, 2 N]

        means = [task.windows[items, : readings.shape[2]].mean(axis=2)[:, None]]
        for (slots, _), totals in zip(self._slots, self._totals, strict=True):
            wanted = slots[steps[:, task.window - num_past :]]
            is_same_slot = wanted[:, :, None] == slots[steps][:, None, :]
            sums, counts = np.split(totals[wanted] - is_same_slot.astype(np.float64) @ own_totals, 2, axis=2)
            means.append(((sums + PRIOR_WEIGHT * means[-1]) / (counts + PRIOR_WEIGHT)).astype(np.float32))
        return np.stack(means[1:]).swapaxes(2, 3)

    @cached_property
    def _totals(self) -> list[ndarray]:
        """For each season, [slots, 2 N]: the sums and then the counts. A node that training lacked has none."""
        positions = positions_now(self._task.data)
        is_here = positions >= 0
        all_totals = []
        for number, (slots, num_slots) in enumerate(self._slots):
            trained = self._table.get_or_fit(f"season.{number}", partial(self._add_up, slots, num_slots))
            totals = np.zeros((num_slots, 2, self._readings.shape[1]))
            totals[..., positions[is_here]] = trained.reshape(num_slots, 2, -1)[..., np.flatnonzero(is_here)]
            all_totals.append(totals.reshape(num_slots, -1))
        return all_totals

    def _add_up(self, slots: ndarray, num_slots: int) -> ndarray:
        steps = np.arange(len(self._readings))
        in_slot = sp.csr_array((np.ones(len(steps)), (slots[steps], steps)), (num_slots, len(steps)))
        return in_slot @ _with_counts(self._readings)


def _with_counts(readings: ndarray) -> ndarray:
    """From [..., N] to [..., 2 N]: the readings with zeros for gaps, and then a one for each that is known."""
    return np.concatenate([np.nan_to_num(readings), ~np.isnan(readings)], axis=-1, dtype=np.float64)


def _slots(task: ForecastTask) -> list[tuple[ndarray, int]]:
    """For each season, the slot of every step [T + horizon], and the number of slots."""
    assert task.data.series is not None
    seasons = [(np.zeros(len(task.data.series) + task.horizon, np.int64), 1)]
    cycles = task.fitted.values.get("cycles", [])
    if not cycles or task.data.calendar is None:
        return seasons
    times = task.data.calendar.extended(task.horizon).times
    if "month" in cycles:
        seasons.append((np.round(12 * place_in_cycle(times, "month")).astype(np.int64), 12))
    slots_per_day = SLOTS_PER_DAY if "hour" in cycles else 1
    time_of_day = np.floor(slots_per_day * place_in_cycle(times, "hour") + 1e-9).astype(np.int64)
    if "hour" in cycles:
        seasons.append((time_of_day, slots_per_day))
    if "hour" in cycles and "weekday" in cycles:
        kind_of_day = (weekday(times) - 4).clip(min=0)  # a working day, a Saturday or a Sunday
        seasons.append((kind_of_day * slots_per_day + time_of_day, 3 * slots_per_day))
    if "weekday" in cycles:
        seasons.append((weekday(times) * slots_per_day + time_of_day, 7 * slots_per_day))
    return seasons
