"""Write columns as CSV or Parquet."""

from pathlib import Path

import duckdb
import numpy as np

from gnnbench.atomic import replacing
from gnnbench.errors import UserError
from gnnbench.spreadsheet import guard_formula

SUFFIXES = (".csv", ".parquet")
# With several threads, DuckDB holds finished rows in memory until those before them are written.
SETTINGS: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False, "threads": 1}
# Parquet is written a group of rows at a time, and the whole group is in memory.
CELLS_PER_ROW_GROUP = 2**24
MAX_ROWS_PER_GROUP = 122_880  # DuckDB's default


def check_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot tell the format of '{path}'. End its name in {' or '.join(SUFFIXES)}.")


def write_table(columns: dict[str, np.ndarray], path: Path) -> None:
    is_csv = path.suffix.lower() == ".csv"
    arrays, selected = {}, []
    for k, (name, column) in enumerate(columns.items()):
        if column.dtype.kind in "OU":
            cells = column.tolist()
            arrays[f"c{k}"] = np.array([guard_formula(cell) for cell in cells] if is_csv else cells, object)
            value = f"nullif(c{k}::VARCHAR, '')"
        else:
            arrays[f"c{k}"] = np.ascontiguousarray(column)
            value = f"c{k}"
        selected.append(f"{value} AS {_quoted(name)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with duckdb.connect(config=SETTINGS) as database, replacing(path) as partial:
            table = database.register("predictions", arrays).sql(f"SELECT {', '.join(selected)} FROM predictions")
            if is_csv:
                table.write_csv(str(partial.absolute()))
            else:
                rows_per_group = max(min(CELLS_PER_ROW_GROUP // len(columns), MAX_ROWS_PER_GROUP), 1)
                table.write_parquet(str(partial.absolute()), row_group_size=rows_per_group)
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise UserError(f"Cannot write {path}: {error}") from error


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
