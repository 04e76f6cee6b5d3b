"""Compare the jobs in run folders: a table in the terminal, and on request a file. No torch here."""

from collections.abc import Sequence
from pathlib import Path

from gnnbench.atomic import replacing
from gnnbench.errors import UserError
from gnnbench.report import documents, terminal
from gnnbench.report.jobs import Problem, read_jobs
from gnnbench.report.ranking import Ranking, rank
from gnnbench.runs.folder import find_jobs
from gnnbench.runs.protect import check_outputs

SUFFIXES = (".md", ".csv", ".tex", ".png", ".pdf", ".html")


def report(paths: Sequence[Path], out: Path | None = None) -> None:
    """Print the ranking of the jobs in and below `paths`, and write it to `out` in its suffix's format."""
    if out is not None and out.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot tell the format of '{out}'. End its name in one of {', '.join(SUFFIXES)}.")
    jobs, problems = read_jobs(paths)
    check_outputs([out], (job for path in paths for job in find_jobs(path)))
    rankings = rank(jobs)
    # The file comes first, since a closed pipe (`| head`) ends the process while it prints.
    try:
        if out is not None:
            _write(out, _render(rankings, problems, out.suffix.lower()))
    finally:
        terminal.show(rankings, problems)
    if out is not None:
        terminal.say(f"Wrote {out}")


def _write(out: Path, content: bytes) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}. Choose another place for it.") from error


def _render(rankings: list[Ranking], problems: list[Problem], suffix: str) -> bytes:
    # Importing matplotlib takes longer than printing the table, so only the outputs that draw pay for it.
    if suffix in (".png", ".pdf"):
        from gnnbench.report.figure import figure

        return figure(rankings, suffix[1:])
    if suffix == ".html":
        from gnnbench.report.page import page

        return page(rankings, problems).encode()
    write = {".md": documents.markdown, ".csv": documents.csv_text, ".tex": documents.latex}[suffix]
    return write(rankings, problems).encode()
