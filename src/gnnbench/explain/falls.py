"""How far the validation score falls when the data is changed, and how sure that is."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.explain.probe import Probe
from gnnbench.links.ranking import longest_list
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import Examples
from gnnbench.tasks.timeline import Timeline

SECONDS_FOR_LISTS = 0.5  # of suggested links, in each pass
RESAMPLES = 40
STANDARD_ERRORS = 2  # in a margin
ROUNDING = 1e-6  # of a score; the order of the edges alone moves it by less

Change = Callable[[Probe, np.random.Generator], Dataset]


@dataclass(frozen=True)
class Fall:
    """A fall is positive where the change makes the model worse, whichever way its metric points."""

    name: str
    kind: str
    repeats: ndarray  # the fall in each
    margin: float  # a mean within this of zero may be noise

    @property
    def mean(self) -> float:
        return float(self.repeats.mean())

    @property
    def spread(self) -> float:
        """The standard deviation over the repeats. NaN if there is only one."""
        return float(self.repeats.std(ddof=1)) if len(self.repeats) > 1 else np.nan

    @property
    def verdict(self) -> str:
        if not self.repeats.any() and not self.margin:
            return "no effect"
        if self.mean > self.margin:
            return "helps"
        return "hurts" if self.mean < -self.margin else "within noise"


class Validation:
    """One run's validation items, and the same resamples of them for every pass."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.items, self.y = probe.task.examples["val"]
        # Windows that overlap are alike, so they are drawn in stretches.
        stretch = min(probe.window, max(len(self.y) // 4, 1))
        self._resamples = _resamples(len(self.y), stretch, np.random.default_rng(probe.seed))
        self._unchanged = self._scores(probe.data)
        self.score = float(self._unchanged[0])
        if np.isnan(self.score):
            raise UserError(
                f"{probe.task.metric} is undefined on this run's {len(self.y)} validation items, so it cannot fall. "
                "Train with more of them, or with another metric."
            )

    def falls(self, change: Change, repeat: int) -> ndarray:
        """[1 + RESAMPLES]: the fall on the validation items, and then on each resample of them."""
        rng = np.random.default_rng([self.probe.seed, repeat])
        falls = self._unchanged - self._scores(change(self.probe, rng))
        falls[abs(falls) <= ROUNDING * abs(self.score)] = 0
        return 0 - falls if self.probe.task.lower_is_better else falls

    def _scores(self, data: Dataset) -> ndarray:
        task = self.probe.task
        if task.validation_end is not None:
            data = data.with_edges(Timeline.of(data).edges < task.validation_end)
        method = self.probe.method(data)
        outputs = method.predict(self.items)
        metric = task.metric
        if isinstance(task, LinkTask) and (top := longest_list([metric])):
            only_validation = task.before_test().with_examples({"train": Examples(self.items[:0], self.y[:0])})
            outputs = only_validation.with_lists(outputs, method.ranker(), top, {"val": SECONDS_FOR_LISTS})
        samples: list[slice | ndarray] = [slice(None), *self._resamples]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may lack a class
            return np.array([method.task.score(metric, outputs[rows], self.y[rows]) for rows in samples], np.float64)


def measure(name: str, kind: str, change: Change, runs: Sequence[Validation], repeats: int) -> Fall:
    """The repeats take the `runs` in turn."""
    falls = np.stack([runs[repeat % len(runs)].falls(change, repeat) for repeat in range(repeats)])
    variance_from_repeats = falls[:, 0].var(ddof=1) / repeats if repeats > 1 else 0
    # The runs may share their validation items, so more runs are not taken to lessen this part.
    means_by_run = [falls[first :: len(runs), 1:].mean(axis=0) for first in range(len(runs))]
    variance_from_items = np.mean([_variance(means) for means in means_by_run])
    margin = STANDARD_ERRORS * np.sqrt(variance_from_repeats + variance_from_items)
    return Fall(name, kind, falls[:, 0], float(margin))


def _variance(values: ndarray) -> float:
    defined = values[np.isfinite(values)]
    return float(defined.var(ddof=1)) if len(defined) > 1 else np.inf


def _resamples(count: int, stretch: int, rng: np.random.Generator) -> ndarray:
    """[RESAMPLES, count]: rows drawn with replacement, `stretch` neighbouring ones at a time."""
    starts = rng.integers(count, size=(RESAMPLES, count // stretch + 1, 1))
    return (starts + np.arange(stretch)).reshape(RESAMPLES, -1)[:, :count] % count
