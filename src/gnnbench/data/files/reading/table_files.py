"""Open a table, whichever kind of file or frame holds it."""

import csv
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import duckdb

from gnnbench.data.file_settings import FileKey, FileSettings
from gnnbench.data.files import limits
from gnnbench.data.files.reading.cells import HEAD_ROWS, Cells, connect
from gnnbench.data.files.reading.conversions import decode, export_sheet
from gnnbench.data.files.reading.frames import frame_table
from gnnbench.data.files.reading.layout import Layout, read_layout
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.text_tables import literal, read_text_table
from gnnbench.data.files.request import WORKBOOK_SUFFIXES, Request
from gnnbench.errors import UserError

PARQUET_SUFFIXES = (".parquet", ".pq")
GRAPH_SUFFIXES = (".graphml", ".gml", ".npz")
MIN_COUNTING_HEADER = 4  # columns; a shorter first row 0, 1, 2 is as likely to be data

Result = TypeVar("Result")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into a `UserError` that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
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

    def is_headed(layout: Layout) -> bool:
        stated = settings.stated_header(key)
        if stated is not None:
            return stated
        if has_header is not None:
            return has_header(layout)
        if layout.starts_with_counting and not request.needs.is_format_1:
            has_id_0_below = any(row[0] == "0" for row in layout.rows[1:]) and key != "features"
            return has_id_0_below or len(layout.rows[0]) >= MIN_COUNTING_HEADER
        return layout.has_header(settings.named_columns) is not False

    if key in request.frames:
        table = frame_table(request.frames[key], key)
    else:
        table = read_table(settings.paths[key], key, is_headed, settings, keep_empty_rows)
    table.number_reader.stated_mark = settings.decimal
    return table


def read_table(
    path: Path,
    key: str,
    has_header: Callable[[Layout], bool],
    settings: FileSettings | None = None,
    keep_empty_rows: bool = False,
) -> Table:
    """Read a file of `key`, such as nodes. Columns with no header are named 0, 1, ..."""
    named = [] if settings is None else settings.named_columns

    def read_text(file: Path) -> Table:
        return read_text_table(file, path, has_header, named, keep_empty_rows)

    _check_file(path, key)
    with reading(path):
        table = _parquet(path) if _is_parquet(path) else _as_utf8(read_text, path, key, settings)
    if not table.num_rows:
        raise UserError(f"{path} has no rows of data.")
    return table


def first_cells(key: FileKey, request: Request) -> list[str]:
    """Return the cells in the first rows of a table."""
    if key in request.frames:
        table = frame_table(request.frames[key].head(HEAD_ROWS), key)
    else:
        path = request.settings.paths[key]
        _check_file(path, key)
        with reading(path):
            if not _is_parquet(path):
                layout = _as_utf8(lambda file: read_layout(file, path), path, key, request.settings)
                return [cell for row in layout.rows for cell in row]
            table = _parquet(path, HEAD_ROWS)
    return [cell for column in range(len(table.names)) for cell in table.cells.head(column)]


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def _as_utf8(read: Callable[[Path], Result], path: Path, key: str, settings: FileSettings | None) -> Result:
    """Call `read` on the file, or on a copy if it is a workbook or in another encoding."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table.csv")
        if _is_workbook(path):
            export_sheet(path, key, settings.sheet_of(key) if settings else None, copy)
            return read(copy)
        try:
            return read(path)
        except UnicodeDecodeError:
            decode(path, settings.encoding if settings else None, copy)
            return read(copy)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES


def _check_file(path: Path, key: str) -> None:
    setting = "--pairs" if key == "pairs" else f"dataset.{key}"
    suffix = path.suffix.lower()
    if suffix in GRAPH_SUFFIXES or suffix == ".mtx":
        raise UserError(f"{path} is a graph file. Give it as dataset.graph, not as {setting}.")
    limit = limits.PACKED_BYTES if suffix in (".gz", *PARQUET_SUFFIXES) else limits.TABLE_BYTES
    limits.check_file(path, setting, limits.DOCUMENT_BYTES if _is_workbook(path) else limit)


def _parquet(path: Path, max_rows: int | None = None) -> Table:
    db = connect()
    parameters = [literal(path)]
    source = "FROM read_parquet(?, hive_partitioning = false)"
    if max_rows is not None:
        source += f" LIMIT {max_rows}"
    described = db.execute(f"DESCRIBE {source}", parameters).fetchall()
    [(num_rows,)] = db.execute(f"SELECT count(*) FROM ({source})", parameters).fetchall()
    limits.check(str(path), len(described), limits.COLUMNS, "columns")
    limits.check(str(path), num_rows * len(described), limits.CELLS, "cells")
    names = ["" if row[0].startswith("__index_level_") else row[0].strip() for row in described]
    return Table(str(path), Cells(db, [row[1] for row in described], source, parameters), names)
