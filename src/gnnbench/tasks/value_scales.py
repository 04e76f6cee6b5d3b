"""Values on a scale that suits them: within their limits, and log-like if their tail is heavy."""

import math
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy import ndarray

from gnnbench.tasks.targets import Values

TAIL = 0.05  # of the values: those furthest from the median
# Of the total distance from the median, the tail has 15% if the values are normal, 24% if they are exponential,
# and 34% if their logarithms are standard normal.
HEAVY_SHARE = 0.3
MIN_VALUES_TO_JUDGE = 20
NEARLY_ONE = 0.9  # values below this may be small amounts, and not shares


class ColumnScale(TypedDict):
    lowest: float | None  # that a prediction may be
    highest: float | None
    origin: float  # of a log-like scale, which is asinh((y - origin) / unit)
    unit: float | None  # None keeps the plain scale


@dataclass
class ScaledValues(Values):
    """Its `mean` and `std` are those of the values on the columns' scales."""

    columns: tuple[ColumnScale, ...] = ()

    def encode(self, y: ndarray) -> ndarray:
        return super().encode(on_scales(y, self.columns)).astype(y.dtype)

    def decode(self, outputs: ndarray) -> ndarray:
        values = super().decode(self.calibrated(outputs).astype(np.float64))
        for values_of_column, column in zip(values.T, self.columns, strict=True):
            if column["unit"] is not None:
                with np.errstate(over="ignore"):  # the limits bring it back
                    values_of_column[:] = column["origin"] + column["unit"] * np.sinh(values_of_column)
            if column["lowest"] is not None:
                values_of_column[:] = values_of_column.clip(column["lowest"], column["highest"])
        return values


def on_scales(y: ndarray, columns: tuple[ColumnScale, ...]) -> ndarray:
    scaled = y.astype(np.float64)
    for values, column in zip(scaled.T, columns, strict=True):
        if column["unit"] is not None:
            values[:] = np.arcsinh((values - column["origin"]) / column["unit"])
    return scaled


def has_heavy_tail(values: ndarray) -> bool:
    """Values at the median do not count: a column of mostly zeros is judged by the rest."""
    known = _known(values)
    if len(known) < MIN_VALUES_TO_JUDGE:
        return False
    distances = np.sort(np.abs(known - np.median(known)))
    distances = distances[distances > 0]
    if len(distances) < MIN_VALUES_TO_JUDGE:
        return False
    tail = distances[-math.floor(TAIL * len(distances)) :]
    return bool(tail.sum() >= HEAVY_SHARE * distances.sum())


def scale_for(values: ndarray, on_log_scale: bool) -> ColumnScale:
    """From one column's training values."""
    known = _known(values)
    is_never_negative = len(known) > 0 and known.min() >= 0
    if on_log_scale and len(np.unique(known)) > 1:
        origin = float(known.min() if is_never_negative else np.median(known))
        distances = np.abs(known - origin)
        unit = float(np.median(distances[distances > 0]))
        # On this scale a small error multiplies a value, so no prediction may pass the record.
        return ColumnScale(lowest=float(known.min()), highest=float(known.max()), origin=origin, unit=unit)
    if not is_never_negative:
        return ColumnScale(lowest=None, highest=None, origin=0.0, unit=None)
    are_shares = NEARLY_ONE <= known.max() <= 1
    return ColumnScale(lowest=0.0, highest=1.0 if are_shares else None, origin=0.0, unit=None)


def _known(values: ndarray) -> ndarray:
    return values[~np.isnan(values)].astype(np.float64)
