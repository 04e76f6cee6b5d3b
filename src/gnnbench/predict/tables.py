"""Write columns as CSV or Parquet."""

from pathlib import Path

import duckdb
import numpy as np

from gnnbench.atomic import replacing
from gnnbench.errors import UserError
from gnnbench.spreadsheet import guard_formula

SUFFIXES = (".csv", ".parquet")


def check_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot tell the format of '{path}'. End its name in {' or '.join(SUFFIXES)}.")


def write_table(columns: dict[str, np.ndarray], path: Path) -> None:
    is_csv, arrays, selected = path.suffix.lower() == ".csv", {}, []
    for k, (name, column) in enumerate(columns.items()):
        text = column.dtype.kind in "OU"
        cells = column.tolist() if text else []
        arrays[f"c{k}"] = (
            np.array([guard_formula(c) for c in cells] if is_csv else cells, object)
            if text
            else np.ascontiguousarray(column)
        )
        value = f"nullif(c{k}::VARCHAR, '')" if text else f"c{k}"
        selected.append(duckdb.SQLExpression(value).alias(name))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database, replacing(path) as partial:
            table = database.register("predictions", arrays).table("predictions").select(*selected)
            (table.write_csv if is_csv else table.write_parquet)(str(partial.absolute()))
    except (OSError, duckdb.IOException) as error:
        raise UserError(f"Cannot write {path}: {error}") from error
