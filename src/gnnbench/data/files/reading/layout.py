"""The top of a text table: its separator, any title lines, and whether a header follows them."""

import csv
import gzip
import re
import tempfile
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

from gnnbench.data.files import limits
from gnnbench.data.files.reading.cells import connect
from gnnbench.data.files.reading.number_formats import read_amount
from gnnbench.data.files.words import HEADINGS, NUMBER_GAPS, fold, is_number
from gnnbench.errors import UserError

HEAD_LINES = 200
SNIFFED_LINES = 20
SEPARATORS = ",;|\t"
COMMENT_MARKS = ("#", "%")


@dataclass(frozen=True)
class Layout:
    separator: str
    skip: int  # lines above the first row
    titles: list[str]  # those of them that hold anything
    rows: list[list[str]]  # the first rows, with any header

    @property
    def starts_with_counting(self) -> bool:
        """Whether the first row is 0, 1, 2, ..., as pandas heads columns that have no names."""
        first_row = self.rows[0]
        return len(first_row) > 1 and first_row == [str(column) for column in range(len(first_row))]

    def is_comment(self, line: str) -> bool:
        """Judge a line below the top. Where the first column holds text, "# 1 fan" may be a cell of it."""
        if not line.startswith(COMMENT_MARKS):
            return False
        if self._has_numbers_first:
            return True
        cells = line.split() if self.separator == " " else next(csv.reader([line], delimiter=self.separator))
        is_row = len(cells) == len(self.rows[0]) and self.separator != " "
        return _is_comment(cells, self.separator) and not is_row

    @cached_property
    def _has_numbers_first(self) -> bool:
        first_cells = [row[0] for row in self.rows[1:] if not row[0].startswith(COMMENT_MARKS)]
        return bool(first_cells) and all(map(is_number, first_cells))

    def has_header(self, named: Collection[str]) -> bool | None:
        """Judge whether the first row is a header, given the column names that the user typed.

        Return None where that row is all text and could be either.
        """
        first_row = self.rows[0]
        if not first_row[0] and self._values_below(0):
            return True  # as pandas writes a table with its index
        headings = HEADINGS | {fold(name) for name in named}
        for column, cell in enumerate(first_row):
            if not _is_word(cell):
                continue
            values = self._values_below(column)
            if cell in values:
                continue
            is_above_numbers = sum(map(is_number, values)) > len(values) / 2
            if fold(cell) in headings or is_above_numbers:
                return True
        if any(map(is_number, first_row)):
            return False
        words = set(filter(_is_word, first_row))
        has_word_that_recurs = any(words.intersection(row) for row in self.rows[1:])
        return False if has_word_that_recurs else None

    def _values_below(self, column: int) -> set[str]:
        """Return what a column holds below the first row, without gaps."""
        cells = {row[column] for row in self.rows[1:] if column < len(row)}
        return {cell for cell in cells if cell.lower() not in NUMBER_GAPS}


def _is_word(cell: str) -> bool:
    return not is_number(cell) and read_amount(cell) is None and cell.lower() not in NUMBER_GAPS


def open_text(path: Path) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def read_layout(file: Path, path: Path) -> Layout:
    """Work out the layout of a text file from its first lines. It is the user's `path`, or a copy of that."""
    with open_text(file) as text:
        lines = list(islice(text, HEAD_LINES))
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise UserError(f"{path} is empty.")
    separator = _separator(filled)
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    last_lines = []  # of each row, counted from 1; a quoted cell may span lines
    for cells in reader:
        rows.append([cell.strip() for cell in cells])
        last_lines.append(reader.line_num)
    if len(lines) == HEAD_LINES:
        rows.pop()  # it may be cut inside quotes

    width_counts = Counter(len(row) for row in rows if any(row) and not _is_comment(row, separator))
    # A tie goes to the wider row, since titles are narrow.
    width = max(width_counts, key=lambda width: (width_counts[width], width), default=0)
    limits.check(str(path), width, limits.COLUMNS, "columns")
    skip = 0
    titles: list[str] = []
    for number, row in enumerate(rows):
        if any(row):
            if not _is_title(row, width, separator):
                return Layout(separator, skip, titles, list(filter(any, rows[number:])))
            titles.append(lines[skip].strip())
        skip = last_lines[number]
    raise UserError(f"{path} has no table in its first {HEAD_LINES} lines.")


def _is_title(row: list[str], width: int, separator: str) -> bool:
    has_only_first_cell = width > 1 and not any(row[1:])
    is_narrow = len(row) < width or has_only_first_cell
    return _is_comment(row, separator) or (is_narrow and not is_number(row[0]))


def _is_comment(row: list[str], separator: str) -> bool:
    # "#python" is an id, and "#" alone heads a column of row numbers.
    pattern = r"[#%]+$" if separator == " " else r"[#%]+ "
    return re.match(pattern, row[0]) is not None


def _separator(lines: list[str]) -> str:
    uncommented = [line for line in lines if not line.startswith(("# ", "% "))]
    lines = (uncommented or lines)[:SNIFFED_LINES]
    if fold(lines[0]) in HEADINGS:
        return ","  # one column, whose cells may hold spaces
    without_quoted_text = re.sub(r'"[^"]*"?', "q", "".join(lines))
    lines = [_without_decimal_commas(line) for line in without_quoted_text.splitlines()]
    # The sniffer likes whatever gives the most columns, such as the commas in "Smith, Ann" between tabs.
    # So it is shown only the marks that are on the most lines.
    line_counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    most_lines = max(line_counts.values())
    if most_lines < len(lines) / 2:
        return " "  # which the sniffer never tries
    sample = "\n".join(lines) + "\n"
    for mark, count in line_counts.items():
        if count < most_lines:
            sample = sample.replace(mark, "_")
    return _sniff(sample)


@lru_cache(maxsize=8)  # the top of the edge file is read twice
def _sniff(sample: str) -> str:
    """Ask DuckDB for the separator. Nothing else is taken from its sniffer, which skips ragged rows in silence."""
    with tempfile.TemporaryDirectory() as folder, connect() as db:
        path = Path(folder, "head.csv")
        path.write_text(sample, encoding="utf-8")
        query = """SELECT Delimiter FROM sniff_csv(
            ?, all_varchar = true, null_padding = true, ignore_errors = true, comment = '', quote = '"')"""
        return db.execute(query, [str(path)]).fetchall()[0][0]


def _without_decimal_commas(line: str) -> str:
    """Write `1,5;2,5` with points, or the sniffer would split it at the commas, which gives more columns."""
    masked = re.sub(r"(?<=\d),(?=\d)", ".", line)
    has_other_separator = ";" in line or "\t" in line
    return masked if has_other_separator and "," not in masked else line
