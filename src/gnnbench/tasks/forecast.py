"""Predict each node's next `horizon` values from its last `window`."""

import logging
from dataclasses import replace

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view

from gnnbench.data.calendars import Calendar
from gnnbench.data.cycles import Cycle, on_circle, place_in_cycle
from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.errors import UserError
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.features import Fitted, moments
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.seasons import seasonal_baseline
from gnnbench.tasks.settings import ForecastSettings
from gnnbench.tasks.targets import Values
from gnnbench.tasks.task import Examples, Task

log = logging.getLogger(__name__)

NEARLY_ONE = 0.9  # readings below this may be small amounts, and not shares


class ForecastTask(Task):
    """An item is the step at which a window starts. Its target is [N * horizon], node by node."""

    def __init__(self, data: Dataset, options: TaskOptions, fitted: Fitted, settings: ForecastSettings) -> None:
        super().__init__(options, fitted)
        if data.series is None:
            raise UserError(
                "task=forecast needs a time series on each node: give dataset.series, or try dataset=synthetic_series."
            )
        self.window = settings.window
        self.horizon = settings.horizon
        self.looks_back = settings.look_back
        series = data.series

        parts = self._split(Items("time steps", strata=np.zeros(len(series), np.int64), data=data))
        if (np.diff(np.concatenate(parts)) != 1).any():
            raise UserError("task=forecast needs split=time: any other would train on the future.")
        self.examples = {name: self._examples(series, name, part) for name, part in zip(SPLITS, parts, strict=True)}
        if len(series) < self.window:
            raise UserError(f"The series has {len(series)} steps, fewer than task.window={self.window}.")

        train_steps = parts[0]
        scale = fitted.get_or_fit("target", lambda: moments(series[train_steps].reshape(-1, 1)))
        lowest, highest = self._limits(series, train_steps) if settings.clip else (None, None)
        self.target = Values(self.horizon, scale["mean"], scale["std"], lowest, highest)
        cycles = fitted.get_or_fit("cycles", lambda: _cycles(data, len(train_steps))) if settings.calendar else []
        self._calendar_features = self._on_circles(data.calendar, cycles, len(series))  # [T + horizon, C]
        self.data = self._prepared(self._without_leaks(replace(data, labels=None)))
        self.windows = self._windows(series)  # [items, N, window], in standard units

    @property
    def calendar_channels(self) -> int:
        return self._calendar_features.shape[1]

    def steps_ahead(self, items: ndarray) -> ndarray:
        """Int64 [items, horizon]: the steps that each window forecasts."""
        return items[:, None] + self.window + np.arange(self.horizon)

    def calendar_inputs(self, items: ndarray) -> ndarray:
        """Float32 [items, horizon, C]: a sine and a cosine for each cycle, at the steps that are forecast."""
        return self._calendar_features[self.steps_ahead(items)]

    def baselines(self) -> dict[str, ndarray]:
        """The last value, one least-squares autoregression for all nodes, and the seasonal mean."""
        windows = self.windows[:, : self.data.num_nodes - self.data.num_virtual]
        weights, intercepts = self._fit_autoregression(windows)
        return {
            "last value": windows[self.eval_items, :, -1].repeat(self.horizon, axis=1),
            "linear": np.stack([(windows[start] @ weights + intercepts).ravel() for start in self.eval_items]),
            **seasonal_baseline(self, self.steps_ahead(self.eval_items)),
        }

    def _fit_autoregression(self, windows: ndarray) -> tuple[ndarray, ndarray]:
        """Weights [window, horizon] and intercepts [horizon], from the normal equations of each step ahead."""
        gram = np.zeros((self.horizon, self.window + 1, self.window + 1))
        moment = np.zeros((self.horizon, self.window + 1))
        for start, y in zip(*self.examples["train"], strict=True):
            inputs = np.c_[windows[start], np.ones(windows.shape[1])]
            targets = self.target.encode(y).reshape(-1, self.horizon).T
            is_known = ~np.isnan(targets)
            gram += (inputs.T * is_known[:, None]) @ inputs
            moment += np.nan_to_num(targets) @ inputs
        solution = (np.linalg.pinv(gram) @ moment[..., None])[..., 0].T.astype(np.float32)
        return solution[:-1], solution[-1]

    def _limits(self, series: ndarray, train_steps: ndarray) -> list[float | None]:
        lowest, highest = self.fitted.get_or_fit("limits", lambda: _natural_limits(series[train_steps]))
        is_too_low = lowest is not None and (series < lowest).any()
        is_too_high = highest is not None and (series > highest).any()
        if is_too_low or is_too_high:
            log.warning(
                "Some readings are %s, unlike those of training. No forecast will be, unless you train with "
                "task.clip=false.",
                f"below {lowest}" if is_too_low else f"above {highest}",
            )
        return [lowest, highest]

    def _on_circles(self, calendar: Calendar | None, cycles: list[Cycle], num_steps: int) -> ndarray:
        if not cycles:
            return np.zeros((num_steps + self.horizon, 0), np.float32)
        if calendar is None:
            raise UserError(f"The model reads the {' and '.join(cycles)}, so the series needs dates (dataset.time).")
        times = calendar.extended(self.horizon).times
        return np.hstack([on_circle(place_in_cycle(times, cycle)) for cycle in cycles])

    def _windows(self, series: ndarray) -> ndarray:
        """A gap holds the last known value. A virtual node has only gaps, which end up at the mean."""
        steps = np.arange(len(series))[:, None]
        last_known_step = np.maximum.accumulate(np.where(np.isnan(series), 0, steps))
        filled = np.take_along_axis(series, last_known_step, axis=0)
        standard = np.nan_to_num(self.target.encode(filled))
        with_virtual_nodes = np.pad(standard, [(0, 0), (0, self.data.num_virtual)])
        return sliding_window_view(with_virtual_nodes, self.window, axis=0)

    def _examples(self, series: ndarray, split: str, steps: ndarray) -> Examples:
        """The windows whose horizons lie wholly inside `steps`. Without `look_back`, so do the windows."""
        first_targets = steps[: max(len(steps) - self.horizon + 1, 0)]
        starts = first_targets - self.window
        starts = starts[starts >= 0] if self.looks_back else starts[self.window :]
        if len(steps) and not len(starts):
            raise UserError(
                f"The {split} part has {len(steps)} steps, too few for task.window={self.window} and "
                f"task.horizon={self.horizon}. Shorten those, or change split.val and split.test."
            )
        y = series[self.steps_ahead(starts)]  # [items, horizon, N]
        return Examples(starts, y.transpose(0, 2, 1).reshape(len(starts), series.shape[1] * self.horizon))


def _natural_limits(readings: ndarray) -> list[float | None]:
    """The lowest and highest that such readings can be. A series may well pass its record, so that is no limit."""
    known = readings[~np.isnan(readings)]
    if not len(known) or known.min() < 0:
        return [None, None]
    are_shares = NEARLY_ONE <= known.max() <= 1
    log.info(
        "Forecasts are kept %s, as the training steps are (task.clip).", "from 0 to 1" if are_shares else "from 0 up"
    )
    return [0, 1 if are_shares else None]


def _cycles(data: Dataset, num_train_steps: int) -> list[Cycle]:
    cycles = [] if data.calendar is None else data.calendar.recurring_cycles(num_train_steps)
    if cycles:
        log.info("The model is told the %s of each step that it forecasts (task.calendar).", " and ".join(cycles))
    return cycles
