"""Learning curves averaged over runs that stop at different epochs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnbench.errors import UserError
from gnnbench.report.jobs import MALFORMED, Outcome

MAX_POINTS = 400  # more than a panel has pixels for


@dataclass(frozen=True)
class Band:
    epochs: np.ndarray
    mean: np.ndarray
    std: np.ndarray


def bands(runs: Sequence[Outcome]) -> dict[str, Band]:
    """By curve, such as "loss/train". Runs whose curves are missing or damaged are left out."""
    series = defaultdict(list)
    for run in runs:
        try:
            curves = run.folder.run(run.seed).curves()
            arrays = {key: np.array(values, float).reshape(len(values)) for key, values in curves.items()}
        except (UserError, *MALFORMED):
            continue
        for key, values in arrays.items():
            series[key].append(values)
    return {key: band for key, curves in series.items() if len((band := average(curves)).epochs)}


def average(curves: Sequence[np.ndarray]) -> Band:
    """Only where at least half of the runs have a value: the few that last longest are not typical."""
    values = np.full((len(curves), max(map(len, curves))), np.nan)
    for row, curve in zip(values, curves, strict=True):
        row[: len(curve)] = np.where(np.isfinite(curve), curve, np.nan)
    counts = np.isfinite(values).sum(axis=0)
    kept = np.flatnonzero(2 * counts >= len(curves))
    if len(kept) > MAX_POINTS:
        kept = kept[np.linspace(0, len(kept) - 1, MAX_POINTS).astype(int)]
    mean = np.nanmean(values[:, kept], axis=0)
    squares = np.nansum((values[:, kept] - mean) ** 2, axis=0)
    return Band(kept + 1, mean, np.sqrt(squares / np.maximum(counts[kept] - 1, 1)))
