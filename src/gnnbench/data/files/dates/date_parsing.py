"""A column of dates in a known format, parsed by DuckDB."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gnnbench.data.files.dates.date_formats import CLOCKS, COUNTS, DAY
from gnnbench.data.files.reading.cells import HEAD_ROWS
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import NUMBER_GAPS, first_few
from gnnbench.errors import UserError

SAMPLE_CELLS = 20
SPREAD_CELLS = 200
DATE_GAPS = sorted(NUMBER_GAPS | {"nat", "0000-00-00", "0000-00-00 00:00:00"})
FIRST_YEAR = 1000  # DuckDB's %Y also takes 24, as the year 24
EXCEL_ROUNDING = 5  # seconds that a serial with four decimals may be off

ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?|T\d{4,6}) ?((?:UTC|GMT)? ?[-+]\d\d?(?::?\d\d)?|Z|[A-Z]{3,5}|\w+/[\w/]+)$"
# What a cell that does not parse may have too much of. Only the groups in each pattern are kept.
EXTRAS = (
    r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +()",
    r"(\d)(?:st|nd|rd|th)\b",
    r"(\.\d{6})\d+$",
    r"^(\d+)\.0$",
    r"\b(Sep)t\b",
    r"(?:,| at)( \d+:)",
)
ZONE_HOURS = {"": 0, "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
ZONE_HOURS |= {"EEST": 3, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


@dataclass(frozen=True)
class Dates:
    """A column read in one format. Times are seconds since 1970, with NaN for gaps."""

    date_format: str
    local: np.ndarray  # float64 [R]: as on the clock where they were written
    offsets: np.ndarray  # float64 [R]: how far that clock is ahead of UTC; 0 if the cell does not say
    has_zone: bool
    unread_rows: np.ndarray  # those that hold neither a date nor a gap

    @property
    def utc(self) -> np.ndarray:
        return self.local - self.offsets


def first_filled_cells(table: Table, column: int) -> list[str]:
    filled = list(islice((cell for cell in table.cells.head(column) if cell.lower() not in DATE_GAPS), SAMPLE_CELLS))
    if filled or table.num_rows <= HEAD_ROWS:
        return filled
    query = f"SELECT trim(c{column}) FROM t WHERE NOT {_is_gap_sql(f'c{column}')} LIMIT {SAMPLE_CELLS}"
    return [cell for (cell,) in table.rows(query)]


def spread_cells(table: Table, column: int) -> list[str]:
    """Return some cells from all over the column."""
    stride = table.num_rows // SPREAD_CELLS + 1
    return [cell for (cell,) in table.rows(f"SELECT trim(c{column}) FROM t WHERE rowid % {stride} = 0") if cell]


def count_dates(table: Table, cells: list[str], formats: list[str]) -> list[int]:
    """Return how many of `cells` each format reads. The table only lends its database."""
    counts = ", ".join(f"count({_seconds_sql(['tidy'], date_format, CLOCKS)})" for date_format in formats)
    sample = f"SELECT {_tidied_sql(_without_zone_sql('cell'))} AS tidy FROM unnest(?) AS sample(cell)"
    return list(table.rows(f"SELECT {counts} FROM ({sample})", cells)[0])


def parse(table: Table, column: int, date_format: str) -> Dates:
    """Read every cell in one format."""
    cell = f"trim(c{column})"
    if date_format == "%Y.%m" and _any_cell_matches(table, column, r"\.0\d$"):
        cell = f"rpad({cell}, 7, '0')"  # beside 2000.01, 2000.1 is October with its zero lost
    # An attempt that fails takes as long as one that works, so the first cell says what to try first.
    first_cell = "".join(first_filled_cells(table, column)[:1])
    without_zone = _without_zone_sql(cell)
    first_spelling = without_zone if re.search(ZONE, first_cell) else cell
    clocks = sorted(CLOCKS, key=lambda clock: _clock_shape(clock) != _clock_shape(first_cell))
    seconds = _seconds_sql([first_spelling, _tidied_sql(without_zone)], date_format, clocks)
    local = table.array(f"coalesce({seconds}, CASE WHEN {_is_gap_sql(f'c{column}')} THEN 'nan' ELSE 'inf' END::DOUBLE)")
    unread_rows = np.flatnonzero(np.isinf(local))
    local = np.where(np.isinf(local), np.nan, local)
    if date_format == "excel":
        local = _without_rounding_errors(local)
    offsets = None if date_format in COUNTS else _offsets(table, column)
    has_zone = offsets is not None or date_format.startswith("unix")
    return Dates(date_format, local, np.zeros(len(local)) if offsets is None else offsets, has_zone, unread_rows)


def _clock_shape(text: str) -> tuple[int, bool, bool]:
    """Return, of a cell or a format, the number of colons, whether it has a T, and whether AM or PM."""
    text = re.sub(ZONE, r"\1", text)
    return text.count(":"), "T" in text, text.endswith(("AM", "PM", "%p"))


def _seconds_sql(spellings: list[str], date_format: str, clocks: Sequence[str]) -> str:
    """Return SQL for the time on a cell's clock, or NULL. Each of its `spellings` is tried if those before it fail."""
    if date_format in COUNTS:
        count = COUNTS[date_format]
        return f"(try_cast(replace({spellings[0]}, ',', '.') AS DOUBLE) * {count.unit} + {count.epoch})"
    day = re.sub(r" ?%[zZ]$|(?<=%[Sf])Z$", "", date_format).replace("%q", "%m")
    may_have_clock = "%d" in day and not re.search("%[HI]", day)
    formats = ", ".join(_quoted(day + clock) for clock in (clocks if may_have_clock else [""]))
    attempts = ", ".join(f"try_strptime({spelling}, [{formats}])" for spelling in spellings)
    time = f"coalesce({attempts})"
    if "%q" in date_format:
        time = f"try(make_date(year({time}), 3 * month({time}) - 2, 1))"
    too_early = (FIRST_YEAR - 1970) * 366 * DAY
    return f"nullif(greatest(epoch({time}), {too_early}), {too_early})"


def _without_zone_sql(cell: str) -> str:
    return rf"regexp_replace({cell}, '{ZONE}', '\1')"


def _tidied_sql(cell: str) -> str:
    for pattern in EXTRAS:
        cell = rf"regexp_replace({cell}, '{pattern}', '\1')"
    return cell


def _is_gap_sql(cell: str) -> str:
    return f"(lower(trim(coalesce({cell}, ''))) IN ({', '.join(map(_quoted, DATE_GAPS))}))"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _any_cell_matches(table: Table, column: int, pattern: str) -> bool:
    return bool(table.rows(f"SELECT 1 FROM t WHERE regexp_matches(trim(c{column}), '{pattern}') LIMIT 1"))


def _offsets(table: Table, column: int) -> np.ndarray | None:
    """Return None if the cells have no zone, or all have one whose name is unknown."""
    if not _any_cell_matches(table, column, ZONE):
        return None
    zones = table.array(f"coalesce(regexp_extract(trim(c{column}), '{ZONE}', 2), '')").tolist()
    offset_of_zone = {zone: _zone_offset(zone) for zone in set(zones)}
    named_zones = sorted(filter(None, offset_of_zone))
    if None in offset_of_zone.values() and len(named_zones) > 1:
        raise UserError(
            f"{table.file}, column '{table.names[column]}', mixes the zones {first_few(named_zones)}. "
            "Write them as offsets, such as +02:00."
        )
    if None in offset_of_zone.values():
        return None
    return np.array([offset_of_zone[zone] for zone in zones], np.float64)


def _zone_offset(zone: str) -> int | None:
    """Return the seconds by which a zone is ahead of UTC, or None for an unknown name."""
    if zone in ZONE_HOURS:
        return 3600 * ZONE_HOURS[zone]
    written = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    if written is None:
        return None
    sign, hours, minutes = written.groups("0")
    seconds = 3600 * int(hours) + 60 * int(minutes)
    return -seconds if sign == "-" else seconds


def _without_rounding_errors(seconds: np.ndarray) -> np.ndarray:
    """A serial is a rounded fraction of a day, so one o'clock may come out as 00:59:59."""
    whole_minutes = np.round(seconds / 60) * 60
    has_seconds = (abs(seconds - whole_minutes) > EXCEL_ROUNDING).any()
    return np.round(seconds) if has_seconds else whole_minutes
