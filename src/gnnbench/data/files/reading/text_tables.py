"""Tables in text files, whatever separates their columns."""

import glob
import logging
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from gnnbench.data.files.dates.date_formats import sounds_like_dates
from gnnbench.data.files.reading.cells import Cells, connect
from gnnbench.data.files.reading.layout import COMMENT_MARKS, Layout, open_text, read_layout
from gnnbench.data.files.reading.number_formats import first_proven_mark
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import HEADINGS, first_few, fold, is_id_name, matching
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

QUOTED_CHARACTERS = 40  # of a line from the file, in a message
LARGE_BYTES = 10**7  # from here on, it pays to load measurements as numbers and forget their spelling
PLAIN_NUMBERS = re.compile(r"(-?\d+(\.\d+)?([eE][-+]?\d+)?\n|\n)*")
LONG_WHOLE_PART = re.compile(r"(?<![.\d])\d{8}")
FRACTION = re.compile(r"\.\d*[1-9]")


def read_text_table(
    file: Path, path: Path, has_header: Callable[[Layout], bool], named: Collection[str], keep_empty_rows: bool
) -> Table:
    """Read `file`, which is the user's `path` or a copy of it in UTF-8. `named` are the columns that the user typed."""
    layout = read_layout(file, path)
    is_headed = has_header(layout)
    _check_titles(path, layout, is_headed)
    names = layout.rows[0] if is_headed else [str(column) for column in range(len(layout.rows[0]))]
    as_text = ["VARCHAR"] * len(names)

    def load(source: Path, types: list[str], quote: str = '"') -> Cells:
        columns = {f"c{column}": name for column, name in enumerate(types)}
        is_filled = " OR ".join(f"{column} IS NOT NULL" for column in columns)
        query = f"""FROM read_csv(
                ?, columns = ?, delim = ?, skip = ?, header = ?, compression = ?,
                quote = ?, escape = ?, auto_detect = false, hive_partitioning = false)
            WHERE {"true" if keep_empty_rows else is_filled}"""
        compression = "gzip" if source.suffix.lower() == ".gz" else "none"
        parameters = [literal(source), columns, layout.separator, layout.skip, is_headed, compression, quote, quote]
        return Cells(connect(), types, query, parameters)

    attempts = [as_text]
    if file.stat().st_size >= LARGE_BYTES:
        measurements = _measurements(layout, names, is_headed, named)
        if measurements:
            attempts.insert(0, ["FLOAT" if column in measurements else "VARCHAR" for column in range(len(names))])
    cells = None
    for types in attempts:
        with suppress(duckdb.Error):
            cells = load(file, types)
            break
    if cells is None or _needs_tidying(cells, layout):
        with _tidied(file, layout, path.name) as copy:
            try:
                cells = load(copy, as_text)
            except duckdb.Error as error:
                if layout.separator != "\t" or "unterminated quote" not in str(error):
                    raise
                cells = load(copy, as_text, quote="")  # between tabs, a quotation mark is often just text
    return Table(str(path), cells, _without_empty_end(cells, names, is_headed), is_headed, layout.separator)


def literal(path: Path) -> str:
    """Return the path in a form that DuckDB takes neither for a pattern nor for a URL."""
    return glob.escape(str(path.absolute()))


def _measurements(layout: Layout, names: list[str], is_headed: bool, named: Collection[str]) -> set[int]:
    """Return the columns of plain decimals that can have no role in which their spelling matters, such as ids."""
    rows = [row for row in layout.rows[is_headed:] if len(row) == len(names)]
    with_role = set(matching(names, list(named)))
    if any(name.startswith("-") for name in named):  # which counts from the end
        with_role.update(names[int(name) :][0] for name in named if re.fullmatch(r"-\d+", name))
    found = set()
    for column, cells in enumerate(zip(*rows, strict=True)):
        name = names[column]
        if column < 2 or name in with_role or fold(name) in HEADINGS - {"weight"} or is_id_name(name):
            continue
        text = "\n".join(cells) + "\n"
        if sounds_like_dates(name) or LONG_WHOLE_PART.search(text):  # times need more digits than a float has
            continue
        if FRACTION.search(text) and first_proven_mark(cells) == "point" and PLAIN_NUMBERS.fullmatch(text):
            found.add(column)
    return found


def _needs_tidying(cells: Cells, layout: Layout) -> bool:
    """Return whether DuckDB may have taken a comment for a row, or a run of spaces for an empty cell."""
    suspects = [f"starts_with(c0, '{mark}')" for mark in COMMENT_MARKS]
    if layout.separator == " ":
        suspects += [f"c{column} IS NULL" for column in range(cells.width) if column not in cells.number_types]
        suspects += [f"n{column} IS NULL" for column in cells.number_types]
    return bool(cells.rows(f"SELECT 1 FROM t WHERE {' OR '.join(suspects)} LIMIT 1"))


def _check_titles(path: Path, layout: Layout, is_headed: bool) -> None:
    """Log the lines above the table. With no header below it, one that is no comment may be a short row of data."""
    uncommented = [title for title in layout.titles if not title.startswith(COMMENT_MARKS)]
    if uncommented and not is_headed:
        raise UserError(
            f"{path}: the line '{uncommented[0][:QUOTED_CHARACTERS]}' has fewer cells than the rows below it. "
            "Complete it, or if it is a title, delete it or start it with '# '."
        )
    if layout.titles:
        log.info("%s: skipped above the table: %s", path.name, _quoted(layout.titles))


def _quoted(lines: list[str]) -> str:
    return first_few([repr(line.strip()[:QUOTED_CHARACTERS]) for line in lines], 3)


def _without_empty_end(cells: Cells, names: list[str], is_headed: bool) -> list[str]:
    """Drop the empty columns that separators at the ends of rows make, which would count as the last column."""
    while len(names) > 1:
        if is_headed and names[-1]:
            break
        if cells.count(f"SELECT count(c{len(names) - 1}) FROM t"):
            break
        names = names[:-1]
    return names


@contextmanager
def _tidied(file: Path, layout: Layout, name: str) -> Iterator[Path]:
    """Make a copy, line for line, without the comments, mixed line ends and runs of spaces that DuckDB stops at.

    DuckDB's lenient mode would take those, but would also cut rows that are too long.
    """
    comments = []
    is_in_quotes = False
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        with open_text(file) as lines, copy.open("w", encoding="utf-8", newline="\n") as out:
            for number, line in enumerate(lines):
                is_below_top = number > layout.skip
                if is_below_top and not is_in_quotes and layout.is_comment(line):
                    comments.append(line)
                    line = "\n"
                elif layout.separator == " ":
                    line = " ".join(line.split()) + "\n"
                elif not line.strip(" \n"):
                    line = "\n"
                if number >= layout.skip and line.count('"') % 2:
                    is_in_quotes = not is_in_quotes
                out.write(line)
        if comments:
            log.info("%s: skipped as comments: %s", name, _quoted(comments))
        yield copy
