"""The report as Markdown, LaTeX or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gnnbench.report.jobs import Problem
from gnnbench.report.ranking import Ranking, baselines
from gnnbench.report.settings import printable, spell
from gnnbench.report.significance import Summary
from gnnbench.report.table import describe, tabulate
from gnnbench.spreadsheet import guard_formula

# An underscore inside a word means nothing to Markdown, and is common in settings.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "]": "{]}"}  # after \\ or \item, a bracket would open an optional argument
)
_CSV_FIRST = ["status", "table", "dataset", "task", "metric", "rank", "model"]
_CSV_LAST = [
    *["runs", "val_mean", "val_std", "val_ci_low", "val_ci_high"],
    *["test_mean", "test_std", "test_ci_low", "test_ci_high"],
    *["seconds_per_run", "difference", "p_holm", "method", "note", "folders"],
]


def markdown(rankings: Sequence[Ranking], problems: Sequence[Problem]) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    lines = []
    for table in map(tabulate, rankings):
        lines += [f"## {escape(table.title)}", "", line(table.header)]
        lines += [line(":--" if i in table.settings else "--:" for i in range(len(table.header)))]
        lines += [line(cell.text for cell in row) for row in table.rows + table.baselines]
        lines += ["", *(f"- {escape(note)}" for note in table.notes), ""]
    if problems:
        lines += ["## Jobs with no result", "", *(f"- {escape(describe(p))}" for p in problems), ""]
    return "\n".join(lines)


def latex(rankings: Sequence[Ranking], problems: Sequence[Problem]) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}."]
    for table in map(tabulate, rankings):
        columns = "".join("l" if i in table.settings else "r" for i in range(len(table.header)))
        caption = " ".join([f"{table.title}.", *table.notes]).translate(_LATEX)
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        lines += [r"\footnotesize", r"\setlength{\tabcolsep}{4pt}"]  # ten columns overrun a page otherwise
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.header)]
        for rows in filter(None, (table.rows, table.baselines)):
            lines += [r"\midrule", *(line(cell.text for cell in row) for row in rows)]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    if problems:
        items = [rf"\item {describe(problem).translate(_LATEX)}" for problem in problems]
        lines += ["Jobs with no result:", r"\begin{itemize}", *items, r"\end{itemize}", ""]
    return "\n".join(lines)


def csv_text(rankings: Sequence[Ranking], problems: Sequence[Problem]) -> str:
    """One sheet for programs: unrounded scores, and every setting that differs within a table."""
    records = [record for ranking in rankings for record in _records(ranking)]
    records += [{"status": p.status, "note": f"{p.name}: {p.reason}", "folders": str(p.path)} for p in problems]
    settings = [key for record in records for key in record if key not in _CSV_LAST]
    header = list(dict.fromkeys(_CSV_FIRST + settings + _CSV_LAST))
    rows: list[list[Any]] = [header, *([record.get(key) for key in header] for record in records)]
    text = io.StringIO()
    csv.writer(text).writerows(
        [guard_formula(printable(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _records(ranking: Ranking) -> Iterator[dict[str, Any]]:
    job = ranking.job
    shared = {"table": ranking.title, "dataset": job.dataset, "task": job.task, "metric": job.metric}
    keys = ["model", *ranking.shown, *ranking.implied]
    for entry in ranking.entries:
        record: dict[str, Any] = shared | {k: spell(entry.settings[k]) for k in keys if k in entry.settings}
        record |= {"status": "finished", "rank": entry.rank, "runs": len(entry.runs)}
        record |= _summary("val", entry.val) | _summary("test", entry.test)
        record["seconds_per_run"] = entry.seconds
        record["folders"] = " ".join(dict.fromkeys(str(run.folder.path) for run in entry.runs))
        if versus := entry.versus:
            record |= {"difference": versus.difference, "p_holm": versus.p, "method": versus.method}
        yield record
    for name, val, test in baselines(ranking):
        means = {"val_mean": val and val.mean, "test_mean": test and test.mean}
        yield {"status": "baseline", "model": name, **shared, **means}


def _summary(split: str, summary: Summary | None) -> dict[str, float | None]:
    if summary is None:
        return {}
    low, high = summary.interval or (None, None)
    fields = {"mean": summary.mean, "std": summary.std, "ci_low": low, "ci_high": high}
    return {f"{split}_{name}": value for name, value in fields.items()}
