"""Numbers as people write them: 1,234.5 and 1.234,5 and $12 and 12%."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from gnnbench.data.files.words import NUMBER_GAPS

Mark = Literal["point", "comma"]  # before the decimals

WORDS_AS_NUMBERS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, **dict.fromkeys(NUMBER_GAPS, float("nan"))}
LARGEST = 3.4e38  # in single precision

SIGN = "[-+\N{MINUS SIGN}]"
SPACE_OR_APOSTROPHE = "[\\s'\N{RIGHT SINGLE QUOTATION MARK}]"
CURRENCY = r"[A-Z]{0,2}\$|[¢-¥\u20a0-\u20c0]|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|kr\.?|zł"
AMOUNT = re.compile(
    rf"""(?P<bracket>\()? (?P<sign>{SIGN})? \s* (?P<before>{CURRENCY})? \s* (?P<late_sign>{SIGN}|\()?
    (?P<digits>[\d.,] (?:[\d.,]|{SPACE_OR_APOSTROPHE}(?=\d))*) (?P<exponent>[eE][-+]?\d+)?
    \s* (?P<after>%|{CURRENCY})? \)?""",
    re.VERBOSE,
)


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    def grouped(separator: str) -> str:
        return rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+"

    in_lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else ""
    whole = rf"\d+|{grouped(thousands)}|{grouped(SPACE_OR_APOSTROPHE)}{in_lakhs}"
    return re.compile(rf"(?:{whole})(?:{decimal}\d*)?|{decimal}\d+")


DIGITS: dict[Mark, re.Pattern[str]] = {"point": _digits_pattern(r"\.", ","), "comma": _digits_pattern(",", r"\.")}
GROUPING = dict.fromkeys(map(ord, " \t'\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\u202f\u2009"))
AS_PYTHON_WRITES: dict[Mark, dict[int, str | None]] = {
    "point": GROUPING | {ord(","): None},
    "comma": GROUPING | {ord("."): None, ord(","): "."},
}


class Amount(NamedTuple):
    """A cell that is a number under at least one decimal mark."""

    digits: str
    exponent: str
    is_negative: bool
    unit: str  # a currency, a percent sign, or nothing
    marks: tuple[Mark, ...]  # those under which it is a number

    @property
    def is_ambiguous(self) -> bool:
        """True of 1.234 and 1,234."""
        return len(self.marks) == 2 and ("." in self.digits or "," in self.digits)

    def value(self, mark: Mark) -> float:
        size = float(self.digits.translate(AS_PYTHON_WRITES[mark]) + self.exponent)
        if self.unit == "%":
            size /= 100
        return -size if self.is_negative else size


def read_amount(cell: str) -> Amount | None:
    match = AMOUNT.fullmatch(cell)
    if match is None or cell.count("(") != cell.count(")"):
        return None
    digits = match["digits"]
    marks = tuple(mark for mark, pattern in DIGITS.items() if pattern.fullmatch(digits))
    if not marks:
        return None
    if match["exponent"] and len(marks) == 2:  # beside an exponent nobody groups thousands
        marks = ("comma",) if "," in digits else ("point",)
    sign = match["bracket"] or match["sign"] or match["late_sign"]  # accountants put a loss in brackets
    unit = match["before"] or match["after"] or ""
    return Amount(digits, match["exponent"] or "", sign not in (None, "+"), unit, marks)


def first_proven_mark(cells: Iterable[str]) -> Mark | None:
    """Return the mark of the first cell that is a number under only one."""
    for cell in cells:
        if "." in cell or "," in cell:
            amount = read_amount(cell)
            if amount is not None and len(amount.marks) == 1:
                return amount.marks[0]
    return None


def commonest_proven_mark(amounts: Iterable[Amount]) -> Mark | None:
    counts = Counter(amount.marks[0] for amount in amounts if len(amount.marks) == 1)
    return counts.most_common(1)[0][0] if counts else None


def usual_mark(amounts: Collection[Amount], separator: str) -> Mark | None:
    """For a column in which no number proves its mark, return the one that goes with such a file, or None."""
    ambiguous = [amount.digits for amount in amounts if amount.is_ambiguous]
    has_commas = any("," in digits for digits in ambiguous)
    has_points = any("." in digits for digits in ambiguous)
    if has_commas and has_points:
        return None
    if has_commas:
        marks: dict[str, Mark] = {";": "comma", ",": "point"}
        return marks.get(separator)
    # A program that writes 45.3 as 45.300 would also write 696 as 696.000.
    is_padded_in_part = len(ambiguous) < len(amounts) and any(digits.endswith("0") for digits in ambiguous)
    return None if has_points and (separator == ";" or is_padded_in_part) else "point"


def usual_amount_sql(cell: str, mark: Mark, unit: str) -> str:
    """Return SQL that reads the commonest spellings of an amount in a known mark and unit, and is null for others."""
    decimal, thousands = (".", ",") if mark == "point" else (",", ".")
    symbol = re.escape(unit)
    digits = rf"([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d+)([{decimal}]\d+)?"
    pattern = rf"-?{digits} ?{symbol}" + ("" if unit == "%" else rf"|-?{symbol} ?{digits}")
    plain = f"replace(replace(replace({cell}, '{unit}', ''), '{thousands}', ''), ',', '.')"
    number = f"try_cast({plain} AS DOUBLE) / {100 if unit == '%' else 1}"
    return f"try_cast(if(regexp_full_match({cell}, '{pattern}'), {number}, NULL) AS FLOAT)"


def values_of(amounts: dict[str, Amount], mark: Mark) -> tuple[dict[str, float], str]:
    """Return the value of each cell that fits the mark and the column's unit, and that unit."""
    units = Counter(amount.unit for amount in amounts.values() if amount.unit)
    unit = units.most_common(1)[0][0] if units else ""
    values = {}
    for cell, amount in amounts.items():
        if mark not in amount.marks:
            continue
        value = amount.value(mark)
        # Beside 12%, a bare 0.5 could be a half or a two-hundredth.
        may_go_without_unit = not amount.unit and (unit != "%" or value == 0)
        if (amount.unit == unit or may_go_without_unit) and abs(value) < LARGEST:
            values[cell] = value
    return values, unit
