"""When the steps of a series are, and when the next ones will be."""

from dataclasses import dataclass, replace
from typing import Literal, NotRequired, TypedDict

import numpy as np

from gnnbench.data.cycles import Cycle, place_in_cycle

SECOND = 1000  # in milliseconds, as are all lengths of time here
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WEEK = 7 * DAY
CYCLE_LENGTHS: dict[Cycle, int] = {"month": 365 * DAY, "weekday": WEEK, "hour": DAY}

DayOfMonth = int | Literal["last", "last business day", "first business day"]


class Frequency(TypedDict):
    """The rule that gives the steps. A run stores it as JSON."""

    unit: Literal["month", "millisecond"]
    step: int
    time_of_day: NotRequired[int]  # if steps are whole days or months apart
    day_of_month: NotRequired[DayOfMonth]
    weekdays: NotRequired[list[int]]  # the only ones with steps; 0 is Monday
    opening_times: NotRequired[list[int]]  # the only times of day with steps


@dataclass(frozen=True)
class Calendar:
    times: np.ndarray  # datetime64[ms] [T]: each step, on the local clock
    frequency: Frequency
    offsets: np.ndarray | None = None  # int64 [T]: how far that clock is ahead of UTC, if the data says

    def first(self, count: int) -> "Calendar":
        return replace(self, times=self.times[:count], offsets=None if self.offsets is None else self.offsets[:count])

    def extended(self, count: int) -> "Calendar":
        """Return a copy with `count` further steps. It knows of no holiday or clock change to come."""
        if self.frequency["unit"] == "month":
            months = self.times[-1].astype("datetime64[M]") + self.frequency["step"] * np.arange(1, count + 1)
            later = times_in_months(months, self.frequency)
        else:
            later = _next_open_times(self.times[-1], count, self.frequency)
        offsets = None if self.offsets is None else np.pad(self.offsets, (0, count), mode="edge")
        return replace(self, times=np.concatenate([self.times, later]), offsets=offsets)

    def recurring_cycles(self, num_steps: int) -> list[Cycle]:
        """Return the cycles that the first `num_steps` go through twice. Once would only tell the steps apart."""
        times = self.times[:num_steps]
        if len(times) < 2:
            return []
        span = int((times[-1] - times[0] + np.diff(times).min()).astype(np.int64))
        possible: list[Cycle] = ["month"] if self.frequency["unit"] == "month" else list(CYCLE_LENGTHS)
        recurring = [cycle for cycle in possible if span >= 2 * CYCLE_LENGTHS[cycle]]
        return [cycle for cycle in recurring if np.ptp(place_in_cycle(times, cycle)) > 0]

    def as_text(self) -> np.ndarray:
        """Return object [T]: the times in ISO 8601, with no more parts than they need."""
        unit: Literal["D", "s", "ms"] = "ms"
        if self.offsets is None and not time_of_day(self.times).any():
            unit = "D"
        elif not (time_of_day(self.times) % SECOND).any():
            unit = "s"
        texts = [text.replace("T", " ") for text in np.datetime_as_string(self.times, unit).tolist()]
        if self.offsets is not None:
            texts = [text + _offset_text(offset) for text, offset in zip(texts, self.offsets.tolist(), strict=True)]
        return np.array(texts, dtype=object)


def time_of_day(times: np.ndarray) -> np.ndarray:
    return times.astype(np.int64) % DAY


def weekday(times: np.ndarray) -> np.ndarray:
    return np.round(7 * place_in_cycle(times, "weekday")).astype(np.int64)


def is_open(times: np.ndarray, frequency: Frequency) -> np.ndarray:
    """Mark the times that are on a weekday and at a time of day with steps."""
    marks = np.isin(weekday(times), frequency.get("weekdays", range(7)))
    if "opening_times" in frequency:
        marks &= np.isin(time_of_day(times), frequency["opening_times"])
    return marks


def times_in_months(months: np.ndarray, frequency: Frequency) -> np.ndarray:
    """Return the time of the step in each of `months`, which are datetime64[M]."""
    first_days = months.astype("datetime64[D]")
    last_days = (months + 1).astype("datetime64[D]") - 1
    day = frequency["day_of_month"]
    if isinstance(day, int):
        days = np.minimum(first_days + day - 1, last_days)
    elif day == "last":
        days = last_days
    elif day == "last business day":
        days = np.busday_offset(last_days, 0, roll="backward")
    else:
        days = np.busday_offset(first_days, 0, roll="forward")
    return days.astype("datetime64[ms]") + frequency["time_of_day"]


def describe(frequency: Frequency) -> str:
    """Return text such as '3 months' or '1 day (Mon, Tue, Wed, Thu, Fri)'."""
    step = frequency["step"]
    units = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": 60 * SECOND, "second": SECOND, "millisecond": 1}
    if frequency["unit"] == "month":
        units = {"year": 12, "month": 1}
    unit = next(unit for unit, length in units.items() if step % length == 0)
    count = step // units[unit]
    text = f"1 {unit}" if count == 1 else f"{count} {unit}s"
    if "weekdays" in frequency:
        names = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
        text += f" ({', '.join(names[day] for day in frequency['weekdays'])})"
    if "opening_times" in frequency:
        text += f" ({len(frequency['opening_times'])} a day)"
    return text


def _next_open_times(last: np.datetime64, count: int, frequency: Frequency) -> np.ndarray:
    num_candidates = count
    while True:
        candidates = last + frequency["step"] * np.arange(1, num_candidates + 1)
        open_times = candidates[is_open(candidates, frequency)]
        if len(open_times) >= count:
            return open_times[:count]
        num_candidates *= 2


def _offset_text(offset: int) -> str:
    hours, minutes = divmod(abs(offset) // (60 * SECOND), 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
