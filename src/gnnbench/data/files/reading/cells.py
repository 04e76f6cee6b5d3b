"""A table's cells, kept in DuckDB and fetched a block of columns at a time."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import duckdb
import numpy as np

HEAD_ROWS = 200
CELLS_PER_BLOCK = 2_000_000  # a query costs milliseconds on a wide table, so one fetches many short columns
TALL_ROWS = 100_000
NUMBER_TYPES = re.compile(r"FLOAT|DOUBLE|U?(TINY|SMALL|BIG)INT|U?INTEGER")


def connect() -> duckdb.DuckDBPyConnection:
    """Open a database in memory that fetches nothing and writes nothing to disk."""
    db = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
    )
    db.execute("SET enable_progress_bar = false").fetchall()
    return db


class Cells:
    """The view `t` in `db`. Its columns are c0, c1, ..., all text, so that nothing a user wrote is ever SQL.

    A column that arrived as numbers is stored as those, in n0, n1, ..., and its text is made when it is asked for.
    """

    def __init__(
        self, db: duckdb.DuckDBPyConnection, types: Sequence[str], query: str, parameters: Sequence[object] = ()
    ) -> None:
        """Store the rows of `query`, whose columns have DuckDB's `types`."""
        self.db = db
        self.width = len(types)
        self.number_types = {column: name for column, name in enumerate(types) if NUMBER_TYPES.fullmatch(name)}
        stored = [
            f"#{column + 1} AS n{column}" if column in self.number_types else f"#{column + 1}::VARCHAR AS s{column}"
            for column in range(self.width)
        ]
        self.rows(f"CREATE TABLE stored AS SELECT {', '.join(stored)} FROM ({query})", *parameters)
        self._create_view()
        self.num_rows = self.count("SELECT count(*) FROM stored")
        self._text_block: dict[int, np.ndarray] = {}

    def _create_view(self) -> None:
        columns = [
            f"n{column}, n{column}::VARCHAR AS c{column}" if column in self.number_types else f"s{column} AS c{column}"
            for column in range(self.width)
        ]
        self.rows(f"CREATE OR REPLACE VIEW t AS SELECT rowid AS rowid, {', '.join(columns)} FROM stored")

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
        size = 1 if self.num_rows >= TALL_ROWS else CELLS_PER_BLOCK // max(self.num_rows, 1)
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

    def distinct(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Return a code for each row, and the cells, exactly as typed, that the codes stand for."""
        if self.num_rows < TALL_ROWS:
            cells = self.typed(column).tolist()
            code = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
            return np.fromiter(map(code.__getitem__, cells), np.int64, len(cells)), list(code)
        cell = f"coalesce(c{column}, '')"
        self.rows(f"CREATE OR REPLACE TYPE kinds AS ENUM (SELECT DISTINCT {cell} FROM t)")
        return self.array(f"enum_code({cell}::kinds)"), self.rows("SELECT enum_range(NULL::kinds)")[0][0]

    def spread(self, column: int, count: int) -> list[str]:
        """Return at most `count` cells, from all over the column."""
        stride = self.num_rows // count + 1
        if self.num_rows < TALL_ROWS:
            return self.typed(column)[::stride].tolist()
        query = f"SELECT coalesce(c{column}, '') AS v FROM t WHERE rowid % {stride} = 0"
        return self.db.execute(query).fetchnumpy()["v"].tolist()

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
        self.rows(f"ALTER TABLE stored ADD COLUMN IF NOT EXISTS s{column} VARCHAR")
        self.rows(f"UPDATE stored SET s{column} = {expression} FROM t WHERE t.rowid = stored.rowid", *parameters)
        self.number_types.pop(column, None)
        self._create_view()
        self._text_block = {}
        self.__dict__.pop("_heads", None)
