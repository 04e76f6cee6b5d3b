"""A table with named columns, read as text, categories or numbers."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from gnnbench.data.files.reading.cells import Cells, connect
from gnnbench.data.files.reading.numbers import NumberReader, Stray
from gnnbench.data.files.words import GAPS, first_few, fold
from gnnbench.data.table_settings import ColumnName
from gnnbench.errors import UserError, did_you_mean


def recode(codes: np.ndarray, new_codes: Sequence[int]) -> np.ndarray:
    """Replace each code c by `new_codes[c]`. A gap stays -1."""
    return np.array([*new_codes, -1])[codes]


class Table:
    def __init__(
        self, file: str, cells: Cells, names: Sequence[str], has_header: bool = True, separator: str = ","
    ) -> None:
        self.file = file
        self.name = Path(file).name  # for the log; errors give the whole path
        self.names = list(names)
        self.has_header = has_header
        self.used: set[int] = set()  # columns that have a role, and so are not features
        self.cells = cells
        self.num_rows = cells.num_rows
        self.number_reader = NumberReader(cells, separator)
        self.db = cells.db
        self.rows = cells.rows
        self.count = cells.count
        self.array = cells.array
        self._positions = {fold(name): column for column, name in enumerate(names) if name}
        name_counts = Counter(fold(name) for name in names if name)
        if name_counts.total() > len(name_counts):
            [(name, _)] = name_counts.most_common(1)
            raise UserError(f"{file} has two columns named '{name}'. Rename one.")

    @classmethod
    def of(cls, file: str, columns: Mapping[str, np.ndarray | list[str]]) -> "Table":
        """Make a table from NumPy arrays or lists of text."""
        arrays = {}
        for column, cells in enumerate(columns.values()):
            arrays[f"c{column}"] = cells if isinstance(cells, np.ndarray) else np.array(cells, dtype=object)
        return cls.of_object(file, arrays, list(columns))

    @classmethod
    def of_object(cls, file: str, source: object, names: Sequence[str], has_header: bool = True) -> "Table":
        """Make a table from any Python object that DuckDB can scan."""
        db = connect()
        db.register("given", source)
        types = [row[1] for row in db.execute("DESCRIBE given").fetchall()]
        cells = Cells(db, types, "FROM given")
        db.unregister("given")
        return cls(file, cells, names, has_header)

    @property
    def unused_columns(self) -> list[int]:
        return [column for column in range(len(self.names)) if column not in self.used]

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
        typed = self.cells.typed(column)
        cells = typed.tolist()
        stripped = list(map(str.strip, cells))
        return typed if stripped == cells else np.array(stripped, object)

    def categories(self, column: int, gaps: Collection[str] = GAPS) -> tuple[np.ndarray, list[str]]:
        """Return a code for each row, with -1 for gaps, and the sorted distinct values that the codes stand for."""
        codes, cells = self.cells.distinct(column)
        clean = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
        values = sorted(value for value in set(clean) if value.lower() not in gaps)
        position = {value: number for number, value in enumerate(values)}
        return recode(codes, [position.get(value, -1) for value in clean]), values

    def try_numbers(self, column: int) -> tuple[np.ndarray, list[Stray]]:
        """Return float32 [R], with true and yes as 1 and NaN for all that is no number, and the stray texts."""
        numbers = self.number_reader.read(column)
        return numbers.values, numbers.strays

    def numbers(self, column: int, advice: str = "") -> np.ndarray:
        """Return float32 [R], with NaN for gaps. Any other text is refused, with `advice` in the message."""
        numbers = self.number_reader.read(column)
        if numbers.strays:
            stray = numbers.strays[0]
            example = "1234,5" if numbers.mark == "comma" else "1234.5"
            raise UserError(
                f"{self.at(column, stray.first_row)}: '{stray.text}' is not a finite number like "
                f"{example}{numbers.unit}. Correct the cell or leave it empty.{advice}"
            )
        if numbers.ambiguous_row is not None:
            row = numbers.ambiguous_row
            raise UserError(
                f"{self.at(column, row)}: in '{self.cell(column, row)}', does the mark start the decimals or group "
                "thousands? Give dataset.decimal=point for numbers like 1,234.5, or dataset.decimal=comma for 1.234,5."
            )
        return numbers.values

    def number_matrix(self, columns: Sequence[int], advice: str = "") -> np.ndarray:
        """Return float32 [R, C]: `numbers` for many columns."""
        return np.stack([self.numbers(column, advice) for column in columns], axis=1)

    def holds_numbers(self, column: int) -> bool:
        """Return whether most filled cells are numbers, counting those that `numbers` would refuse for their style."""
        return self.number_reader.holds_numbers(column)
