"""Put heavy-tailed columns, such as view counts and money, on a log-like scale.

Standardising alone would leave nearly all of such a column at one value, and a few rows far away.
"""

import logging
from dataclasses import replace
from typing import TypedDict

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features
from gnnbench.data.files.words import first_few
from gnnbench.sizes import row_blocks
from gnnbench.tasks.columns import column_name, count_known, quantiles, sample, without_zeros
from gnnbench.tasks.features import Fitted

log = logging.getLogger(__name__)

# These three are about the values' distances from their median, not counting the values that equal it.
MIN_VALUES = 20
MIN_RMS_OVER_MEDIAN = 3  # 1.5 for a normal column, 2.2 for an exponential one, 3.8 for a standard log-normal one
MIN_KURTOSIS = 6  # 3 for a normal column; two clusters far apart pass the test above, and fail this one
NEAR_ZERO = 3  # a median within so many median distances of zero means that the column counts from zero


class LogScale(TypedDict):
    """The map asinh((value - centre) / unit): linear near the centre, and a logarithm on both sides of it."""

    column: int
    name: str
    centre: float
    unit: float


def unskewed(data: Dataset, seen: ndarray, fitted: Fitted) -> Dataset:
    """Choose and fit the maps on the nodes that `seen` [N] marks and their edges, and apply them to all."""
    if data.plain_features is not None and not fitted.is_of_finished_run:
        fitted.get_or_fit("log_scales", lambda: _fit(data, seen))
    if data.x is not None:
        data = replace(data, x=on_log_scales(data.x, "x", fitted))
    if data.edge_attr is not None:
        data = replace(data, edge_attr=on_log_scales(data.edge_attr, "edge_attr", fitted))
    return data


def on_log_scales(x: Features, array_name: str, fitted: Fitted) -> Features:
    """Return `x` with the maps that were fitted for that array. Gaps stay gaps, and zeros stay zeros."""
    scales: list[LogScale] = fitted.values.get("log_scales", {}).get(array_name, [])
    if not scales:
        return x
    columns = np.array([scale["column"] for scale in scales])
    centres = np.array([scale["centre"] for scale in scales])
    units = np.array([scale["unit"] for scale in scales])
    if isinstance(x, ndarray):
        x = x.copy()
        for rows in row_blocks(*x.shape):
            x[rows, columns] = _mapped(x[rows, columns], centres, units)
        return x
    scale_of_column = np.full(x.shape[1], -1, np.int32)
    scale_of_column[columns] = np.arange(len(columns))
    entries = np.flatnonzero(scale_of_column[x.indices] >= 0)
    scale_of_entry = scale_of_column[x.indices[entries]]
    values = x.data.copy()
    values[entries] = _mapped(values[entries], centres[scale_of_entry], units[scale_of_entry])
    return sp.csr_array((values, x.indices.copy(), x.indptr.copy()), x.shape)


def _mapped(values: ndarray, centres: ndarray, units: ndarray) -> ndarray:
    """The second term keeps zero at zero, and so a sparse matrix sparse."""
    return np.arcsinh((values - centres) / units) + np.arcsinh(centres / units)


def _fit(data: Dataset, seen: ndarray) -> dict[str, list[LogScale]]:
    plain = set(data.plain_features or ())
    scales = {}
    for array_name, x, unscaled, names in (
        ("x", data.x, data.unscaled, data.x_names),
        ("edge_attr", data.edge_attr, data.edge_unscaled, data.edge_attr_names),
    ):
        if x is None or unscaled is None:
            continue
        named = {column: column_name(names, array_name, column) for column in np.flatnonzero(unscaled).tolist()}
        candidates = {column: name for column, name in named.items() if name not in plain}
        rows = np.flatnonzero(seen if array_name == "x" else seen[data.edge_index[1]])
        if candidates and len(rows):
            scales[array_name] = _log_scales(x, rows, candidates)
    skewed = list(dict.fromkeys(scale["name"] for of_array in scales.values() for scale in of_array))
    if skewed:
        log.info("Skewed, so put on a log scale (unless in dataset.numbers): %s", first_few(skewed))
    return scales


def _log_scales(x: Features, rows: ndarray, candidates: dict[int, str]) -> list[LogScale]:
    """A map for each of the `candidates`, by column and name, that has a heavy tail."""
    columns = np.array(list(candidates))
    values = sample(x, rows, columns)
    [median] = quantiles(values, 0.5)
    distances = without_zeros(abs(values - median))
    [median_distance] = quantiles(distances, 0.5)

    count = count_known(distances)
    squares = np.square(distances / median_distance)
    mean_square = np.nansum(squares, axis=0) / count.clip(min=1)
    mean_fourth_power = np.nansum(np.square(squares), axis=0) / count.clip(min=1)
    is_wide = mean_square > MIN_RMS_OVER_MEDIAN**2
    has_tail = mean_fourth_power > MIN_KURTOSIS * mean_square**2
    is_skewed = (count >= MIN_VALUES) & is_wide & has_tail

    centres = np.where(abs(median) <= NEAR_ZERO * median_distance, 0, median)[is_skewed]
    [units] = quantiles(without_zeros(abs(values[:, is_skewed] - centres)), 0.25)
    return [
        LogScale(column=column, name=candidates[column], centre=centre, unit=unit)
        for column, centre, unit in zip(columns[is_skewed].tolist(), centres.tolist(), units.tolist(), strict=True)
    ]
