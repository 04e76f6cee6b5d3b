"""Means, confidence intervals and tests. docs/report.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

# scipy.stats takes about as long to import as the whole report may.
from scipy.special import stdtr, stdtrit

from gnnbench.report.jobs import Outcome

ALPHA = 0.05
MIN_RUNS = 3  # two runs give a variance with one degree of freedom, too little to judge by
_ROUNDING = 1e-7  # scores come from float32: a smaller spread, relative to their size, is none


@dataclass(frozen=True)
class Summary:
    n: int
    mean: float
    std: float | None  # None for a single value
    variance: float  # of the mean

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.n < 2:
            return None
        half = float(stdtrit(self.n - 1, 1 - ALPHA / 2)) * math.sqrt(self.variance)
        return self.mean - half, self.mean + half


@dataclass(frozen=True)
class Comparison:
    """A config's test score against the leader's."""

    difference: float
    method: str  # "paired" or "Welch"; where there is no p, "too few runs" or "no spread"
    p: float | None = None


def summarise(scores: Sequence[float | None], overlap: float = 0.0) -> Summary | None:
    """Of the scores that are defined. `overlap` is Nadeau and Bengio's term for resampled splits."""
    values = [score for score in scores if score is not None]
    n = len(values)
    if n == 0:
        return None
    mean = math.fsum(values) / n
    if n == 1:
        return Summary(n, mean, None, 0.0)
    std = math.dist(values, [mean] * n) / math.sqrt(n - 1)
    return Summary(n, mean, std, std * std * (1 / n + overlap))


def resampled(runs: Sequence[Outcome]) -> bool:
    return len({run.split for run in runs}) > 1


def overlap(runs: Sequence[Outcome]) -> float:
    """Runs on different splits of one data set share rows, so their scores vary less than new data would."""
    return math.fsum(run.test_ratio for run in runs) / len(runs) if resampled(runs) else 0.0


def compare(runs: Sequence[Outcome], leader: Sequence[Outcome]) -> Comparison | None:
    """A two-sided t-test on test scores: paired if at least half of the shorter list has a partner."""
    ours = {(run.seed, run.split): run.test for run in runs if run.test is not None}
    theirs = {(run.seed, run.split): run.test for run in leader if run.test is not None}
    # Two configs that each kept to one split, but not the same one, also differ by the draw of the split.
    a = summarise(list(ours.values()), overlap([*runs, *leader]))
    b = summarise(list(theirs.values()), overlap([*runs, *leader]))
    if a is None or b is None:
        return None
    if min(a.n, b.n) < MIN_RUNS:
        return Comparison(a.mean - b.mean, "too few runs")
    noise = _ROUNDING * max(abs(a.mean), abs(b.mean))
    shared = ours.keys() & theirs.keys()
    if len(shared) >= max(MIN_RUNS, min(a.n, b.n) / 2):
        partners = [run for run in runs if (run.seed, run.split) in shared]
        paired = summarise([ours[key] - theirs[key] for key in sorted(shared)], overlap(partners))
        assert paired is not None
        if math.sqrt(paired.variance) <= noise:
            return Comparison(paired.mean, "no spread")
        return Comparison(paired.mean, "paired", _p(paired.mean, paired.variance, paired.n - 1))
    variance = a.variance + b.variance
    if math.sqrt(variance) <= noise:
        return Comparison(a.mean - b.mean, "no spread")
    freedom = 1 / sum((side.variance / variance) ** 2 / (side.n - 1) for side in (a, b))
    return Comparison(a.mean - b.mean, "Welch", _p(a.mean - b.mean, variance, freedom))


def _p(difference: float, variance: float, freedom: float) -> float:
    return 2 * float(stdtr(freedom, -abs(difference) / math.sqrt(variance)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values, in the order given, that bound the chance of any false finding among them."""
    adjusted = list(p_values)
    floor = 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - step) * p_values[index]))
        adjusted[index] = floor
    return adjusted
