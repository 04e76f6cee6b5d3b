"""The report as Markdown, LaTeX or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from gnnbench.report.jobs import JobWithoutResult
from gnnbench.report.ranking import Entry, Ranking
from gnnbench.report.significance import MeanScore
from gnnbench.report.spelling import printable, spell
from gnnbench.report.table import Cell, RankingTable, tabulate
from gnnbench.spreadsheet import guard_formula

CsvValue = str | float | None
CsvRow = dict[str, CsvValue]  # by column

_MARKDOWN_SPECIAL = re.compile(
    r"""
    [\\`*\[\]<>|&~$]
    | (?<![^\W_])_  # An underscore that starts a word,
    | _(?![^\W_])   # or ends one. Inside a word it means nothing to Markdown, and is common in settings.
    """,
    re.VERBOSE,
)
_LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "]": "{]}"}  # after \\ or \item, a bracket would open an optional argument
)
_CSV_BEFORE_SETTINGS = ["status", "table", "dataset", "task", "metric", "rank", "model"]
_CSV_AFTER_SETTINGS = [
    *["runs", "val_mean", "val_std", "val_ci_low", "val_ci_high"],
    *["test_mean", "test_std", "test_ci_low", "test_ci_high"],
    *["seconds_per_run", "difference", "p_holm", "method", "note", "folders"],
]


def markdown(rankings: Sequence[Ranking], without_result: Sequence[JobWithoutResult]) -> str:
    lines = []
    for ranking in rankings:
        table = tabulate(ranking)
        lines += [f"## {_escape_markdown(table.title)}", ""]
        lines.append(_markdown_row(table.header))
        lines.append(_markdown_row(_alignments(table, left=":--", right="--:")))
        lines += [_markdown_row(_texts(row)) for row in table.rows + table.baseline_rows]
        lines += _markdown_list(table.notes)
    if without_result:
        lines.append("## Jobs with no result")
        lines += _markdown_list(job.description for job in without_result)
    return "\n".join(lines)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def _markdown_row(texts: Iterable[str]) -> str:
    cells = " | ".join(map(_escape_markdown, texts))
    return f"| {cells} |"


def _markdown_list(items: Iterable[str]) -> list[str]:
    bullets = [f"- {_escape_markdown(item)}" for item in items]
    return ["", *bullets, ""]


def latex(rankings: Sequence[Ranking], without_result: Sequence[JobWithoutResult]) -> str:
    lines = [r"% Needs \usepackage{booktabs}."]
    for ranking in rankings:
        lines += _latex_table(tabulate(ranking))
    if without_result:
        items = [rf"\item {job.description.translate(_LATEX_ESCAPES)}" for job in without_result]
        lines += ["Jobs with no result:", r"\begin{itemize}", *items, r"\end{itemize}", ""]
    return "\n".join(lines)


def _latex_table(table: RankingTable) -> list[str]:
    alignments = "".join(_alignments(table, left="l", right="r"))
    caption = " ".join([f"{table.title}.", *table.notes]).translate(_LATEX_ESCAPES)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    lines += [r"\footnotesize", r"\setlength{\tabcolsep}{4pt}"]  # ten columns overrun a page otherwise
    lines += [rf"\begin{{tabular}}{{{alignments}}}", r"\toprule", _latex_row(table.header)]
    for rows in (table.rows, table.baseline_rows):
        if rows:
            lines.append(r"\midrule")
            lines += [_latex_row(_texts(row)) for row in rows]
    lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return lines


def _latex_row(texts: Iterable[str]) -> str:
    return " & ".join(text.translate(_LATEX_ESCAPES) for text in texts) + r" \\"


def _alignments(table: RankingTable, left: str, right: str) -> list[str]:
    """Return a format's mark for each column: `left` for settings and `right` for numbers."""
    return [left if index in table.setting_columns else right for index in range(len(table.header))]


def _texts(row: list[Cell]) -> list[str]:
    return [cell.text for cell in row]


def csv_text(rankings: Sequence[Ranking], without_result: Sequence[JobWithoutResult]) -> str:
    """Return one sheet for programs to read: unrounded scores, and every setting that differs within a table."""
    rows: list[CsvRow] = []
    for ranking in rankings:
        rows += _csv_rows(ranking)
    for job in without_result:
        rows.append({"status": job.status, "note": f"{job.name}: {job.reason}", "folders": str(job.path)})
    used_columns = dict.fromkeys(column for row in rows for column in row)
    fixed_columns = _CSV_BEFORE_SETTINGS + _CSV_AFTER_SETTINGS
    setting_keys = [column for column in used_columns if column not in fixed_columns]
    header = _CSV_BEFORE_SETTINGS + setting_keys + _CSV_AFTER_SETTINGS

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_safe_in_spreadsheet(column) for column in header)
    for row in rows:
        writer.writerow(_safe_in_spreadsheet(row.get(column)) for column in header)
    return text.getvalue()


def _safe_in_spreadsheet(value: CsvValue) -> CsvValue:
    return guard_formula(printable(value)) if isinstance(value, str) else value


def _csv_rows(ranking: Ranking) -> Iterator[CsvRow]:
    common: CsvRow = {
        "table": ranking.title,
        "dataset": ranking.dataset,
        "task": ranking.task,
        "metric": ranking.metric,
    }
    keys = ["model", *ranking.columns, *ranking.implied_keys]
    for entry in ranking.entries:
        settings = {key: spell(entry.config[key]) for key in keys if key in entry.config}
        yield common | settings | _csv_scores(entry)
    for name, val, test in ranking.baselines:
        yield common | {"status": "baseline", "model": name, "val_mean": val, "test_mean": test}


def _csv_scores(entry: Entry) -> CsvRow:
    folders = dict.fromkeys(str(run.folder.path) for run in entry.runs)
    row: CsvRow = {
        "status": "finished",
        "rank": entry.rank,
        "runs": len(entry.runs),
        "seconds_per_run": entry.seconds_per_run,
        "folders": " ".join(folders),
    }
    row |= _csv_mean("val", entry.val)
    row |= _csv_mean("test", entry.test)
    comparison = entry.versus_leader
    if comparison:
        row |= {"difference": comparison.difference, "p_holm": comparison.p, "method": comparison.procedure}
    return row


def _csv_mean(split: str, score: MeanScore | None) -> CsvRow:
    if score is None:
        return {}
    low, high = score.interval or (None, None)
    return {f"{split}_mean": score.mean, f"{split}_std": score.std, f"{split}_ci_low": low, f"{split}_ci_high": high}
