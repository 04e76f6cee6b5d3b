import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gnnbench.report.jobs import RunScores
from gnnbench.report.significance import compare, holm, mean_score, overlap

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def runs(scores, seed=0, folds=False):
    return [
        RunScores(seed + i, f"fold{i}" if folds else "fixed", score, score, 1.0, 1 / 9, [], None)
        for i, score in enumerate(scores)
    ]


@quick
@given(st.integers(0, 2**32), st.integers(3, 30), st.integers(3, 30))
def test_intervals_and_tests_equal_scipy(seed, n, m):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(0.8, 0.01, n), random.normal(0.81, 0.02, n), random.normal(0.81, 0.03, m)

    score = mean_score(a)
    assert score.std == pytest.approx(a.std(ddof=1))
    assert score.interval == pytest.approx(stats.t.interval(0.95, n - 1, a.mean(), stats.sem(a)))

    paired = compare(runs(a), runs(b)[::-1])
    assert (paired.procedure, paired.p) == ("paired", pytest.approx(stats.ttest_rel(a, b).pvalue))
    assert paired.difference == pytest.approx(a.mean() - b.mean())

    apart = compare(runs(a), runs(c, seed=100))
    assert (apart.procedure, apart.p) == ("Welch", pytest.approx(stats.ttest_ind(a, c, equal_var=False).pvalue))


def test_folds_get_the_corrected_resampled_test():
    a, b = np.random.default_rng(0).normal([[0.75], [0.73]], 0.03, (2, 10))
    t = (a - b).mean() / math.sqrt((1 / 10 + 1 / 9) * (a - b).var(ddof=1))
    p = compare(runs(a, folds=True), runs(b, folds=True)).p
    assert p == pytest.approx(2 * stats.t.sf(abs(t), 9))
    assert p > stats.ttest_rel(a, b).pvalue
    assert overlap(runs(a)) == 0


def test_a_few_shared_seeds_do_not_discard_the_rest():
    a, b = np.random.default_rng(0).normal(0.8, 0.01, (2, 10))
    assert compare(runs(a), runs(b, seed=7)).procedure == "Welch"
    assert compare(runs(a), runs(b, seed=5)).p == pytest.approx(stats.ttest_rel(a[5:], b[:5]).pvalue)


@pytest.mark.parametrize(
    ("a", "b", "seed", "procedure"),
    [
        ([0.5, 0.6], [0.8, 0.9, 0.7], 0, "too few runs"),
        ([0.5, 0.6, None], [0.8, 0.9, 0.7], 0, "too few runs"),
        ([0.801, 0.811, 0.821], [0.8, 0.81, 0.82], 0, "no spread"),
        ([0.7] * 3, [0.8] * 3, 10, "no spread"),
        ([0.0] * 3, [0.0] * 3, 0, "no spread"),
    ],
)
def test_no_p_without_evidence(a, b, seed, procedure):
    comparison = compare(runs(a), runs(b, seed))
    assert (comparison.procedure, comparison.p) == (procedure, None)


@quick
@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_equals_its_definition(p_values):
    ordered = sorted(p_values)
    steps = [min(1, (len(ordered) - i) * p) for i, p in enumerate(ordered)]
    assert holm(p_values) == [max(steps[: ordered.index(p) + 1]) for p in p_values]
