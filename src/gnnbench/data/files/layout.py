"""The top of a text table: its separator, any title lines, and whether a header follows them."""

import csv
import gzip
import re
import tempfile
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO

import duckdb

from gnnbench.data.files import limits
from gnnbench.data.files.words import HEADINGS, NUMBER_GAPS, fold, is_number
from gnnbench.errors import UserError

HEAD_LINES = 200
SNIFFED_LINES = 20


@dataclass(frozen=True)
class Layout:
    separator: str
    skip: int  # lines above the first row
    titles: list[str]  # those of them that hold anything
    rows: list[list[str]]  # the first rows, with any header

    @property
    def decimal_comma(self) -> bool:
        """Whether numbers are written 1,5. A lone 1,500 counts only between semicolons."""
        cells = [cell for row in self.rows for cell in row if "," in cell and is_number(cell)]
        if self.separator == ";":
            return bool(cells)
        return self.separator != "," and any(not re.fullmatch(r"-?[1-9]\d{,2},\d{3}", c) for c in cells)

    def has_header(self, named: Collection[str]) -> bool | None:
        """None where the first row is all text and could be either."""
        first, *body = self.rows
        words = [cell for cell in first if not is_number(cell) and cell.lower() not in NUMBER_GAPS]
        below = [
            {row[i] for row in body if i < len(row) and row[i].lower() not in NUMBER_GAPS} for i in range(len(first))
        ]
        if not first[0] and below[0]:
            return True  # as pandas writes a table with its index
        headings = HEADINGS | {fold(name) for name in named}
        for cell, values in zip(first, below, strict=True):
            if is_number(cell) or cell.lower() in NUMBER_GAPS or cell in values:
                continue
            if fold(cell) in headings or 2 * sum(map(is_number, values)) > len(values):
                return True
        repeats = not set(words).isdisjoint(set().union(*below))
        return False if repeats or any(map(is_number, first)) else None


def connect() -> duckdb.DuckDBPyConnection:
    """A database in memory that fetches nothing and writes nothing to disk."""
    off = ("autoinstall_known_extensions", "autoload_known_extensions")
    db = duckdb.connect(config={**dict.fromkeys(off, False), "temp_directory": ""})
    db.execute("SET enable_progress_bar = false").fetchall()
    return db


def open_text(path: Path) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def read_layout(path: Path) -> Layout:
    with open_text(path) as file:
        lines = list(islice(file, HEAD_LINES))
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise UserError(f"{path} is empty.")
    separator = _separator(filled)
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    rows = rows[:-1] if len(lines) == HEAD_LINES else rows  # the last may be cut inside quotes
    widths = Counter(len(row) for row, _ in rows if any(row) and not _is_comment(row, separator))
    # A tie goes to the wider row, since titles are narrow.
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    limits.check(str(path), width, limits.COLUMNS, "columns")
    skip = 0
    titles: list[str] = []
    for i, (row, end) in enumerate(rows):
        if any(row):
            narrow = len(row) < width or (width > 1 and not any(row[1:]))
            if not _is_comment(row, separator) and (not narrow or is_number(row[0])):
                return Layout(separator, skip, titles, [row for row, _ in rows[i:] if any(row)])
            titles.append(lines[skip].strip())
        skip = end
    raise UserError(f"{path} has no table in its first {HEAD_LINES} lines.")


def _is_comment(row: list[str], separator: str) -> bool:
    # "#python" is an id, and "#" alone heads a column of row numbers.
    return re.match(r"[#%]+$" if separator == " " else r"[#%]+ ", row[0]) is not None


def _separator(lines: list[str]) -> str:
    lines = ([line for line in lines if not line.startswith(("# ", "% "))] or lines)[:SNIFFED_LINES]
    if fold(lines[0]) in HEADINGS:
        return ","  # one column, whose cells may hold spaces
    unquoted = re.sub(r'"[^"]*"?', "q", "".join(lines))
    lines = [_without_decimal_commas(line) for line in unquoted.splitlines()]
    # The sniffer likes whatever gives the most columns, such as the commas in "Smith, Ann" between tabs.
    # So it is shown only the marks that are on the most lines.
    reach = {mark: sum(mark in line for line in lines) for mark in ",;|\t"}
    most = max(reach.values())
    if 2 * most < len(lines):
        return " "  # which the sniffer never tries
    rare = {ord(mark): "_" for mark in reach if reach[mark] < most}
    return _sniff("\n".join(lines).translate(rare) + "\n")


@lru_cache(maxsize=8)  # the top of the edge file is read twice
def _sniff(sample: str) -> str:
    """DuckDB's separator. Only that is taken from its sniffer, which skips ragged rows without a word."""
    with tempfile.TemporaryDirectory() as folder, connect() as db:
        path = Path(folder, "head.csv")
        path.write_text(sample, encoding="utf-8")
        query = """SELECT Delimiter FROM sniff_csv(
            ?, all_varchar = true, null_padding = true, ignore_errors = true, comment = '', quote = '"')"""
        return db.execute(query, [str(path)]).fetchall()[0][0]


def _without_decimal_commas(line: str) -> str:
    """The sniffer would split `1,5;2,5` at the commas, because that gives more columns."""
    masked = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return masked if (";" in line or "\t" in line) and "," not in masked else line
