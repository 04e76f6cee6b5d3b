"""Where a time lies in the day, the week and the year."""

from typing import Literal, TypeAlias

import numpy as np

Cycle: TypeAlias = Literal["month", "weekday", "hour"]


def place_in_cycle(times: np.ndarray, cycle: Cycle) -> np.ndarray:
    """Map datetime64 [R] to [0, 1): the month's place in the year, the day's in the week, or the time's in the day."""
    if cycle == "month":
        return times.astype("datetime64[M]").astype(np.int64) % 12 / 12
    days = times.astype("datetime64[D]")
    if cycle == "weekday":
        return (days - np.datetime64("1970-01-05")).astype(np.int64) % 7 / 7  # that day was a Monday
    return (times - days) / np.timedelta64(1, "D")


def on_circle(places: np.ndarray) -> np.ndarray:
    """Return float32 [R, 2], the sine and cosine, so that December lies next to January."""
    angles = 2 * np.pi * places
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)


def as_datetimes(seconds: np.ndarray) -> np.ndarray:
    """Return datetime64[ms] for seconds since 1970, which have no gaps."""
    return np.round(seconds * 1000).astype(np.int64).astype("datetime64[ms]")
