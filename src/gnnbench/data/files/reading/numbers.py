"""A table's columns read as numbers. DuckDB casts the plain ones, and the others are read a distinct cell at a time."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gnnbench.data.files.reading.cells import HEAD_ROWS, Cells
from gnnbench.data.files.reading.number_formats import (
    WORDS_AS_NUMBERS,
    Mark,
    commonest_proven_mark,
    first_proven_mark,
    read_amount,
    usual_amount_sql,
    usual_mark,
    values_of,
)

CELLS_SEARCHED_FOR_UNIT = 20
PLAIN = {"point": re.compile(r"[-+\d.eE ]*"), "comma": re.compile(r"[-+\d,eE ]*")}
MIN_WORDS_AT_TOP = 20  # of a column that is taken for text without reading all of its cells


class Stray(NamedTuple):
    """Text that is neither a number nor a gap."""

    text: str
    num_cells: int
    first_row: int


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # float32 [R], with true and yes as 1, and NaN for all that is no number
    strays: list[Stray] = field(default_factory=list)
    num_words: int = 0  # the stray cells that are no number in any style
    mark: Mark | None = None  # None where the column has neither points nor commas
    unit: str = ""
    ambiguous_row: int | None = None  # one with a cell such as 1.234, if nothing settles the mark


class NumberReader:
    def __init__(self, cells: Cells, separator: str) -> None:
        self.cells = cells
        self.separator = separator
        self.stated_mark: Mark | None = None  # by the user
        self.trained_marks: dict[int, Mark] = {}  # those that the columns had in the training files
        self._cast: dict[int, np.ndarray] = {}
        self._read: dict[int, Numbers] = {}
        self._head_marks: dict[int, Mark | None] = {}

    def forget(self) -> None:
        """Call this when cells have changed."""
        self._cast.clear()
        self._read.clear()

    def read(self, column: int) -> Numbers:
        if column not in self._read:
            self._read[column] = self._read_column(column)
        return self._read[column]

    def holds_numbers(self, column: int) -> bool:
        """Return whether most filled cells are numbers, in whatever style."""
        if column not in self._read and self._is_plainly_text(column):
            return False
        numbers = self.read(column)
        if numbers.num_words == 0:
            return True
        num_filled = int(np.isfinite(numbers.values).sum()) + sum(stray.num_cells for stray in numbers.strays)
        return numbers.num_words < num_filled / 2

    def _is_plainly_text(self, column: int) -> bool:
        if column in self.cells.number_types:
            return False
        head = self.cells.head(column)
        if len(head) < MIN_WORDS_AT_TOP:
            return False
        distinct = set(head)
        if any(map(read_amount, distinct)) or all(cell.lower() in WORDS_AS_NUMBERS for cell in distinct):
            return False
        if self.cells.num_rows <= HEAD_ROWS:
            return True
        return np.ma.count(self._cast_values(column)) < self.cells.num_rows / 100

    def _head_mark(self, column: int) -> Mark | None:
        if column not in self._head_marks:
            self._head_marks[column] = first_proven_mark(self.cells.head(column))
        return self._head_marks[column]

    def _head_unit(self, column: int) -> str | None:
        """Return the unit of a column's first amounts, "" if they only group thousands, or None if they are plain."""
        mark = self._head_mark(column)
        cells = self.cells.head(column)[:CELLS_SEARCHED_FOR_UNIT]
        if mark is None or PLAIN[mark].fullmatch(" ".join(cells)):
            return None
        amounts = [amount for amount in map(read_amount, cells) if amount is not None]
        is_grouped = any(("," if mark == "point" else ".") in amount.digits for amount in amounts)
        return next((amount.unit for amount in amounts if amount.unit), "" if is_grouped else None)

    def _cast_sql(self, column: int) -> str:
        """Return SQL that is null for every cell whose meaning is not certain."""
        cell = f"c{column}"
        if column in self.cells.number_types:
            return f"try_cast(n{column} AS FLOAT)"
        if "_" in "".join(self.cells.head(column)):  # DuckDB would read the code 2020_1 as a number
            return "NULL::FLOAT"
        mark = self._head_mark(column)
        unit = self._head_unit(column)
        if mark is not None and unit is not None:
            return usual_amount_sql(cell, mark, unit)
        if mark == "point":
            return f"try_cast({cell} AS FLOAT)"
        digits = f"replace({cell}, ',', '.')" if mark == "comma" else cell
        return f"try_cast(if(contains({cell}, '.'), NULL, {digits}) AS FLOAT)"

    def _cast_values(self, column: int) -> np.ndarray:
        if column not in self._cast:
            self._cast |= self.cells.block(column, self._cast_sql)
        return self._cast[column]

    def _read_column(self, column: int) -> Numbers:
        cast = self._cast_values(column)
        values = np.ma.filled(cast, np.nan)
        is_open = np.isinf(values)
        if column not in self.cells.number_types:
            is_open |= np.ma.getmaskarray(cast)
        plain = Numbers(values, mark=self._head_mark(column), unit=self._head_unit(column) or "")
        if not is_open.any():
            return plain
        typed = self.cells.typed(column)
        open_cells = typed[is_open].tolist()
        meanings = {}
        for cell in set(open_cells):
            word = cell.strip().lower()
            if word not in WORDS_AS_NUMBERS:
                return self._read_cell_by_cell(column, typed.tolist())
            meanings[cell] = WORDS_AS_NUMBERS[word]
        values[is_open] = list(map(meanings.__getitem__, open_cells))
        return plain

    def _read_cell_by_cell(self, column: int, typed: list[str]) -> Numbers:
        counts = Counter(typed)
        meanings = {}
        amounts = {}
        for cell in counts:
            text = cell.strip()
            if text.lower() in WORDS_AS_NUMBERS:
                meanings[cell] = WORDS_AS_NUMBERS[text.lower()]
            elif amount := read_amount(text):
                amounts[cell] = amount

        ambiguous = next((cell for cell, amount in amounts.items() if amount.is_ambiguous), None)
        mark = commonest_proven_mark(amounts.values())
        if mark is None and ambiguous is not None:
            mark = self.stated_mark or self.trained_marks.get(column) or self._mark_of_table
            mark = mark or usual_mark(amounts.values(), self.separator)
        amount_values, unit = values_of(amounts, mark or "point")
        meanings |= amount_values

        stray_cells = [cell for cell in counts if cell not in meanings]
        first_rows = dict(zip(reversed(typed), range(len(typed) - 1, -1, -1), strict=True)) if stray_cells else {}
        meanings |= dict.fromkeys(stray_cells, np.nan)
        return Numbers(
            values=np.fromiter(map(meanings.__getitem__, typed), np.float32, len(typed)),
            strays=[Stray(cell.strip(), counts[cell], first_rows[cell]) for cell in stray_cells],
            num_words=sum(counts[cell] for cell in stray_cells if cell not in amounts),
            mark=mark,
            unit=unit,
            ambiguous_row=typed.index(ambiguous) if mark is None and ambiguous is not None else None,
        )

    @cached_property
    def _mark_of_table(self) -> Mark | None:
        """The mark that the other columns prove, if they agree. One that holds other text proves nothing."""
        marks = set()
        for column in range(self.cells.width):
            mark = self._head_mark(column)
            if mark is not None and mark not in marks:
                cells = [cell for cell in self.cells.head(column) if cell.lower() not in WORDS_AS_NUMBERS]
                if all(map(read_amount, cells)):
                    marks.add(mark)
        return marks.pop() if len(marks) == 1 else None
