"""CSV, TSV, space-separated and Parquet files, loaded as tables."""

import csv
import glob
import logging
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from gnnbench.data.files import limits
from gnnbench.data.files.layout import HEAD_LINES, Layout, connect, open_text, read_layout
from gnnbench.data.files.request import Request
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import first_few
from gnnbench.data.settings import FileKey
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
GRAPH_SUFFIXES = (".graphml", ".gml", ".npz")
QUOTED_CHARACTERS = 40  # of a line from the file, in a message


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into a `UserError` that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel).") from None
    except (OSError, EOFError, zlib.error, csv.Error, duckdb.Error) as error:
        # DuckDB goes on to suggest options of its own, which a user cannot set here.
        cause = re.split(r"Possible [fFsS]|\n\n", str(error))[0].removeprefix("Invalid Input Error: ")
        lines = [line[:160] for line in cause.strip().splitlines()[:3]]
        raise UserError(f"{path} cannot be read. {'; '.join(lines)}") from None


def open_table(
    key: FileKey, request: Request, has_header: Callable[[Layout], bool] | None = None, keep_empty_rows: bool = False
) -> Table:
    """Read the table that `dataset.<key>` names. By default a first row that may be a header is one."""
    settings = request.settings

    def may_be_header(layout: Layout) -> bool:
        return settings.may_have_header(key) and layout.has_header(settings.named_columns) is not False

    return read_table(settings.paths[key], f"dataset.{key}", has_header or may_be_header, keep_empty_rows)


def read_table(path: Path, key: str, has_header: Callable[[Layout], bool], keep_empty_rows: bool = False) -> Table:
    """Read a file that the setting `key` names. Columns with no header are named 0, 1, ..."""
    _check_file(path, key)
    with reading(path):
        table = _parquet(path) if _is_parquet(path) else _text(path, has_header, keep_empty_rows)
    if not table.num_rows:
        raise UserError(f"{path} has no rows of data.")
    return table


def first_cells(path: Path, key: str) -> list[str]:
    """Return the cells in the first rows of a table."""
    _check_file(path, key)
    with reading(path):
        if not _is_parquet(path):
            return [cell for row in read_layout(path).rows for cell in row]
        query = f"SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?, hive_partitioning = false) LIMIT {HEAD_LINES}"
        rows = connect().execute(query, [_literal(path)]).fetchall()
        return [cell for row in rows for cell in row if cell]


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES


def _check_file(path: Path, key: str) -> None:
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        raise UserError(f"{path} is a workbook. Save the sheet as CSV and give that as {key}.")
    if suffix in GRAPH_SUFFIXES:
        raise UserError(f"{path} is a graph file. Give it as dataset.graph, not as {key}.")
    is_packed = suffix in (".gz", *PARQUET_SUFFIXES)
    limits.check_file(path, key, limits.PACKED_BYTES if is_packed else limits.TABLE_BYTES)


def _literal(path: Path) -> str:
    """Return the path in a form that DuckDB takes neither for a pattern nor for a URL."""
    return glob.escape(str(path.absolute()))


def _parquet(path: Path) -> Table:
    db = connect()
    parameters = [_literal(path)]
    source = "read_parquet(?, hive_partitioning = false)"
    names = [row[0].strip() for row in db.execute(f"DESCRIBE FROM {source}", parameters).fetchall()]
    [(num_rows,)] = db.execute(f"SELECT count(*) FROM {source}", parameters).fetchall()
    limits.check(str(path), len(names), limits.COLUMNS, "columns")
    limits.check(str(path), num_rows * len(names), limits.CELLS, "cells")
    cells = ", ".join(f"#{i + 1}::VARCHAR AS c{i}" for i in range(len(names)))
    db.execute(f"CREATE TABLE t AS SELECT {cells} FROM {source}", parameters).fetchall()
    return Table(str(path), db, ["" if name.startswith("__index_level_") else name for name in names])


def _text(path: Path, has_header: Callable[[Layout], bool], keep_empty_rows: bool) -> Table:
    layout = read_layout(path)
    is_headed = has_header(layout)
    _check_titles(path, layout, is_headed)
    width = len(layout.rows[0])
    columns = {f"c{column}": "VARCHAR" for column in range(width)}
    query = f"""CREATE TABLE t AS FROM read_csv(
            ?, columns = ?, delim = ?, skip = ?, header = ?, compression = ?,
            quote = '"', escape = '"', auto_detect = false, hive_partitioning = false)
        WHERE {keep_empty_rows} OR coalesce({", ".join(columns)}) IS NOT NULL"""

    def load(file: Path) -> duckdb.DuckDBPyConnection:
        db = connect()
        compression = "gzip" if file.suffix.lower() == ".gz" else "none"
        db.execute(query, [_literal(file), columns, layout.separator, layout.skip, is_headed, compression]).fetchall()
        return db

    try:
        db = None if layout.separator == " " else load(path)
    except duckdb.Error:
        db = None
    if db is None:
        with _tidied(path, layout) as copy:
            db = load(copy)
    names = layout.rows[0] if is_headed else [str(column) for column in range(width)]
    return Table(str(path), db, _without_empty_end(db, names, is_headed), is_headed, layout.decimal_comma)


def _check_titles(path: Path, layout: Layout, is_headed: bool) -> None:
    """Log the lines above the table. With no header below it, one that is no comment may be a short row of data."""
    uncommented = [title for title in layout.titles if not title.startswith(("#", "%"))]
    if uncommented and not is_headed:
        raise UserError(
            f"{path}: the line '{uncommented[0][:QUOTED_CHARACTERS]}' has fewer cells than the rows below it. "
            "Complete it, or if it is a title, delete it or start it with '# '."
        )
    if layout.titles:
        quoted = [repr(title[:QUOTED_CHARACTERS]) for title in layout.titles]
        log.info("%s: skipped above the table: %s", path.name, first_few(quoted, 3))


def _without_empty_end(db: duckdb.DuckDBPyConnection, names: list[str], is_headed: bool) -> list[str]:
    """Drop the empty columns that separators at the ends of rows make, which would count as the last column."""
    while len(names) > 1:
        if is_headed and names[-1]:
            break
        [(num_filled,)] = db.execute(f"SELECT count(c{len(names) - 1}) FROM t").fetchall()
        if num_filled:
            break
        names = names[:-1]
    return names


@contextmanager
def _tidied(path: Path, layout: Layout) -> Iterator[Path]:
    """Make a copy, line for line, without the mixed line ends and runs of spaces that DuckDB stops at.

    DuckDB's lenient mode would take those, but would also cut rows that are too long.
    """
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        with open_text(path) as lines, copy.open("w", encoding="utf-8", newline="\n") as out:
            if layout.separator == " ":
                out.writelines(" ".join(line.split()) + "\n" for line in lines)
            else:
                out.writelines(line if line.strip(" \n") else "\n" for line in lines)
        yield copy
