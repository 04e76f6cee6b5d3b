"""Summer time in a series whose times do not say their zone: an hour that is skipped, and one that comes twice."""

import numpy as np

from gnnbench.data.calendars import HOUR, time_of_day, weekday
from gnnbench.data.files.series.frequencies import commonest_step

SUNDAY = 6
LATEST_CHANGE = 3 * HOUR  # after midnight
# From and to (month, day): when Europe, North America, Australia and New Zealand change their clocks.
FORWARD_SEASONS = (((3, 8), (4, 7)), ((9, 24), (10, 7)))
BACKWARD_SEASONS = (((10, 25), (11, 7)), ((4, 1), (4, 7)))


def clock_offsets(times: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return int64 [R]: the milliseconds by which each row's clock is ahead of the earliest one's.

    `times` are datetime64[ms]. Of two rows with the same time and node, the order in the file says which is earlier.
    """
    offsets = np.zeros(len(times), np.int64)
    distinct = np.unique(times)
    step = commonest_step(distinct.astype(np.int64))
    if HOUR % step:
        return offsets

    is_after_skipped_hour = np.diff(distinct.astype(np.int64)) == HOUR + step
    resumed = distinct[1:][is_after_skipped_hour]
    skipped = resumed[time_of_day(resumed) % HOUR < step] - HOUR
    for start in skipped[_may_change(skipped, FORWARD_SEASONS)]:
        offsets[times > start] += HOUR

    runs_backwards = times[0] > times[-1]
    hours = np.unique(distinct.astype("datetime64[h]")).astype("datetime64[ms]")
    for start in hours[_may_change(hours, BACKWARD_SEASONS)]:
        rows = np.flatnonzero((times >= start) & (times < start + HOUR))
        rows = rows[::-1] if runs_backwards else rows
        _, first_places = np.unique([times[rows].astype(np.int64), nodes[rows]], axis=1, return_index=True)
        repeats = np.delete(rows, first_places)
        if 2 * len(repeats) >= len(first_places):  # a few would be mistakes
            offsets[repeats] -= HOUR
            offsets[times >= start + HOUR] -= HOUR
    return offsets


def _may_change(times: np.ndarray, seasons: tuple[tuple[tuple[int, int], tuple[int, int]], ...]) -> np.ndarray:
    """Return the positions of the `times` that are early on a Sunday in one of the `seasons`."""
    is_early_on_sunday = (weekday(times) == SUNDAY) & (time_of_day(times) < LATEST_CHANGE + HOUR)
    positions = []
    for position in np.flatnonzero(is_early_on_sunday):
        time = times[position].item()
        if any(first <= (time.month, time.day) <= last for first, last in seasons):
            positions.append(position)
    return np.array(positions, np.int64)
