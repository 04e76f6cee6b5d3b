"""Learning curves averaged over runs that stop at different epochs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnbench.errors import UserError
from gnnbench.report.jobs import MALFORMED_JSON_ERRORS, RunScores

MAX_POINTS = 400  # more than a panel has pixels for


@dataclass(frozen=True)
class MeanCurve:
    epochs: np.ndarray  # counted from 1
    mean: np.ndarray
    std: np.ndarray


MeanCurves = dict[str, MeanCurve]  # by name, such as "loss/train"


def mean_curves(runs: Sequence[RunScores]) -> MeanCurves:
    """Average each curve over the runs that have it. The result is empty for a method that trains no epochs."""
    curves_by_name = defaultdict(list)
    for run in runs:
        for name, curve in _read_curves(run).items():
            curves_by_name[name].append(curve)
    averages = {name: average(curves) for name, curves in curves_by_name.items()}
    return {name: curve for name, curve in averages.items() if len(curve.epochs)}


def _read_curves(run: RunScores) -> dict[str, np.ndarray]:
    """Return no curves if their file is missing or damaged, since the run's scores still count."""
    try:
        curves = run.folder.run(run.seed).curves()
        # `reshape` refuses anything but a flat list.
        return {name: np.array(values, float).reshape(len(values)) for name, values in curves.items()}
    except (UserError, *MALFORMED_JSON_ERRORS):
        return {}


def average(curves: Sequence[np.ndarray]) -> MeanCurve:
    """Average the epochs at which at least half of the runs have a value: the few that last longest are not typical."""
    longest = max(map(len, curves))
    values = np.full((len(curves), longest), np.nan)
    for row, curve in zip(values, curves, strict=True):
        row[: len(curve)] = np.where(np.isfinite(curve), curve, np.nan)
    runs_at_epoch = np.isfinite(values).sum(axis=0)
    kept = np.flatnonzero(runs_at_epoch >= len(curves) / 2)
    if len(kept) > MAX_POINTS:
        evenly_spaced = np.linspace(0, len(kept) - 1, MAX_POINTS).astype(int)
        kept = kept[evenly_spaced]
    mean = np.nanmean(values[:, kept], axis=0)
    sum_of_squares = np.nansum((values[:, kept] - mean) ** 2, axis=0)
    degrees_of_freedom = np.maximum(runs_at_epoch[kept] - 1, 1)
    return MeanCurve(epochs=kept + 1, mean=mean, std=np.sqrt(sum_of_squares / degrees_of_freedom))
