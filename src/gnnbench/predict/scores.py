"""Score the predictions against the labels that have arrived since training."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray
from scipy.special import logit

from gnnbench.errors import UserError
from gnnbench.jobs.roster import UNLABELLED
from gnnbench.predict.labels import MeanPredictions, mean_predictions
from gnnbench.predict.trained import Trained
from gnnbench.tasks.targets import Classes, Flags, Target

NO_TELLING = (
    "Without the ids of both the training data and this data, there is no telling which of its labels the model "
    "was trained on, so they are not scored."
)


def new_label_scores(trained: Trained) -> dict[str, float]:
    """`rows`, the number of labelled rows whose label training did not have, and if there are any, their scores."""
    if trained.config.task.labels_on is None:
        task = trained.config.names.task
        raise UserError(f"Only labels on nodes, edges or graphs can be scored, and this model is of task={task}.")
    rows = _rows_with_new_labels(trained)
    if rows is None:
        raise UserError(NO_TELLING)
    if not len(rows):
        return {"rows": 0}
    predictions = mean_predictions(trained)
    score = _scorer(trained, predictions, rows)
    return {"rows": len(rows)} | {metric: score(metric) for metric in predictions.task.metrics}


def describe_score(trained: Trained, predictions: MeanPredictions) -> str:
    """A sentence on the run's own metric."""
    rows = _rows_with_new_labels(trained)
    if rows is None:
        return NO_TELLING
    if not len(rows):
        return "No row has a label that training did not have, so there is nothing to score."
    metric = predictions.task.metric
    score = _scorer(trained, predictions, rows)(metric)
    value = "undefined" if np.isnan(score) else f"{score:.4f}" if abs(score) >= 0.01 else f"{score:.3g}"
    counted = "row" if len(rows) == 1 else "rows"
    return f"{metric} on the {len(rows):,} {counted} whose label training did not have: {value}"


def _rows_with_new_labels(trained: Trained) -> ndarray | None:
    """Those that are new, or were unlabelled then. None if there is no telling."""
    assert trained.given.labels is not None
    labelled = trained.given.labels.known
    if trained.new is None or not len(labelled):
        return labelled[:0]
    roles = trained.new.roles()
    return None if roles is None else labelled[roles[0][labelled] == UNLABELLED]


def _scorer(trained: Trained, predictions: MeanPredictions, rows: ndarray) -> Callable[[str], float]:
    assert trained.given.labels is not None
    y = trained.given.labels.y[rows]
    outputs = _as_outputs(predictions.mean[rows], predictions.task.target)
    return lambda metric: float(predictions.task.score(metric, outputs, y))


def _as_outputs(predicted: ndarray, target: Target) -> ndarray:
    """Undo `target.decode`, since the metrics take logits, or values in standard units."""
    limits = np.finfo(predicted.dtype)
    if isinstance(target, Classes):
        return np.log(predicted.clip(min=limits.tiny))
    if isinstance(target, Flags):
        return logit(predicted.clip(limits.tiny, 1 - limits.epsneg))
    return target.encode(predicted)
