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
from gnnbench.data.files.layout import Layout, connect, open_text, read_layout
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import some
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

PARQUET = (".parquet", ".pq")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Reports a file that cannot be read by its name."""
    try:
        yield
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel).") from None
    except (OSError, EOFError, zlib.error, csv.Error, duckdb.Error) as error:
        # DuckDB goes on to suggest options of its own, which a user cannot set here.
        cause = re.split(r"Possible [fFsS]|\n\n", str(error))[0].removeprefix("Invalid Input Error: ")
        lines = [line[:160] for line in cause.strip().splitlines()[:3]]
        raise UserError(f"{path} cannot be read. {'; '.join(lines)}") from None


def open_table(key: str, options: Options) -> Table:
    """The table of nodes, features or graphs that `dataset.<key>` names."""

    def has_header(layout: Layout) -> bool:
        return key not in options.no_header and layout.has_header(options.named) is not False

    return read_table(options.paths[key], f"dataset.{key}", has_header)


def read_table(path: Path, key: str, has_header: Callable[[Layout], bool], empty_rows: bool = False) -> Table:
    """Columns with no header are named 0, 1, ... `empty_rows` keeps rows of bare separators."""
    _check_file(path, key)
    with reading(path):
        table = _parquet(path) if path.suffix.lower() in PARQUET else _text(path, has_header, empty_rows)
    if not table.num_rows:
        raise UserError(f"{path} has no rows of data.")
    return table


def first_cells(path: Path, key: str) -> list[str]:
    """Whatever the first rows of a table hold."""
    _check_file(path, key)
    with reading(path):
        if path.suffix.lower() not in PARQUET:
            return [cell for row in read_layout(path).rows for cell in row]
        query = "SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?, hive_partitioning = false) LIMIT 200"
        return [cell for row in connect().execute(query, [_literal(path)]).fetchall() for cell in row if cell]


def _check_file(path: Path, key: str) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError(f"{path} is a workbook. Save the sheet as CSV and give that as {key}.")
    if path.suffix.lower() in (".graphml", ".gml", ".npz"):
        raise UserError(f"{path} is a graph file. Give it as dataset.graph, not as {key}.")
    packed = path.suffix.lower() in (".gz", *PARQUET)
    limits.check_file(path, key, limits.PACKED_BYTES if packed else limits.TABLE_BYTES)


def _literal(path: Path) -> str:
    """DuckDB takes a path for a pattern, or for a URL."""
    return glob.escape(str(path.absolute()))


def _parquet(path: Path) -> Table:
    db, file = connect(), [_literal(path)]
    source = "read_parquet(?, hive_partitioning = false)"
    names = [row[0].strip() for row in db.execute(f"DESCRIBE FROM {source}", file).fetchall()]
    [(rows,)] = db.execute(f"SELECT count(*) FROM {source}", file).fetchall()
    limits.check(str(path), len(names), limits.COLUMNS, "columns")
    limits.check(str(path), rows * len(names), limits.CELLS, "cells")
    cells = ", ".join(f"#{i + 1}::VARCHAR AS c{i}" for i in range(len(names)))
    db.execute(f"CREATE TABLE t AS SELECT {cells} FROM {source}", file).fetchall()
    return Table(str(path), db, ["" if name.startswith("__index_level_") else name for name in names])


def _text(path: Path, has_header: Callable[[Layout], bool], empty_rows: bool) -> Table:
    layout = read_layout(path)
    header, width = has_header(layout), len(layout.rows[0])
    if not header and (odd := [title for title in layout.titles if not title.startswith(("#", "%"))]):
        raise UserError(
            f"{path}: the line '{odd[0][:40]}' has fewer cells than the rows below it. "
            "Complete it, or if it is a title, delete it or start it with '# '."
        )
    if layout.titles:
        log.info("%s: skipped above the table: %s", path.name, some([repr(t[:40]) for t in layout.titles], 3))
    columns = {f"c{i}": "VARCHAR" for i in range(width)}
    query = f"""CREATE TABLE t AS FROM read_csv(
            ?, columns = ?, delim = ?, skip = ?, header = ?, compression = ?,
            quote = '"', escape = '"', auto_detect = false, hive_partitioning = false)
        WHERE {empty_rows} OR coalesce({", ".join(columns)}) IS NOT NULL"""

    def load(file: Path) -> duckdb.DuckDBPyConnection:
        db, packing = connect(), "gzip" if file.suffix.lower() == ".gz" else "none"
        db.execute(query, [_literal(file), columns, layout.separator, layout.skip, header, packing]).fetchall()
        return db

    try:
        db = None if layout.separator == " " else load(path)
    except duckdb.Error:
        db = None
    if db is None:
        with _tidied(path, layout) as copy:
            db = load(copy)
    names = layout.rows[0] if header else [str(i) for i in range(width)]
    # Separators at the ends of rows make empty columns, which would count as the last one.
    while len(names) > 1 and not (header and names[-1]):
        if db.execute(f"SELECT count(c{len(names) - 1}) FROM t").fetchall()[0][0]:
            break
        names = names[:-1]
    return Table(str(path), db, names, header, layout.decimal_comma)


@contextmanager
def _tidied(path: Path, layout: Layout) -> Iterator[Path]:
    """A copy, line for line, without the mixed line ends and runs of spaces that DuckDB stops at.

    Its lenient mode would take those, but would also cut rows that are too long.
    """
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        with open_text(path) as lines, copy.open("w", encoding="utf-8", newline="\n") as out:
            if layout.separator == " ":
                out.writelines(" ".join(line.split()) + "\n" for line in lines)
            else:
                out.writelines(line if line.strip(" \n") else "\n" for line in lines)
        yield copy
