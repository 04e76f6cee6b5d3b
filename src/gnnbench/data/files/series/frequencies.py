"""The frequency of some times, and the place of each time among the steps of that frequency."""

import numpy as np

from gnnbench.data import calendars
from gnnbench.data.calendars import DAY, HOUR, WEEK, DayOfMonth, Frequency, time_of_day, weekday

LONGEST_GAP = 10  # in lengths of the whole series; a longer one is taken for a mistyped date
SHORTEST_MONTH = 24 * DAY  # between two business month-ends, with holidays
MONTHLY_LEEWAY = 6  # days by which a monthly step may move to avoid weekends and holidays
LONGEST_HOLIDAY = 7  # working days; a longer absence is a gap
WORKING_WEEK = [0, 1, 2, 3, 4]


class UnevenTime(Exception):
    """A time that fits no step. `position` is its place among the sorted times."""

    def __init__(self, position: int, fault: str) -> None:
        self.position = position
        self.fault = fault


def commonest_step(ticks: np.ndarray) -> int:
    """`ticks` are sorted whole numbers that all differ."""
    lengths, counts = np.unique(np.diff(ticks), return_counts=True)
    return int(lengths[counts.argmax()]) if len(lengths) else 1


def even_steps(ticks: np.ndarray, step: int) -> np.ndarray:
    """Return the number of steps from the first of the sorted `ticks` to each."""
    gaps = np.diff(ticks)
    faults = {
        "is not a whole number of steps after the time before it": (gaps % step != 0) | (gaps == 0),
        "comes after a gap that is far longer than the series": gaps // step > LONGEST_GAP * len(ticks),
    }
    for fault, has_fault in faults.items():
        if has_fault.any():
            raise UnevenTime(int(has_fault.argmax()) + 1, fault)
    return (ticks - ticks[0]) // step


def daily_time(times: np.ndarray) -> int | None:
    """Return the time of day of `times` if they are days apart, and keep to it but for clock changes."""
    times_of_day = np.unique(time_of_day(times))
    if len(times_of_day) == 1:
        return int(times_of_day[0])
    differ_by_an_hour = len(times_of_day) == 2 and np.ptp(times_of_day) in (HOUR, DAY - HOUR)
    if differ_by_an_hour and np.diff(times.astype(np.int64)).min() >= DAY - HOUR:
        return int(time_of_day(times[-1:])[0])
    return None


def find_frequency(times: np.ndarray, may_close: bool) -> Frequency:
    """`times` are sorted datetime64[ms] that all differ. With `may_close`, look for days and hours without steps."""
    step = commonest_step(times.astype(np.int64))
    frequency = Frequency(unit="millisecond", step=step)
    if np.ptp(time_of_day(times)) == 0:
        frequency["time_of_day"] = int(time_of_day(times)[0])
        day_of_month = _day_of_month(times, step)
        if day_of_month is not None:
            months = times.astype("datetime64[M]").astype(np.int64)
            return frequency | Frequency(unit="month", step=commonest_step(months), day_of_month=day_of_month)
    if not may_close or DAY % step:
        return frequency

    span = int((times[-1] - times[0]).astype(np.int64))
    weekdays = np.unique(weekday(times)).tolist()
    # Over less than two weeks, absent days may be chance, unless they are just the weekend.
    if len(weekdays) < 7 and (span >= 2 * WEEK or weekdays == WORKING_WEEK):
        frequency["weekdays"] = weekdays
    times_of_day = np.unique(time_of_day(times))
    if len(times_of_day) < DAY // step and span >= WEEK:
        frequency["opening_times"] = times_of_day.tolist()
    return frequency


def place(times: np.ndarray, frequency: Frequency) -> tuple[np.ndarray, np.ndarray]:
    """Return the step of each of the sorted `times`, and the time of every step from the first to the last."""
    if frequency["unit"] == "month":
        months = times.astype("datetime64[M]")
        steps = even_steps(months.astype(np.int64), frequency["step"])
        all_times = calendars.times_in_months(months[0] + frequency["step"] * np.arange(steps[-1] + 1), frequency)
        all_times[steps] = times
        return steps, all_times

    steps = even_steps(times.astype(np.int64), frequency["step"])
    all_times = times[0] + frequency["step"] * np.arange(steps[-1] + 1)
    is_closed = ~calendars.is_open(times, frequency)
    if is_closed.any():
        raise UnevenTime(int(is_closed.argmax()), "is on a weekday or at an hour that had no steps in training")
    all_times = all_times[calendars.is_open(all_times, frequency)]
    if "weekdays" in frequency:
        all_times = _without_holidays(all_times, times)
    return np.searchsorted(all_times, times), all_times


def _without_holidays(all_times: np.ndarray, listed_times: np.ndarray) -> np.ndarray:
    """Where weekends have no rows, a few other days without any are holidays."""
    working_days, day_of_step = np.unique(all_times.astype("datetime64[D]"), return_inverse=True)
    is_listed = np.isin(working_days, listed_times.astype("datetime64[D]"))
    stretch_of_day = np.cumsum(is_listed)  # a listed day and the absent ones after it
    num_absent = np.bincount(stretch_of_day) - 1
    is_holiday = ~is_listed & (num_absent[stretch_of_day] <= LONGEST_HOLIDAY)
    return all_times[~is_holiday[day_of_step]]


def _day_of_month(times: np.ndarray, step: int) -> DayOfMonth | None:
    """Return the day on which a monthly, quarterly or yearly series has its steps, or None for any other series."""
    gaps: np.ndarray = np.diff(times.astype(np.int64))
    if not len(gaps) or gaps.min() < SHORTEST_MONTH:
        return None
    days = times.astype("datetime64[D]")
    months = times.astype("datetime64[M]")
    days_before = (days - months.astype("datetime64[D]")).astype(np.int64)
    days_after = ((months + 1).astype("datetime64[D]") - days).astype(np.int64) - 1
    if not days_after.any():
        return "last"
    if np.ptp(days_before) == 0:
        return int(days_before[0]) + 1
    if not (gaps % step).any():  # such as every four weeks
        return None
    are_business_days = np.is_busday(days).all()
    if are_business_days and days_after.max() <= MONTHLY_LEEWAY:
        return "last business day"
    if are_business_days and days_before.max() <= MONTHLY_LEEWAY:
        return "first business day"
    return int(np.bincount(days_before).argmax()) + 1 if np.ptp(days_before) <= MONTHLY_LEEWAY else None
