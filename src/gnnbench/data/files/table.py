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
from gnnbench.data.files.words import GAPS, NUMBER_GAPS, first_few, fold
from gnnbench.data.settings import ColumnName
from gnnbench.errors import UserError, did_you_mean

WORDS_AS_NUMBERS = {"true": "1", "yes": "1", "false": "0", "no": "0", **dict.fromkeys(NUMBER_GAPS, "nan")}
NUMBER_IN_ANY_STYLE = re.compile(r"[-+]?(\d{1,3}([.,\s']\d{3})+|\d+)([.,]\d+)?")  # such as 1,234.5 or 1 234,5
ROWS_SEARCHED_FOR_CODES = 10_000


def recode(codes: np.ndarray, new_codes: Sequence[int]) -> np.ndarray:
    """Replace each code c by `new_codes[c]`. A gap stays -1."""
    return np.array([*new_codes, -1])[codes]


class Stray(NamedTuple):
    """Text that is neither a number nor a gap."""

    text: str
    num_cells: int
    first_row: int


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
        self.file = file
        self.db = db
        self.names = list(names)
        self.name = Path(file).name  # for the log; errors give the whole path
        self.has_header = has_header
        self.decimal_comma = decimal_comma
        self.num_rows = self.count("SELECT count(*) FROM t")
        self.used: set[int] = set()  # columns that have a role, and so are not features
        self._positions = {fold(name): column for column, name in enumerate(names) if name}
        self._numbers: dict[int, tuple[np.ndarray, list[Stray]]] = {}
        name_counts = Counter(fold(name) for name in names if name)
        if name_counts.total() > len(name_counts):
            [(name, _)] = name_counts.most_common(1)
            raise UserError(f"{file} has two columns named '{name}'. Rename one.")

    @classmethod
    def of(cls, file: str, columns: Mapping[str, np.ndarray | list[str]]) -> "Table":
        """Make a table from NumPy arrays or lists of text."""
        db = connect()
        arrays = {}
        for column, cells in enumerate(columns.values()):
            arrays[f"c{column}"] = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)
        db.register("given", arrays)
        db.execute("CREATE TABLE t AS SELECT COLUMNS(*)::VARCHAR FROM given").fetchall()
        return cls(file, db, list(columns))

    @property
    def unused_columns(self) -> list[int]:
        return [column for column in range(len(self.names)) if column not in self.used]

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run a query and return its rows, whose types only the SQL knows."""
        return self.db.execute(query, parameters).fetchall()

    def count(self, query: str, *parameters: object) -> int:
        """Run a query whose result is one number."""
        return self.rows(query, *parameters)[0][0]

    def array(self, expression: str) -> np.ndarray:
        """Return the value of an SQL expression in each row."""
        return np.asarray(self.db.execute(f"SELECT {expression} AS v FROM t").fetchnumpy()["v"])

    def cell(self, column: int, row: int) -> str:
        return self.rows(f"SELECT coalesce(trim(c{column}), '') FROM t WHERE rowid = ?", int(row))[0][0]

    def at(self, column: int, row: int) -> str:
        """Describe the place of a cell, for a message."""
        return f"{self.file}, column '{self.names[column]}', data row {row + 1}"

    def get(self, *names: str) -> int | None:
        """Return the position of the first of `names` that is a column, or None."""
        for name in map(fold, names):
            if name in self._positions:
                return self._positions[name]
        return None

    def match(self, patterns: Iterable[str]) -> list[int]:
        """Return the columns that `patterns` name. -1 is the last column, and * stands for any text."""
        found: list[int] = []
        for pattern in patterns:
            column = self.get(pattern)
            if column is not None:
                found.append(column)
            elif re.fullmatch(r"-[1-9]\d*", pattern) and -int(pattern) <= len(self.names):
                found.append(len(self.names) + int(pattern))
            elif "*" in pattern:
                found += [self._positions[name] for name in fnmatch.filter(self._positions, fold(pattern))]
        return list(dict.fromkeys(found))

    def find(self, name: ColumnName | None, key: str) -> list[int]:
        """Like `match`, for a name that the option `key` gave and that must be there."""
        found = self.match([str(name)])
        if found:
            return found
        hint = f"Its columns are {first_few(self.names, 12)}.{did_you_mean(str(name), self.names)}"
        if not self.has_header:
            hint = f"It has no header, so its columns are 0 to {len(self.names) - 1}, and -1 is the last."
        raise UserError(f"{self.file} has no column '{name}' (dataset.{key}). {hint}")

    def text(self, column: int) -> np.ndarray:
        """Return object [R]: the cells as typed, less the spaces around them."""
        return self.array(f"coalesce(trim(c{column}), '')")

    def categories(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Return a code for each row, with -1 for gaps, and the sorted distinct values that the codes stand for."""
        cells = self.text(column).tolist()
        clean = {cell: unicodedata.normalize("NFC", cell) for cell in set(cells)}
        values = sorted(value for value in set(clean.values()) if value.lower() not in GAPS)
        position = {value: number for number, value in enumerate(values)}
        code = {cell: position.get(value, -1) for cell, value in clean.items()}
        return np.fromiter(map(code.__getitem__, cells), np.int64, len(cells)), values

    def try_numbers(self, column: int) -> tuple[np.ndarray, list[Stray]]:
        """Return float32 [R], with true and yes as 1 and NaN for all that is no number, and the stray texts."""
        if column not in self._numbers:
            self._numbers[column] = self._read_numbers(column)
        return self._numbers[column]

    def _read_numbers(self, column: int) -> tuple[np.ndarray, list[Stray]]:
        # DuckDB reads the code 2020_1 as a number. Such a column shows at its top, and guarding every cell is slow.
        query = f"SELECT count(*) FROM t WHERE rowid < {ROWS_SEARCHED_FOR_CODES} AND contains(c{column}, '_')"
        has_codes = self.count(query) > 0
        values = self.array(self._number_sql(f"c{column}", has_codes))
        is_stray = np.isinf(values)
        if not is_stray.any():
            return values, []
        query = f"""SELECT trim(c{column}), count(*), min(rowid) FROM t GROUP BY c{column}
            HAVING isinf({self._number_sql(f"min(c{column})", has_codes)}) ORDER BY 3"""
        strays = [Stray(*row) for row in self.rows(query)]
        return np.where(is_stray, np.float32("nan"), values), strays

    def _number_sql(self, cell: str, has_codes: bool) -> str:
        """Return SQL for a cell as a float: NaN for a gap, and infinity for any other text."""
        words = ", ".join(f"'{word}'" for word in WORDS_AS_NUMBERS)
        meanings = ", ".join(f"'{meaning}'" for meaning in WORDS_AS_NUMBERS.values())
        from_word = f"[{meanings}][list_position([{words}], lower(trim(coalesce({cell}, ''))))]::FLOAT"
        digits = f"replace({cell}, ',', '.')" if self.decimal_comma else cell
        number = f"coalesce(try_cast({digits} AS FLOAT), {from_word}, 'inf'::FLOAT)"
        if self.decimal_comma:  # beside which a point may mark thousands
            number = f"CASE WHEN contains({cell}, '.') THEN 'inf'::FLOAT ELSE {number} END"
        if has_codes:
            number = f"CASE WHEN contains({cell}, '_') THEN 'inf'::FLOAT ELSE {number} END"
        return number

    def numbers(self, column: int, advice: str = "") -> np.ndarray:
        """Return float32 [R], with NaN for gaps. Any other text is refused, with `advice` in the message."""
        values, strays = self.try_numbers(column)
        if strays:
            example = "1234,5" if self.decimal_comma else "1234.5"
            raise UserError(
                f"{self.at(column, strays[0].first_row)}: '{strays[0].text}' is not a finite number like {example}. "
                f"Correct the cell or leave it empty.{advice}"
            )
        return values

    def number_matrix(self, columns: Sequence[int], advice: str = "") -> np.ndarray:
        """Return float32 [R, C]: `numbers` for many columns."""
        return np.stack([self.numbers(column, advice) for column in columns], axis=1)

    def holds_numbers(self, column: int) -> bool:
        """Return whether most filled cells are numbers, counting those spelt in a way that `numbers` refuses."""
        values, strays = self.try_numbers(column)
        num_words = sum(stray.num_cells for stray in strays if not NUMBER_IN_ANY_STYLE.fullmatch(stray.text))
        if num_words == 0:
            return True
        num_filled = int(np.isfinite(values).sum()) + sum(stray.num_cells for stray in strays)
        return num_words < num_filled / 2
