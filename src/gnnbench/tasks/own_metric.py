"""Score outputs with a user's metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy import ndarray

from gnnbench.tasks.targets import Classes, Flags, Target, Values, mean_over_columns


@dataclass(frozen=True)
class OwnMetric:
    function: Callable[[ndarray, ndarray], float]  # from predictions and labels
    input: Literal["classes", "probabilities", "logits"]  # values to regress are always in the data's units
    per_column: bool
    lower_is_better: bool

    def score(self, target: Target, outputs: ndarray, y: ndarray) -> float:
        """Missing labels never reach the function."""
        predicted = self._predictions(target, outputs)
        if isinstance(target, Classes):
            return self.function(predicted, y)
        if isinstance(target, Values):
            width = len(target.mean)
            predicted, y = predicted.reshape(-1, width), y.reshape(-1, width)

        def on_known(known_predicted: ndarray, truth: ndarray) -> float:
            return self.function(known_predicted, truth if isinstance(target, Values) else truth.astype(np.int64))

        if self.per_column:
            return mean_over_columns(on_known, predicted, y)
        is_complete = ~np.isnan(y).any(axis=1)
        return on_known(predicted[is_complete], y[is_complete]) if is_complete.any() else np.nan

    def _predictions(self, target: Target, outputs: ndarray) -> ndarray:
        if not isinstance(target, Classes | Flags) or self.input == "probabilities":
            return target.decode(outputs.astype(np.float64))
        if self.input == "logits":
            return target.calibrated(outputs)
        return target.decisions(outputs).astype(np.int64)
