"""A ranking in words and rounded numbers: the same for the terminal, Markdown, LaTeX and the page."""

import math
from dataclasses import dataclass

from gnnbench.report.jobs import Problem
from gnnbench.report.ranking import Entry, Ranking, baselines
from gnnbench.report.settings import GROUPS, printable, short_names
from gnnbench.report.significance import ALPHA, MIN_RUNS, Summary, resampled
from gnnbench.runs.folder import lower_is_better


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # to sort by


@dataclass(frozen=True)
class Table:
    """Plain text, for each format to escape. The columns are the rank, the settings, then numbers."""

    title: str
    header: list[str]
    settings: range  # which columns they are
    rows: list[list[Cell]]
    baselines: list[list[Cell]]
    notes: list[str]


@dataclass(frozen=True)
class Scale:
    """How to write one ranking's scores."""

    factor: int
    decimals: int
    label: str

    @classmethod
    def of(cls, ranking: Ranking) -> "Scale":
        metric = printable(ranking.job.metric)
        if not lower_is_better(metric) and metric != "r2":
            return cls(100, 1, f"{metric} (%)")
        best = ranking.entries[0].test or ranking.entries[0].val
        size = abs(best.mean) if best and best.mean and metric != "r2" else 1
        return cls(1, max(0, 3 - math.floor(math.log10(size))), metric)

    def write(self, score: float, sign: str = "") -> str:
        scaled = score * self.factor
        return f"{scaled:{sign}z.{self.decimals}f}" if abs(scaled) < 1e9 else f"{scaled:{sign}.2e}"

    def mean(self, summary: Summary | None) -> Cell:
        return Cell(self.write(summary.mean), summary.mean) if summary else Cell("-")


def tabulate(ranking: Ranking) -> Table:
    scale = Scale.of(ranking)
    rows = []
    for index, entry in enumerate(ranking.entries):
        settings = [Cell(texts[index], _number(entry.settings.get(k))) for k, texts in ranking.shown.items()]
        rows.append([Cell(str(entry.rank or "-"), entry.rank), *settings, *_scores(entry, scale)])
    header = ["#", *short_names(list(ranking.shown)), "runs", "val", "test", "95% CI", "s/run", "vs #1", "p"]
    gap = [Cell()] * len(ranking.shown)
    footer = [
        [Cell(), Cell(name), *gap, scale.mean(val), scale.mean(test), *[Cell()] * 4]
        for name, val, test in baselines(ranking)
    ]
    # Single runs have no interval and no p, and a single config has nothing to be compared with.
    kept = [i for i in range(len(header)) if i <= len(gap) + 3 or any(row[i].value is not None for row in rows)]
    return Table(
        title=f"{ranking.title}: {scale.label}",
        header=[header[i] for i in kept],
        settings=range(1, 1 + len(ranking.shown)),
        rows=[[row[i] for i in kept] for row in rows],
        baselines=[[row[i] for i in kept] for row in footer],
        notes=_verdict(ranking) + _caveats(ranking) + ["Rows with no rank are baselines."] * bool(footer),
    )


def describe(problem: Problem) -> str:
    return printable(f"{problem.status}: {problem.name} in {problem.path}: {problem.reason}")


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _scores(entry: Entry, scale: Scale) -> list[Cell]:
    test, interval, difference, p = scale.mean(entry.test), Cell("-"), Cell(), Cell()
    if entry.test and entry.test.std is not None and (ends := entry.test.interval):
        test = Cell(f"{test.text} ± {scale.write(entry.test.std)}", test.value)
        interval = Cell(f"{scale.write(ends[0])}, {scale.write(ends[1])}", ends[0])
    if versus := entry.versus:
        difference = Cell(scale.write(versus.difference, "+"), versus.difference)
        p = Cell("-")
        if versus.p is not None:
            digits = "<0.001" if versus.p < 0.001 else f"{versus.p:.3f}"
            p = Cell(digits + ("*" if versus.p < ALPHA else ""), versus.p)
    seconds = Cell(f"{entry.seconds:.{2 if entry.seconds < 10 else 0}f}", entry.seconds)
    runs = Cell(str(len(entry.runs)), len(entry.runs))
    return [runs, scale.mean(entry.val), test, interval, seconds, difference, p]


def _verdict(ranking: Ranking) -> list[str]:
    """Whether the leader's test score really differs from the others'."""
    if not ranking.entries[0].rank:
        return ["No config has a validation score, so none is ranked or compared."]
    comparisons = [entry.versus for entry in ranking.entries if entry.versus]
    tested = [(c.difference, c.p) for c in comparisons if c.p is not None]
    methods = [comparison.method for comparison in comparisons]
    lower = lower_is_better(ranking.job.metric)
    notes = []
    if len(ranking.entries) > 1:
        notes.append(f"Ranked on validation, {'lowest' if lower else 'highest'} first.")
    if tested:
        found = [difference for difference, p in tested if p < ALPHA]
        better = sum((difference < 0) == lower for difference in found)
        counts = {
            "better than": len(found) - better,
            "worse than": better,
            "not shown to differ from": len(tested) - len(found),
        }
        parts = " and ".join(f"{words} {count}" for words, count in counts.items() if count)
        names = {"paired": "paired t-test", "Welch": "Welch's t-test on unshared seeds"}
        how = " or ".join(name for method, name in names.items() if method in methods)
        notes.append(f"On test, #1 is {parts} of the others (*: p < {ALPHA}, {how}, Holm-corrected).")
    if count := methods.count("too few runs"):
        notes.append(
            f"Too few runs to tell whether #1 differs from {count} of the others: "
            f"each side needs {MIN_RUNS}. Try runs=10."
        )
    if count := methods.count("no spread"):
        notes.append(f"No test against {count} of the others: the difference is the same in every run.")
    return notes


def _caveats(ranking: Ranking) -> list[str]:
    runs = [run for entry in ranking.entries for run in entry.runs]
    notes = []
    if any(len(entry.runs) > 1 for entry in ranking.entries):
        if not resampled(runs):
            cause = "Runs share one split, so intervals and tests cover only the luck of the seed."
        elif all(run.test_ratio for run in runs):
            cause = "Splits differ and overlap, so intervals and tests are widened (Nadeau-Bengio)."
        else:
            cause = "Splits differ and overlap, and their sizes are unknown: intervals and p are too small."
        notes.append(f"± is the standard deviation. {cause}")
    if count := sum(run.val is None or run.test is None for run in runs):
        notes.append(f"Undefined scores are left out of the means: {count} of {len(runs)} runs have one.")
    if ranking.repeats:
        notes.append(f"Runs that repeat a config and seed count once: {ranking.repeats} left out.")
    if implied := [key for key in ranking.implied if not key.endswith("_")]:
        # A model's own keys are no surprise, so the others are named first.
        implied.sort(key=lambda key: key.partition(".")[0] in ranking.shown)
        more = f" and {len(implied) - 3} more" if len(implied) > 3 else ""
        groups = " and ".join(key for key in ranking.shown if key in GROUPS)
        notes.append(printable(f"Also changing with the {groups}: {', '.join(implied[:3])}{more}."))
    return notes
