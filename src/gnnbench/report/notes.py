"""The sentences below a table: what its tests found, and what to bear in mind when reading it."""

from collections import Counter

from gnnbench.report.differences import GROUPS, RELEASE
from gnnbench.report.ranking import Ranking
from gnnbench.report.significance import ALPHA, MIN_RUNS, Comparison, splits_differ
from gnnbench.report.spelling import printable

MAX_NAMED_KEYS = 3
T_TEST_NAMES = {"paired": "paired t-test", "Welch": "Welch's t-test on unshared seeds"}


def table_notes(ranking: Ranking) -> list[str]:
    return _findings(ranking) + _caveats(ranking)


def _findings(ranking: Ranking) -> list[str]:
    """Say how the configs were ranked, and whether the leader's test score really differs from the others'."""
    if not ranking.entries[0].rank:
        return ["No config has a validation score, so none is ranked or compared."]
    comparisons = [entry.versus_leader for entry in ranking.entries if entry.versus_leader]
    tested = [comparison for comparison in comparisons if comparison.p is not None]
    procedures = Counter(comparison.procedure for comparison in comparisons)
    notes = []
    if len(ranking.entries) > 1:
        best = "lowest" if ranking.lower_is_better else "highest"
        notes.append(f"Ranked on validation, {best} first.")
    if tested:
        t_tests = " or ".join(name for procedure, name in T_TEST_NAMES.items() if procedure in procedures)
        standing = _leaders_standing(tested, ranking.lower_is_better)
        notes.append(f"On test, #1 is {standing} of the others (*: p < {ALPHA}, {t_tests}, Holm-corrected).")
    if procedures["too few runs"]:
        notes.append(
            f"Too few runs to tell whether #1 differs from {procedures['too few runs']} of the others: "
            f"each side needs {MIN_RUNS}. Try runs=10."
        )
    if procedures["no spread"]:
        notes.append(
            f"No test against {procedures['no spread']} of the others: the difference is the same in every run."
        )
    return notes


def _leaders_standing(tested: list[Comparison], lower_is_better: bool) -> str:
    """Return words such as "better than 2 and not shown to differ from 1"."""
    counts = {"better than": 0, "worse than": 0, "not shown to differ from": 0}
    for comparison in tested:
        is_significant = comparison.p is not None and comparison.p < ALPHA
        beats_leader = comparison.difference < 0 if lower_is_better else comparison.difference > 0
        if not is_significant:
            counts["not shown to differ from"] += 1
        elif beats_leader:
            counts["worse than"] += 1
        else:
            counts["better than"] += 1
    return " and ".join(f"{words} {count}" for words, count in counts.items() if count)


def _caveats(ranking: Ranking) -> list[str]:
    runs = [run for entry in ranking.entries for run in entry.runs]
    notes = []
    if any(len(entry.runs) > 1 for entry in ranking.entries):
        if not splits_differ(runs):
            coverage = "Runs share one split, so intervals and tests cover only the luck of the seed."
        elif all(run.test_ratio for run in runs):
            coverage = "Splits differ and overlap, so intervals and tests are widened (Nadeau-Bengio)."
        else:
            coverage = "Splits differ and overlap, and their sizes are unknown: intervals and p are too small."
        notes.append(f"± is the standard deviation. {coverage}")
    undefined = [run for run in runs if run.val is None or run.test is None]
    if undefined:
        notes.append(f"Undefined scores are left out of the means: {len(undefined)} of {len(runs)} runs have one.")
    if ranking.num_repeats:
        notes.append(f"Runs that repeat a config and seed count once: {ranking.num_repeats} left out.")
    implied_keys = [key for key in ranking.implied_keys if not key.endswith("_")]  # such as `_target_`
    if implied_keys:
        notes.append(_implied_note(implied_keys, list(ranking.columns)))
    if ranking.baselines:
        notes.append("Rows with no rank are baselines, on the splits of the best row that has them.")
    return notes


def _implied_note(implied_keys: list[str], shown_keys: list[str]) -> str:
    """Name a few of the settings that differ but have no column."""

    def belongs_to_shown_group(key: str) -> bool:
        return key.partition(".")[0] in shown_keys

    # That `model.dropout` changes with the model is no surprise, so the other keys are named first.
    keys = sorted(implied_keys, key=belongs_to_shown_group)
    named = ", ".join(keys[:MAX_NAMED_KEYS])
    if len(keys) > MAX_NAMED_KEYS:
        named += f" and {len(keys) - MAX_NAMED_KEYS} more"
    causes = " and ".join(key for key in shown_keys if key in GROUPS or key == RELEASE)
    return printable(f"Also changing with the {causes}: {named}.")
