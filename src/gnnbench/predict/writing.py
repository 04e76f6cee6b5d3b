"""Write columns as CSV or Parquet."""

from pathlib import Path

import duckdb
import numpy as np

from gnnbench.atomic import replacing
from gnnbench.errors import UserError
from gnnbench.predict.same_names import restore_in_csv, restore_in_parquet, stand_ins
from gnnbench.spreadsheet import guard_formula

SUFFIXES = (".csv", ".parquet")
# With several threads, DuckDB holds finished rows in memory until those before them are written.
SETTINGS: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False, "threads": 1}
# Parquet is written a group of rows at a time, and the whole group is in memory.
CELLS_PER_ROW_GROUP = 2**24
MAX_ROWS_PER_GROUP = 122_880  # DuckDB's default
DAYS_OR_LONGER = ("D", "W", "M", "Y")  # units of datetime64


def check_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot tell the format of '{path}'. End its name in {' or '.join(SUFFIXES)}.")


def write_table(columns: dict[str, np.ndarray], path: Path) -> None:
    is_csv = path.suffix.lower() == ".csv"
    renamed = stand_ins(columns)
    arrays = {}
    selected = []
    for k, (name, column) in enumerate(columns.items()):
        arrays[f"c{k}"], value = _for_duckdb(column, f"c{k}", is_csv)
        selected.append(f"{value} AS {_quoted(renamed.get(name, name))}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with duckdb.connect(config=SETTINGS) as database, replacing(path) as partial:
            table = database.register("predictions", arrays).sql(f"SELECT {', '.join(selected)} FROM predictions")
            if is_csv:
                table.write_csv(str(partial.absolute()))
                restore_in_csv(partial, columns, renamed)
            else:
                rows_per_group = max(min(CELLS_PER_ROW_GROUP // len(columns), MAX_ROWS_PER_GROUP), 1)
                table.write_parquet(str(partial.absolute()), row_group_size=rows_per_group)
                restore_in_parquet(partial, renamed)
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise UserError(f"Cannot write {path}: {error}") from error


def _for_duckdb(column: np.ndarray, name: str, is_csv: bool) -> tuple[np.ndarray, str]:
    """An array that DuckDB can read, and the SQL for its values, given that it is called `name`."""
    if column.dtype.kind == "M":
        unit, _ = np.datetime_data(column.dtype)
        return column.astype("datetime64[us]"), f"{name}::DATE" if unit in DAYS_OR_LONGER else name
    if column.dtype.kind not in "OU":
        return np.ascontiguousarray(column), name
    cells = column.tolist()
    if cells and all(isinstance(cell, int | np.integer) for cell in cells):
        integers = np.array(cells)
        if integers.dtype.kind in "iub":  # unless they are too large
            return integers, name
    texts = ["" if cell is None else str(cell) for cell in cells]
    if is_csv:
        texts = [guard_formula(text) for text in texts]
    return np.array(texts, object), f"nullif({name}::VARCHAR, '')"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
