"""The ways to write a date that are tried on a column, and what its header says about them.

A format is `strptime`'s for the day, with %q for a quarter, or a name in `COUNTS`. A clock time and a zone may follow.
"""

import re
from typing import NamedTuple

from gnnbench.data.files.words import is_number

DAY = 86_400  # seconds
EXCEL_EPOCH = -25_569 * DAY  # 1899-12-30


class Count(NamedTuple):
    """Dates written as a number of units since an epoch."""

    unit: float  # in seconds
    epoch: int  # in seconds since 1970
    usual_range: tuple[float, float]  # outside it, a number is a date only if the user gives the format


COUNTS = {
    "unix": Count(1, 0, (1e8, 4.2e9)),  # 1973 to 2103
    "unix_ms": Count(1e-3, 0, (1e11, 4.2e12)),
    "unix_us": Count(1e-6, 0, (1e14, 4.2e15)),
    "unix_ns": Count(1e-9, 0, (1e17, 4.2e18)),
    "excel": Count(DAY, EXCEL_EPOCH, (7_000, 73_000)),  # 1919 to 2099
}


def _with_separators(*formats: str, separators: str = "-/. ") -> list[str]:
    return [date_format.replace("/", separator) for date_format in formats for separator in separators]


DAYS = [
    *_with_separators("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y"),
    *_with_separators("%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y", "%Y/%b/%d", "%d/%b/%y"),
    *("%d/%m/%y", "%m/%d/%y", "%b %d, %Y", "%B %d, %Y", "%d%b%Y", "%G-W%V-%u", "%Y%m%d", "%Y年%m月%d日"),
]
NAMED_MONTH_AND_SHORT_YEAR = _with_separators("%b/%y", "%B/%y")
MONTHS = [
    *_with_separators("%Y/%m", "%m/%Y", "%b/%Y", "%B/%Y", "%Y/%b", "%Y/%B"),
    *NAMED_MONTH_AND_SHORT_YEAR,
    *("%b%Y", "%YM%m", "%Ym%m", "%Y-M%m", "%Y年%m月"),
]
QUARTERS = [*_with_separators("%Y/Q%q", "Q%q/%Y"), "%YQ%q", "%Yq%q", "%qQ%Y"]
WEEKS = [*_with_separators("%G/W%V"), "%GW%V", "%Gw%V"]
# Versions and codes look like these too, so they are tried only where dates are expected.
CODE_LIKE = [*_with_separators("%d/%m/%y", "%m/%d/%y", separators="-. "), "%y-%m-%d"]
BARE_WEEKS = _with_separators("%G/%V", separators="-/")
NUMBERS_BY_LENGTH = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}

CLOCKS = (
    *("", " %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", " %H:%M:%S.%f", "T%H:%M:%S.%f"),
    *(" %I:%M:%S %p", " %I:%M %p", " %I:%M:%S%p", " %I:%M%p", " %I %p", " %I%p"),
    *(" %H", "T%H", "T%H%M", "T%H%M%S"),
)

DATE_WORDS = {"date", "dates", "datetime", "timestamp", "dob", "birthday", "birthdate", "datum", "fecha"}
EVENT_WORDS = {"created", "updated", "modified", "joined", "signup", "born", "sent", "registered", "published"}
TIME_WORDS = {"time", "ts", "epoch", "unix", *EVENT_WORDS}
LAST_WORDS = {"at", "on", "since", "dt"}  # as in `closed_at`
# These count only as the whole header: `sales_per_month` holds no dates.
PERIODS = {"day", "week", "month", "quarter", "period", "yearmonth", "yearweek", "yyyymm", "yyyyww", "yyyymmdd", "ds"}


def text_formats(text: str, header: str, expects_dates: bool) -> list[str]:
    """Return the formats that cells may be in, going by the punctuation in their `text`."""
    formats = DAYS + MONTHS + QUARTERS + WEEKS
    if expects_dates:
        formats += CODE_LIKE + BARE_WEEKS
    if _names_weeks(header):
        formats = [date_format for date_format in formats if date_format not in MONTHS]
    return [date_format for date_format in formats if set(re.sub("%.", "", date_format)) <= set(text)]


def number_formats(cell: str, header: str, is_stated: bool) -> list[str]:
    """Return the formats that a number may be in, the likeliest first. Without `is_stated`, the header must hint."""
    counts = [name for name, count in COUNTS.items() if is_in_usual_range(cell, count)]
    words = _words(header)
    names_event = bool(words) and (words[-1] in LAST_WORDS or (len(words) == 1 and words[0] in EVENT_WORDS))
    if not is_stated and not names_days(header) and not names_event:
        counts = [name for name in counts if name != "excel"]
    if not is_stated and not sounds_like_dates(header):
        return [] if header else counts

    digits = cell.removesuffix(".0")
    formats = []
    if re.fullmatch(r"\d{4}\.\d\d?", digits):
        formats = ["%Y.%m", "%Y.%q"]
    elif digits.isdigit() and len(digits) == 4 and is_stated:
        formats = ["%Y"]
    elif digits.isdigit() and len(digits) == 5 and "quarter" in _words(header):
        formats = ["%Y%q"]
    elif digits.isdigit() and len(digits) == 6:
        formats = ["%G%V"] if _names_weeks(header) else ["%Y%m", "%G%V"]
    elif digits.isdigit() and len(digits) in NUMBERS_BY_LENGTH:
        formats = [NUMBERS_BY_LENGTH[len(digits)]]
    return formats + counts


def is_in_usual_range(cell: str, count: Count) -> bool:
    low, high = count.usual_range
    return is_number(cell) and low <= float(cell.replace(",", ".")) <= high


def is_day_first(date_format: str) -> bool | None:
    """Return whether a format starts with the day or with the month, or None if with neither."""
    if date_format.startswith("%d"):
        return True
    return False if date_format.startswith(("%m", "%b", "%B")) else None


def sounds_like_dates(header: str) -> bool:
    """Return whether a header is like `date`, `signup_time`, `createdAt` or `period`."""
    words = _words(header)
    has_last_word = len(words) > 1 and words[-1] in LAST_WORDS
    return names_days(header) or has_last_word or not TIME_WORDS.isdisjoint(words)


def names_days(header: str) -> bool:
    """Return whether a header is like `order_date` or `month`. One like `time` may be over durations."""
    words = _words(header)
    if len(words) > 2 and words[-2:] == ["to", "date"]:  # as in `sales_to_date`
        return False
    return "".join(words) in PERIODS or not DATE_WORDS.isdisjoint(words)


def _names_weeks(header: str) -> bool:
    return any(word.endswith(("week", "ww", "wk")) for word in _words(header))


def _words(header: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", header)]
