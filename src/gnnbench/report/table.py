"""A ranking in words and rounded numbers: the same for the terminal, Markdown, LaTeX and the page."""

import math
from dataclasses import dataclass

from gnnbench.report.jobs import BaselineScores
from gnnbench.report.notes import table_notes
from gnnbench.report.ranking import Entry, Ranking
from gnnbench.report.significance import ALPHA
from gnnbench.report.spelling import printable, short_names

SCORE_HEADINGS = ("runs", "val", "test", "95% CI", "s/run", "vs #1", "p")
# Single runs have no interval and no p, and a single config has nothing to be compared with.
DROPPED_IF_EMPTY = ("95% CI", "vs #1", "p")
SIGNIFICANT_DIGITS = 4  # of scores that are not in percent
MAX_FIXED_POINT = 1e9  # larger scores get an exponent


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None  # to sort by


@dataclass(frozen=True)
class RankingTable:
    """Plain text, for each format to escape. The columns are the rank, the settings, then the scores."""

    title: str
    header: list[str]
    setting_columns: range
    rows: list[list[Cell]]
    baseline_rows: list[list[Cell]]
    notes: list[str]


@dataclass(frozen=True)
class ScoreFormat:
    """How to write one ranking's scores."""

    factor: int  # 100 for percent
    decimals: int
    label: str

    @classmethod
    def of(cls, ranking: Ranking) -> "ScoreFormat":
        metric = printable(ranking.metric)
        if metric in ("r2", "mcc"):
            return cls(factor=1, decimals=3, label=metric)
        if not (ranking.lower_is_better or ranking.is_own_metric):
            return cls(factor=100, decimals=1, label=f"{metric} (%)")
        # An error or a user's metric has any scale, so the leader's sets the number of decimals.
        leader = ranking.entries[0]
        error = leader.test or leader.val
        magnitude = math.floor(math.log10(abs(error.mean))) if error and error.mean else 0
        return cls(factor=1, decimals=max(0, SIGNIFICANT_DIGITS - 1 - magnitude), label=metric)

    def write(self, score: float, *, signed: bool = False) -> str:
        scaled = score * self.factor
        sign = "+" if signed else ""
        if abs(scaled) < MAX_FIXED_POINT:
            return f"{scaled:{sign}z.{self.decimals}f}"
        return f"{scaled:{sign}.2e}"

    def cell(self, score: float | None) -> Cell:
        return Cell("-") if score is None else Cell(self.write(score), score)


def tabulate(ranking: Ranking) -> RankingTable:
    score_format = ScoreFormat.of(ranking)
    score_cells = [_score_cells(entry, score_format) for entry in ranking.entries]
    headings = []
    for heading in SCORE_HEADINGS:
        has_values = any(cells[heading].value is not None for cells in score_cells)
        if has_values or heading not in DROPPED_IF_EMPTY:
            headings.append(heading)

    rows = []
    for index, entry in enumerate(ranking.entries):
        rank = Cell(str(entry.rank or "-"), entry.rank)
        settings = [Cell(texts[index], as_number(entry.config.get(key))) for key, texts in ranking.columns.items()]
        scores = [score_cells[index][heading] for heading in headings]
        rows.append([rank, *settings, *scores])

    num_settings = len(ranking.columns)
    return RankingTable(
        title=f"{ranking.title}: {score_format.label}",
        header=["#", *short_names(list(ranking.columns)), *headings],
        setting_columns=range(1, 1 + num_settings),
        rows=rows,
        baseline_rows=[_baseline_row(baseline, num_settings, headings, score_format) for baseline in ranking.baselines],
        notes=table_notes(ranking),
    )


def as_number(value: object) -> float | None:
    """Return a setting's value if it is a number. True and False do not count as numbers."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return None


def _score_cells(entry: Entry, score_format: ScoreFormat) -> dict[str, Cell]:
    """Return an entry's cell under each of SCORE_HEADINGS."""
    cells = {
        "runs": Cell(str(len(entry.runs)), len(entry.runs)),
        "val": score_format.cell(entry.val.mean if entry.val else None),
        "test": score_format.cell(entry.test.mean if entry.test else None),
        "95% CI": Cell("-"),
        "s/run": _seconds_cell(entry.seconds_per_run),
        "vs #1": Cell(),
        "p": Cell(),
    }
    test = entry.test
    interval = test.interval if test else None
    if test and test.std is not None and interval:
        low, high = interval
        cells["test"] = Cell(f"{score_format.write(test.mean)} ± {score_format.write(test.std)}", test.mean)
        cells["95% CI"] = Cell(f"{score_format.write(low)}, {score_format.write(high)}", low)
    comparison = entry.versus_leader
    if comparison:
        cells["vs #1"] = Cell(score_format.write(comparison.difference, signed=True), comparison.difference)
        cells["p"] = _p_cell(comparison.p)
    return cells


def _seconds_cell(seconds: float) -> Cell:
    text = f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}"
    return Cell(text, seconds)


def _p_cell(p: float | None) -> Cell:
    if p is None:
        return Cell("-")
    text = "<0.001" if p < 0.001 else f"{p:.3f}"
    if p < ALPHA:
        text += "*"
    return Cell(text, p)


def _baseline_row(
    baseline: BaselineScores, num_settings: int, headings: list[str], score_format: ScoreFormat
) -> list[Cell]:
    """A baseline has no rank, and its name stands in the first column of settings."""
    other_settings = [Cell()] * (num_settings - 1)
    cells = {"val": score_format.cell(baseline.val), "test": score_format.cell(baseline.test)}
    scores = [cells.get(heading, Cell()) for heading in headings]
    return [Cell(), Cell(baseline.name), *other_settings, *scores]
