"""How much the reader takes. Each limit is checked before the memory that it guards is spent."""

from pathlib import Path

from gnnbench.errors import UserError

TABLE_BYTES = 4 * 10**9
PACKED_BYTES = 10**9  # gzip and Parquet
DOCUMENT_BYTES = 250 * 10**6  # GraphML, GML, JSON and workbooks, which become Python objects
WORKBOOK_CELLS = 50_000_000
COLUMNS = 20_000
CATEGORIES = 10_000
CELLS = 10**9
NODES = 50_000_000


def check(what: str, count: int, limit: int, unit: str) -> None:
    """Refuse `what` if it has more than `limit` of `unit`."""
    if count > limit:
        raise UserError(f"{what} has {count:,} {unit}, and the limit is {limit:,}. Use a part of the data.")


def check_file(path: Path, key: str, limit: int) -> None:
    """Refuse a file that is absent or has more than `limit` bytes. `key` is the setting that named it."""
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check {key}.")
    check(str(path), path.stat().st_size, limit, "bytes")
