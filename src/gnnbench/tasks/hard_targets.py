"""Tell from training labels whether a target has a rare class or a heavy tail, and adapt the target to that."""

import logging
from typing import NotRequired, TypedDict

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Labels
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.value_scales import ColumnScale, has_heavy_tail, scale_for

log = logging.getLogger(__name__)

RARE_RATIO = 9  # a class is rare beside one that is this many times as large
MOST_NAMES = 3  # in a note


class Adaptation(TypedDict):
    """What `fitted.json` holds of it. It is empty for an ordinary target."""

    metric: NotRequired[str]  # in place of the usual default
    has_rare_class: NotRequired[bool]
    positive: NotRequired[int]  # the rare one of two classes
    columns: NotRequired[list[ColumnScale]]


def adaptation_for(labels: Labels, train_y: ndarray, first_train_y: ndarray, options: TaskOptions) -> Adaptation:
    """`first_train_y` is of the job's first run. It settles the metric, which all the runs must share."""
    if labels.kind == "classes":
        return _for_classes(labels, first_train_y, options)
    if labels.kind == "labels":
        return _for_flags(first_train_y)
    return _for_values(labels, train_y, first_train_y, options)


def is_rare(share: float) -> bool:
    """Whether one of the two answers of a yes-or-no label is rare."""
    return max(share, 1 - share) >= RARE_RATIO * min(share, 1 - share)


def _for_classes(labels: Labels, y: ndarray, options: TaskOptions) -> Adaptation:
    """Many classes of unequal sizes are ordinary. Accuracy misleads only where always naming one does well."""
    counts = np.bincount(y, minlength=len(labels.names))
    largest = counts.max()
    num_others = len(y) - largest
    num_other_classes = max(np.count_nonzero(counts) - 1, 1)
    if largest <= num_others or largest * num_other_classes < RARE_RATIO * num_others:
        return Adaptation()

    if len(counts) == 2:
        rare = int(counts.argmin())
        adaptation = Adaptation(metric="average_precision", has_rare_class=True, positive=rare)
        finding = f"Class '{labels.names[rare]}' is rare: {counts[rare] / len(y):.1%}"
    else:
        adaptation = Adaptation(metric="f1_macro", has_rare_class=True)
        finding = f"All classes are rare beside '{labels.names[counts.argmax()]}', which has {largest / len(y):.1%}"
    log.info(
        "%s of the training labels. So %sthe probabilities and the threshold are fitted on validation (adapt_target).",
        finding,
        "" if options.metric else f"the metric is {adaptation['metric']}, and ",
    )
    return adaptation


def _for_flags(y: ndarray) -> Adaptation:
    """Their usual metric is a ranking's, which suits a rare label as it is."""
    known_columns = (column[~np.isnan(column)] for column in y.T)
    num_rare = sum(is_rare(float(known.mean())) for known in known_columns if len(known))
    if not num_rare:
        return Adaptation()
    log.info(
        "One answer is rare in %d of the %d yes-or-no labels. So the probabilities and the thresholds are fitted on "
        "validation (adapt_target).",
        num_rare,
        y.shape[1],
    )
    return Adaptation(has_rare_class=True)


def _for_values(labels: Labels, y: ndarray, first_y: ndarray, options: TaskOptions) -> Adaptation:
    adaptation = Adaptation()
    is_heavy = [has_heavy_tail(column) for column in first_y.T]
    # A log-like scale aims at the median, as MAE does. RMSE wants the mean, and a user's loss may want anything.
    allows_log_scale = options.metric in (None, "mae") and not options.has_own_loss
    columns = [scale_for(column, heavy and allows_log_scale) for column, heavy in zip(y.T, is_heavy, strict=True)]
    if any(column["lowest"] is not None for column in columns):
        adaptation["columns"] = columns

    steps = []
    if any(is_heavy) and not options.metric:
        adaptation["metric"] = "mae"
        steps.append("the metric is mae")
    if any(column["unit"] is not None for column in columns):
        steps += ["it is learnt on a log-like scale", "predictions stay within the training values' range"]
    if steps:
        log.info("The target has a heavy tail%s. So %s (adapt_target).", _in_columns(is_heavy, labels), _listed(steps))
    is_limited = [column["lowest"] is not None and column["unit"] is None for column in columns]
    if any(is_limited):
        are_shares = all(columns[k]["highest"] for k in np.flatnonzero(is_limited))
        log.info(
            "Predictions%s are kept %s, as the training values are (adapt_target).",
            _in_columns(is_limited, labels),
            "from 0 to 1" if are_shares else "from 0 up",
        )
    return adaptation


def _in_columns(is_meant: list[bool], labels: Labels) -> str:
    if all(is_meant):
        return ""
    names = [labels.names[k] for k in np.flatnonzero(is_meant)]
    return f" in {len(names)} columns" if len(names) > MOST_NAMES else f" in {_listed(names)}"


def _listed(words: list[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
