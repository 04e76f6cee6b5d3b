"""Means, confidence intervals and tests. docs/report.md explains the statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

# scipy.stats takes about as long to import as the whole report may.
from scipy.special import stdtr as t_cdf
from scipy.special import stdtrit as t_quantile

from gnnbench.report.jobs import RunScores

ALPHA = 0.05
MIN_RUNS = 3  # two runs give a variance with one degree of freedom, too little to judge by
RELATIVE_ROUNDING = 1e-7  # scores come from float32: a smaller spread, relative to their size, is none

Procedure = Literal["paired", "Welch", "too few runs", "no spread"]  # the t-test used, or why there was none


@dataclass(frozen=True)
class MeanScore:
    """The mean of some runs' scores, and how certain it is."""

    num_runs: int
    mean: float
    std: float | None  # None for a single run
    variance_of_mean: float

    @property
    def interval(self) -> tuple[float, float] | None:
        """The confidence interval of the mean, or None for a single run."""
        if self.num_runs < 2:
            return None
        critical_t = float(t_quantile(self.num_runs - 1, 1 - ALPHA / 2))
        margin = critical_t * math.sqrt(self.variance_of_mean)
        return self.mean - margin, self.mean + margin


@dataclass(frozen=True)
class Comparison:
    """A config's test score against the leader's."""

    difference: float
    procedure: Procedure
    p: float | None = None


def mean_score(scores: Sequence[float | None], overlap: float = 0.0) -> MeanScore | None:
    """Average the scores that are defined, if any are. `overlap` widens the variance for resampled splits."""
    values = [score for score in scores if score is not None]
    count = len(values)
    if count == 0:
        return None
    mean = math.fsum(values) / count
    if count == 1:
        return MeanScore(count, mean, std=None, variance_of_mean=0.0)
    std = math.dist(values, [mean] * count) / math.sqrt(count - 1)
    return MeanScore(count, mean, std, variance_of_mean=std * std * (1 / count + overlap))


def splits_differ(runs: Sequence[RunScores]) -> bool:
    return len({run.split for run in runs}) > 1


def overlap(runs: Sequence[RunScores]) -> float:
    """Return Nadeau and Bengio's correction to the variance of a mean, or zero if all runs have one split.

    Runs on different splits of one data set share rows, so their scores vary less than new data would.
    """
    if not splits_differ(runs):
        return 0.0
    return math.fsum(run.test_ratio for run in runs) / len(runs)


def compare(runs: Sequence[RunScores], leader_runs: Sequence[RunScores]) -> Comparison | None:
    """Do a two-sided t-test on test scores. It is paired if at least half of the smaller side's runs have a partner."""
    scores = _test_scores(runs)
    leader_scores = _test_scores(leader_runs)
    # Two configs that each kept to one split, but not the same one, also differ by the draw of the split.
    joint_overlap = overlap([*runs, *leader_runs])
    challenger = mean_score(list(scores.values()), joint_overlap)
    leader = mean_score(list(leader_scores.values()), joint_overlap)
    if challenger is None or leader is None:
        return None
    fewest_runs = min(challenger.num_runs, leader.num_runs)
    if fewest_runs < MIN_RUNS:
        return Comparison(challenger.mean - leader.mean, "too few runs")

    rounding_error = RELATIVE_ROUNDING * max(abs(challenger.mean), abs(leader.mean))
    shared = scores.keys() & leader_scores.keys()
    if len(shared) < max(MIN_RUNS, fewest_runs / 2):
        return _welch_test(challenger, leader, rounding_error)
    differences = [scores[key] - leader_scores[key] for key in sorted(shared)]
    paired_runs = [run for run in runs if (run.seed, run.split) in shared]
    return _paired_test(differences, overlap(paired_runs), rounding_error)


def _test_scores(runs: Sequence[RunScores]) -> dict[tuple[int, str], float]:
    """Return the test scores that are defined, by seed and split."""
    return {(run.seed, run.split): run.test for run in runs if run.test is not None}


def _paired_test(differences: list[float], overlap: float, rounding_error: float) -> Comparison:
    difference = mean_score(differences, overlap)
    assert difference is not None
    standard_error = math.sqrt(difference.variance_of_mean)
    if standard_error <= rounding_error:
        return Comparison(difference.mean, "no spread")
    p = _two_sided_p(difference.mean / standard_error, difference.num_runs - 1)
    return Comparison(difference.mean, "paired", p)


def _welch_test(challenger: MeanScore, leader: MeanScore, rounding_error: float) -> Comparison:
    difference = challenger.mean - leader.mean
    variance = challenger.variance_of_mean + leader.variance_of_mean
    standard_error = math.sqrt(variance)
    if standard_error <= rounding_error:
        return Comparison(difference, "no spread")
    # The Welch-Satterthwaite equation.
    terms = [(side.variance_of_mean / variance) ** 2 / (side.num_runs - 1) for side in (challenger, leader)]
    degrees_of_freedom = 1 / sum(terms)
    return Comparison(difference, "Welch", _two_sided_p(difference / standard_error, degrees_of_freedom))


def _two_sided_p(t: float, degrees_of_freedom: float) -> float:
    return 2 * float(t_cdf(degrees_of_freedom, -abs(t)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that they bound the chance of any false finding among them. Their order is kept."""
    smallest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    adjusted = list(p_values)
    largest_so_far = 0.0
    for step, index in enumerate(smallest_first):
        num_remaining = len(p_values) - step
        scaled = min(1.0, num_remaining * p_values[index])
        largest_so_far = max(largest_so_far, scaled)
        adjusted[index] = largest_so_far
    return adjusted
