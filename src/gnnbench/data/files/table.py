"""A table held as text in DuckDB, and its columns read as numbers or categories."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np

from gnnbench.data.files.layout import connect
from gnnbench.data.files.options import Name
from gnnbench.data.files.words import GAPS, NUMBER_GAPS, fold, some
from gnnbench.errors import UserError, did_you_mean


class Stray(NamedTuple):
    """Text that is neither a number nor a gap."""

    text: str
    cells: int
    row: int


class Table:
    """The table `t` in `db`. Its columns are c0, c1, ..., so that nothing a user wrote is ever SQL."""

    def __init__(
        self,
        file: str,
        db: duckdb.DuckDBPyConnection,
        names: Sequence[str],
        has_header: bool = True,
        decimal_comma: bool = False,
    ) -> None:
        self.file, self.db, self.names = file, db, list(names)
        self.name = Path(file).name  # for the log; errors give the whole path
        self.has_header, self.decimal_comma = has_header, decimal_comma
        self.num_rows: int = self.rows("SELECT count(*) FROM t")[0][0]
        self.used: set[int] = set()  # columns that have a role, and so are not features
        self._positions = {fold(name): i for i, name in enumerate(names) if name}
        self._numbers: dict[int, tuple[np.ndarray, list[Stray]]] = {}
        if len(self._positions) < sum(map(bool, names)):
            [(name, _)] = Counter(fold(name) for name in names if name).most_common(1)
            raise UserError(f"{file} has two columns named '{name}'. Rename one.")

    @classmethod
    def of(cls, file: str, columns: Mapping[str, Any]) -> "Table":
        """A table from NumPy arrays, or from lists of text and None."""
        db = connect()
        arrays = [c if isinstance(c, np.ndarray) else np.array(c, dtype=object) for c in columns.values()]
        db.register("given", {f"c{i}": array for i, array in enumerate(arrays)})
        db.execute("CREATE TABLE t AS SELECT COLUMNS(*)::VARCHAR FROM given").fetchall()
        return cls(file, db, list(columns))

    def rows(self, query: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return self.db.execute(query, parameters).fetchall()

    def array(self, expression: str) -> np.ndarray:
        return np.asarray(self.db.execute(f"SELECT {expression} AS v FROM t").fetchnumpy()["v"])

    def cell(self, column: int, row: int) -> str:
        return self.rows(f"SELECT coalesce(trim(c{column}), '') FROM t WHERE rowid = ?", int(row))[0][0]

    def at(self, column: int, row: int) -> str:
        """The place of a cell, for a message."""
        return f"{self.file}, column '{self.names[column]}', data row {row + 1}"

    def get(self, *names: str) -> int | None:
        """The position of the first of `names` that is a column."""
        return next((self._positions[fold(name)] for name in names if fold(name) in self._positions), None)

    def match(self, patterns: Iterable[str]) -> list[int]:
        """The columns that `patterns` name. -1 is the last column, and * stands for any text."""
        found: list[int] = []
        for pattern in patterns:
            if (column := self.get(pattern)) is not None:
                found.append(column)
            elif re.fullmatch(r"-[1-9]\d*", pattern) and -int(pattern) <= len(self.names):
                found.append(len(self.names) + int(pattern))
            elif "*" in pattern:
                found += [self._positions[n] for n in fnmatch.filter(self._positions, fold(pattern))]
        return list(dict.fromkeys(found))

    def find(self, name: Name, key: str) -> list[int]:
        """Like `match`, for a name that the option `key` gave and that must be there."""
        if found := self.match([str(name)]):
            return found
        has = f"Its columns are {some(self.names, 12)}.{did_you_mean(str(name), self.names)}"
        if not self.has_header:
            has = f"It has no header, so its columns are 0 to {len(self.names) - 1}, and -1 is the last."
        raise UserError(f"{self.file} has no column '{name}' (dataset.{key}). {has}")

    def text(self, column: int) -> np.ndarray:
        """Object [R]: the cells as typed, less the spaces around them."""
        return self.array(f"coalesce(trim(c{column}), '')")

    def categories(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Int64 [R] positions in the sorted distinct values, with -1 for gaps; and those values."""
        cells = self.text(column).tolist()
        clean = {cell: unicodedata.normalize("NFC", cell) for cell in set(cells)}
        values = sorted(value for value in set(clean.values()) if value.lower() not in GAPS)
        position = {value: i for i, value in enumerate(values)}
        code = {cell: position.get(value, -1) for cell, value in clean.items()}
        return np.fromiter(map(code.__getitem__, cells), np.int64, len(cells)), values

    def try_numbers(self, column: int) -> tuple[np.ndarray, list[Stray]]:
        """Float32 [R], with true and yes as 1 and NaN for all that is no number; and what that was."""
        if column not in self._numbers:
            c, number = f"c{column}", self._as_number(column)
            values, strays = self.array(number.format(c)), []
            if (odd := np.isinf(values)).any():
                query = f"""SELECT trim({c}), count(*), min(rowid) FROM t GROUP BY {c}
                    HAVING isinf({number.format(f"min({c})")}) ORDER BY 3"""
                strays = [Stray(*row) for row in self.rows(query)]
                values = np.where(odd, np.float32("nan"), values)
            self._numbers[column] = values, strays
        return self._numbers[column]

    def _as_number(self, column: int) -> str:
        """SQL for the cell `{0}` of a column as a float: NaN for a gap, and infinity for any other text."""
        c = "{0}"
        words = {"true": 1, "yes": 1, "false": 0, "no": 0, **dict.fromkeys(NUMBER_GAPS, "nan")}
        keys, values = (", ".join(f"'{item}'" for item in items) for items in (words, words.values()))
        word = f"[{values}][list_position([{keys}], lower(trim(coalesce({c}, ''))))]::FLOAT"
        digits = f"replace({c}, ',', '.')" if self.decimal_comma else c
        number = f"coalesce(try_cast({digits} AS FLOAT), {word}, 'inf'::FLOAT)"
        if self.decimal_comma:  # beside which a point may mark thousands
            number = f"CASE WHEN contains({c}, '.') THEN 'inf'::FLOAT ELSE {number} END"
        # DuckDB reads the code 2020_1 as a number. Such a column shows at its top, and CASE is slow.
        if self.rows(f"SELECT bool_or(contains(c{column}, '_')) FROM t WHERE rowid < 10000")[0][0]:
            number = f"CASE WHEN contains({c}, '_') THEN 'inf'::FLOAT ELSE {number} END"
        return number

    def numbers(self, column: int, advice: str = "") -> np.ndarray:
        """Float32 [R], with NaN for gaps. Any other text is refused, with `advice` in the message."""
        values, strays = self.try_numbers(column)
        if strays:
            form = "1234,5" if self.decimal_comma else "1234.5"
            raise UserError(
                f"{self.at(column, strays[0].row)}: '{strays[0].text}' is not a finite number like {form}. "
                f"Correct the cell or leave it empty.{advice}"
            )
        return values

    def holds_numbers(self, column: int) -> bool:
        """Whether most filled cells are numbers, counting those spelt in a way that `numbers` refuses."""
        values, strays = self.try_numbers(column)
        spelt = re.compile(r"[-+]?(\d{1,3}([.,\s']\d{3})+|\d+)([.,]\d+)?")
        words = sum(stray.cells for stray in strays if not spelt.fullmatch(stray.text))
        return not words or 2 * words < np.isfinite(values).sum() + sum(stray.cells for stray in strays)
