"""Compare the jobs in run folders: a table in the terminal, and on request a file. No torch here."""

from collections.abc import Sequence
from pathlib import Path

from gnnbench.atomic import replacing
from gnnbench.errors import UserError
from gnnbench.report import documents, terminal
from gnnbench.report.jobs import JobWithoutResult, read_jobs
from gnnbench.report.ranking import Ranking, rank
from gnnbench.runs.folder import find_jobs
from gnnbench.runs.protect import check_outputs

SUFFIXES = (".md", ".csv", ".tex", ".png", ".pdf", ".html")


def report(paths: Sequence[Path], out: Path | None = None) -> None:
    """Print the ranking of the jobs in and below `paths`, and write it to `out` in its suffix's format."""
    if out is not None and out.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot tell the format of '{out}'. End its name in one of {', '.join(SUFFIXES)}.")
    jobs, without_result = read_jobs(paths)
    job_folders = (folder for path in paths for folder in find_jobs(path))
    check_outputs([out], job_folders)
    rankings = rank(jobs)
    # The file comes first, since a closed pipe (`| head`) ends the process while it prints.
    try:
        if out is not None:
            _write(out, _file_content(rankings, without_result, out.suffix.lower()))
    finally:
        terminal.print_report(rankings, without_result)
    if out is not None:
        terminal.print_line(f"Wrote {out}")


def _write(out: Path, content: bytes) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}. Choose another place for it.") from error


def _file_content(rankings: list[Ranking], without_result: list[JobWithoutResult], suffix: str) -> bytes:
    # Importing matplotlib takes longer than printing the table, so only the outputs that draw pay for it.
    if suffix in (".png", ".pdf"):
        from gnnbench.report.figure import figure_file

        return figure_file(rankings, suffix.removeprefix("."))
    if suffix == ".html":
        from gnnbench.report.page import html_page

        return html_page(rankings, without_result).encode()
    writers = {".md": documents.markdown, ".csv": documents.csv_text, ".tex": documents.latex}
    return writers[suffix](rankings, without_result).encode()
