"""A table's cells, kept in DuckDB and fetched a block of columns at a time."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import duckdb
import numpy as np

HEAD_ROWS = 200
CELLS_PER_BLOCK = 2_000_000  # a query costs milliseconds on a wide table, so one fetches many short columns
NUMBER_TYPES = re.compile(r"FLOAT|DOUBLE|U?(TINY|SMALL|BIG)INT|U?INTEGER")


def connect() -> duckdb.DuckDBPyConnection:
    """Open a database in memory that fetches nothing and writes nothing to disk."""
    db = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
    )
    db.execute("SET enable_progress_bar = false").fetchall()
    return db


class Cells:
    """The table `t` in `db`. Its columns are c0, c1, ..., all text, so that nothing a user wrote is ever SQL.

    A column that arrived as numbers is stored as those, in n0, n1, ..., and its text is made when it is asked for.
    """

    def __init__(
        self, db: duckdb.DuckDBPyConnection, types: Sequence[str], query: str, parameters: Sequence[object] = ()
    ) -> None:
        """Store the rows of `query`, whose columns have DuckDB's `types`."""
        self.db = db
        self.width = len(types)
        self.number_types = {column: name for column, name in enumerate(types) if NUMBER_TYPES.fullmatch(name)}
        definitions = [
            f"n{column} {name}, c{column} VARCHAR AS (n{column}::VARCHAR)"
            if column in self.number_types
            else f"c{column} VARCHAR"
            for column, name in enumerate(types)
        ]
        self.rows(f"CREATE TABLE t ({', '.join(definitions)})")
        self.rows(f"INSERT INTO t {query}", *parameters)
        self.num_rows = self.count("SELECT count(*) FROM t")
        self._text_block: dict[int, np.ndarray] = {}

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run a query and return its rows, whose types only the SQL knows."""
        return self.db.execute(query, parameters).fetchall()

    def count(self, query: str, *parameters: object) -> int:
        """Run a query whose result is one number."""
        return self.rows(query, *parameters)[0][0]

    def array(self, expression: str) -> np.ndarray:
        """Return the value of an SQL expression in each row."""
        return np.asarray(self.db.execute(f"SELECT {expression} AS v FROM t").fetchnumpy()["v"])

    def block(self, column: int, expression: Callable[[int], str]) -> dict[int, np.ndarray]:
        """Return an SQL expression's values for a column and for those near it, masked where they are null."""
        size = max(CELLS_PER_BLOCK // max(self.num_rows, 1), 1) if self.num_rows < CELLS_PER_BLOCK // 20 else 1
        start = column - column % size
        columns = range(start, min(start + size, self.width))
        selected = ", ".join(f"{expression(column)} AS v{column}" for column in columns)
        arrays = self.db.execute(f"SELECT {selected} FROM t").fetchnumpy().values()
        return dict(zip(columns, map(np.asanyarray, arrays), strict=True))

    def typed(self, column: int) -> np.ndarray:
        """Return object [R]: the cells exactly as typed."""
        if column not in self._text_block:
            self._text_block = self.block(column, lambda column: f"c{column}")
        return np.ma.filled(self._text_block[column], "")

    def head(self, column: int) -> list[str]:
        """Return the filled cells among a column's first rows, less the spaces around them."""
        return [cell.strip() for cell in np.ma.filled(self._heads[column], "").tolist() if cell]

    @cached_property
    def _heads(self) -> list[np.ndarray]:
        columns = ", ".join(f"c{column}" for column in range(self.width))
        arrays = self.db.execute(f"SELECT {columns} FROM t LIMIT {HEAD_ROWS}").fetchnumpy()
        return list(map(np.asanyarray, arrays.values()))

    def rewrite(self, column: int, expression: str, *parameters: object) -> None:
        """Replace a column's text by an SQL expression."""
        self.rows("ALTER TABLE t ADD COLUMN rewritten VARCHAR")
        self.rows(f"UPDATE t SET rewritten = {expression}", *parameters)
        self.rows(f"ALTER TABLE t DROP COLUMN c{column}")
        self.rows(f"ALTER TABLE t RENAME COLUMN rewritten TO c{column}")
        self.number_types.pop(column, None)
        self._text_block = {}
        self.__dict__.pop("_heads", None)
