"""A column of dates or step numbers, placed on a grid of even steps."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from gnnbench.data.calendars import DAY, HOUR, SECOND, Calendar, Frequency, describe, time_of_day
from gnnbench.data.cycles import as_datetimes
from gnnbench.data.files.dates import date_formats
from gnnbench.data.files.dates.date_parsing import Dates
from gnnbench.data.files.dates.recognition import ambiguity, not_a_date, possible_readings
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.series import frequencies
from gnnbench.data.files.series.clock_changes import clock_offsets
from gnnbench.data.files.series.frequencies import UnevenTime
from gnnbench.data.files.words import fold, is_number
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

TICKS_PER_UNIT = 1e6  # of times that are plain numbers, which may have decimals
STEP_NAMES = ("step", "t", "index", "timestep", "time_step", "frame")
FIRST_LIKELY_SERIAL = 30_000  # 1982; under a header such as `time`, smaller numbers are no Excel dates
CLEARLY_LONGER = 2  # a reading of the dates that needs this many times the steps of another is the wrong one


@dataclass(frozen=True)
class Steps:
    of_rows: np.ndarray  # int64 [R], from 0
    calendar: Calendar | None = None
    date_format: str | None = None
    num_clock_changes: int = 0  # that the times do not mark with a zone

    @property
    def count(self) -> int:
        return int(self.of_rows.max()) + 1


def read_steps(table: Table, column: int, rows: np.ndarray, nodes: np.ndarray, request: Request) -> Steps:
    """Return the step of each of `rows`. `nodes` numbers their nodes in a long table, and is zeros in a wide one."""
    readings = _date_readings(table, column, request)
    saved = request.saved.get("series")
    saved_frequency = saved.get("frequency") if saved else None
    try:
        if readings:
            steps = _best_reading(table, column, rows, nodes, readings, saved_frequency)
        else:
            steps = _numbered_steps(table, column, rows)
    except UnevenTime as error:
        as_trained = f" The model was trained on steps of {describe(saved_frequency)}." if saved_frequency else ""
        raise time_error(table, column, rows[error.position], error.fault, as_trained) from None
    if request.settings.date_format is None:
        _check_not_misread(table, column, rows, steps)
    if steps.num_clock_changes:
        log.info("%s: hours skipped or repeated as the clocks changed: %d", table.name, steps.num_clock_changes)
    return steps


def repeated_time(table: Table, column: int, row: int) -> UserError:
    advice = " If the table has a row for each node and time, name the nodes' column in dataset.id."
    return time_error(table, column, row, "occurs twice", advice)


def time_error(table: Table, column: int, row: int, fault: str, advice: str = "") -> UserError:
    return UserError(
        f"{table.at(column, row)}: '{table.cell(column, row)}' {fault}. Correct it, or take the "
        f"rows as even steps with dataset.ignore=[{table.names[column] or column}].{advice}"
    )


def _date_readings(table: Table, column: int, request: Request) -> list[Dates]:
    """Return the ways to read the column as dates; none for step numbers."""
    given_format = request.settings.date_format
    saved = request.saved.get("series")
    readings = possible_readings(table, column, given_format, is_stated=True)
    if given_format:
        if not readings and not saved:
            raise not_a_date(table, column, int(np.argmax(table.text(column) != "")), given_format)
        if readings and readings[0].date_format != given_format:
            log.warning(
                "%s: the dates are in the form %s, not dataset.date_format", table.name, readings[0].date_format
            )
        return readings
    as_in_training = [dates for dates in readings if saved and dates.date_format == saved["date_format"]]
    return as_in_training or [dates for dates in readings if not _only_counts_steps(table, column, dates)]


def _only_counts_steps(table: Table, column: int, dates: Dates) -> bool:
    """Return whether numbers that could be years or Excel's dates are more likely to count steps."""
    header = table.names[column]
    if dates.date_format in ("%Y", "excel") and fold(header) in STEP_NAMES:
        return True
    first_serial = (np.nanmin(dates.local) - date_formats.EXCEL_EPOCH) / date_formats.DAY
    return dates.date_format == "excel" and first_serial < FIRST_LIKELY_SERIAL and not date_formats.names_days(header)


def _numbered_steps(table: Table, column: int, rows: np.ndarray) -> Steps:
    cells = table.text(column)[rows].tolist()
    tick_of_cell = {}
    for cell in dict.fromkeys(cells):
        if not is_number(cell):
            raise not_a_date(table, column, rows[cells.index(cell)])
        tick_of_cell[cell] = round(float(cell.replace(",", ".")) * TICKS_PER_UNIT)
    ticks = [tick_of_cell[cell] for cell in cells]
    distinct, first_rows, inverse = np.unique(ticks, return_index=True, return_inverse=True)
    try:
        return Steps(frequencies.even_steps(distinct, frequencies.commonest_step(distinct))[inverse].astype(np.int64))
    except UnevenTime as error:
        raise UnevenTime(first_rows[error.position], error.fault) from None


def _best_reading(
    table: Table, column: int, rows: np.ndarray, nodes: np.ndarray, readings: list[Dates], frequency: Frequency | None
) -> Steps:
    """Of day first and month first, usually only one gives even steps."""
    is_gap = np.isnan(readings[0].local[rows])
    if is_gap.any():
        raise not_a_date(table, column, rows[is_gap.argmax()])
    results = []
    for dates in readings:
        try:
            results.append(_dated_steps(dates, rows, nodes, frequency))
        except UnevenTime:
            if len(readings) == 1:
                raise
    results.sort(key=lambda steps: steps.count)
    has_rival = len(results) > 1 and results[1].count < CLEARLY_LONGER * results[0].count
    if not results or has_rival:
        raise ambiguity(table, column, readings)
    return results[0]


def _dated_steps(dates: Dates, rows: np.ndarray, nodes: np.ndarray, frequency: Frequency | None) -> Steps:
    """Steps are even on the local clock if they are days apart or stop at night, and otherwise in elapsed time."""
    local = as_datetimes(dates.local[rows])
    offsets = (dates.offsets[rows] * SECOND).astype(np.int64)
    usual_time = frequency.get("time_of_day") if frequency else _usual_time_of_day(local, offsets, dates.has_zone)
    num_clock_changes = 0
    if usual_time is not None:
        shifts = (usual_time - time_of_day(local) + DAY // 2) % DAY - DAY // 2
        if np.ptp(shifts) > HOUR:
            raise UnevenTime(int(np.argmax(shifts != shifts[0])), "is at another time of day than the first row")
        local = local + shifts
        offsets = offsets + shifts
    elif not dates.has_zone:
        offsets = clock_offsets(local, nodes)
        num_clock_changes = int(np.count_nonzero(np.diff(offsets[np.argsort(local - offsets)])))

    try:
        on_local_clock = usual_time is not None or not _runs_through_clock_change(local, offsets)
        step_of_row, calendar = _on_grid(local, offsets, frequency, on_local_clock)
    except UnevenTime:
        if np.ptp(offsets) == 0:
            raise
        step_of_row, calendar = _on_grid(local, offsets, frequency, on_local_clock=False)
    if not dates.has_zone:
        calendar = replace(calendar, offsets=None)
    if dates.date_format.startswith("%G"):
        step_of_row, calendar = _without_unused_week_53(step_of_row, calendar)
    return Steps(step_of_row, calendar, dates.date_format, num_clock_changes)


def _usual_time_of_day(local: np.ndarray, offsets: np.ndarray, has_zone: bool) -> int | None:
    """Return None unless the steps are days apart."""
    distinct = np.unique(local)
    usual_time = frequencies.daily_time(distinct)
    is_in_utc = has_zone and not offsets.any()
    if usual_time is not None and is_in_utc and np.ptp(time_of_day(distinct)) > 0:
        return 0  # midnights of a zone with summer time, written in UTC
    return usual_time


def _runs_through_clock_change(local: np.ndarray, offsets: np.ndarray) -> bool:
    utc, first_rows = np.unique(local - offsets, return_index=True)
    is_change = np.diff(offsets[first_rows]) != 0
    return bool((np.diff(utc.astype(np.int64))[is_change] <= HOUR).any())


def _on_grid(
    local: np.ndarray, offsets: np.ndarray, frequency: Frequency | None, on_local_clock: bool
) -> tuple[np.ndarray, Calendar]:
    times = local if on_local_clock else local - offsets
    distinct, first_rows, inverse = np.unique(times, return_index=True, return_inverse=True)
    frequency = frequency or frequencies.find_frequency(distinct, may_close=on_local_clock)
    try:
        steps, all_times = frequencies.place(distinct, frequency)
    except UnevenTime as error:
        raise UnevenTime(first_rows[error.position], error.fault) from None
    latest_listed = np.searchsorted(steps, np.arange(len(all_times)), side="right") - 1
    all_offsets = offsets[first_rows][latest_listed]
    return steps[inverse], Calendar(all_times if on_local_clock else all_times + all_offsets, frequency, all_offsets)


def _without_unused_week_53(step_of_row: np.ndarray, calendar: Calendar) -> tuple[np.ndarray, Calendar]:
    """Many firms count 52 weeks in every year."""
    is_week_53 = np.array([time.isocalendar().week == 53 for time in calendar.times.tolist()])
    if is_week_53[step_of_row].any():
        return step_of_row, calendar
    kept_times = calendar.times[~is_week_53]
    return step_of_row - np.cumsum(is_week_53)[step_of_row], Calendar(kept_times, calendar.frequency)


def _check_not_misread(table: Table, column: int, rows: np.ndarray, steps: Steps) -> None:
    """Refuse two kinds of date that can be placed on steps, but on the wrong ones."""
    first_cell = table.cell(column, rows[0])
    where = f"{table.file}, column '{table.names[column]}'"
    advice = "Write the dates in full, give dataset.date_format, or put the column in dataset.ignore."

    may_be_year_and_period = len(first_cell) in (5, 6) and first_cell.isdigit() and first_cell[:2] in ("19", "20")
    num_listed = len(np.unique(steps.of_rows))
    if may_be_year_and_period and steps.date_format in (None, "%G%V") and steps.count > 1.5 * num_listed:
        raise UserError(f"{where}: times like '{first_cell}' are neither all months nor even weeks or steps. {advice}")

    if steps.date_format in date_formats.NAMED_MONTH_AND_SHORT_YEAR and steps.calendar is not None:
        moves = np.diff(steps.of_rows)
        goes_year_by_year = np.count_nonzero(moves == 12) > np.count_nonzero(moves) / 2
        if goes_year_by_year:
            raise UserError(f"{where}: dates like '{first_cell}' seem to be days with no year. {advice}")
