"""The last step of fitting a hard target: from a method's validation outputs to a calibration and thresholds."""

import logging
from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.tasks import calibration, metrics, thresholds
from gnnbench.tasks.targets import Classes, Flags, Metric, Target
from gnnbench.tasks.task import Task
from gnnbench.tasks.value_scales import ScaledValues

log = logging.getLogger(__name__)

PRIOR_COUNT = 0.5  # added to each class, so that no share is 0 or 1


def finish_target(task: Task, val_outputs: ndarray) -> None:
    """Fit the task's target to its method, and keep the fit for `predict`."""
    task.target = finished_target(task, val_outputs)
    if task.target.calibration is not None:
        task.fitted.values["calibration"] = task.target.calibration
    if task.target.thresholds is not None:
        task.fitted.values["thresholds"] = task.target.thresholds
        _log_threshold(task, val_outputs)


def finished_target(task: Task, val_outputs: ndarray) -> Target:
    """The task's target, fitted to one method's outputs. An ordinary target is returned as it is."""
    target = replace(task.target, calibration=None, thresholds=None)
    train_y = task.examples["train"].y
    y = task.examples["val"].y
    if isinstance(target, ScaledValues) and task.metric == "mae" and not task.options.has_own_loss:
        return replace(target, calibration=calibration.for_values(target, val_outputs, y, train_y))
    if not task.adaptation.get("has_rare_class"):
        if type(target) is Flags and task.metric == "f1_macro" and task.options.fits_thresholds:
            target.thresholds = thresholds.for_f1(target.decode(val_outputs), y)
        return target

    if isinstance(target, Classes):
        counts = class_counts(train_y, target.channels)
        shares = counts / counts.sum()
        target.calibration = calibration.for_classes(val_outputs, y, shares)
        choose_thresholds = thresholds.for_classes
    else:
        shares = yes_shares(train_y).astype(np.float64)
        target.calibration = calibration.for_flags(val_outputs, y, shares)
        choose_thresholds = thresholds.for_flags
    if task.metric in ("accuracy", "f1_micro"):  # for these, the likeliest answer is the best
        target.thresholds = [1 / target.channels if isinstance(target, Classes) else 0.5] * target.channels
    else:
        target.thresholds = choose_thresholds(target.decode(val_outputs), y, shares, _goal(task))
    return target


def class_counts(y: ndarray, num_classes: int) -> ndarray:
    """How often each class occurs, with the prior added."""
    return np.bincount(y, minlength=num_classes) + PRIOR_COUNT


def yes_shares(y: ndarray) -> ndarray:
    """For each yes-or-no label, the share of yeses among its known answers, with the prior added."""
    yeses = np.nansum(y, axis=0) + PRIOR_COUNT
    answers = np.isfinite(y).sum(axis=0) + 2 * PRIOR_COUNT
    return yeses / answers


def _log_threshold(task: Task, val_outputs: ndarray) -> None:
    target = task.target
    if not isinstance(target, Classes) or target.channels > 2 or target.thresholds is None:
        return
    seed = task.options.seed
    y = task.examples["val"].y
    threshold = target.thresholds[target.positive]
    log.info("Seed %d predicts the rare class where its probability is above %.3g.", seed, threshold)
    num_rare = np.count_nonzero(y == target.positive)
    if num_rare < thresholds.MIN_RARE_ITEMS:
        log.warning("Validation has only %d of the rare class, too few to rely on. Try a larger split.val.", num_rare)
    elif target.score("roc_auc", val_outputs, y) <= 0.5:
        log.warning("Seed %d ranks the rare class no better than chance on validation.", seed)


def _goal(task: Task) -> Metric | None:
    """The task's metric as a score of decisions, if it is one."""
    is_flags = isinstance(task.target, Flags)
    own = task.options.own_metrics.get(task.metric)
    if own is None:
        return {"mcc": metrics.mcc, "f1_macro": metrics.f1 if is_flags else metrics.f1_macro}.get(task.metric)
    if own.input != "classes" or (is_flags and not own.per_column):
        return None
    sign = -1 if own.lower_is_better else 1
    return lambda predicted, y: sign * own.function(predicted.astype(np.int64), y.astype(np.int64))
