"""A prediction for every node, edge or graph."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import SPLITS, Labels
from gnnbench.jobs.roster import UNUSED, roles_of
from gnnbench.predict.request import Request
from gnnbench.predict.trained import Columns, Trained
from gnnbench.sizes import check_memory, row_blocks
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.targets import Classes, Flags
from gnnbench.tasks.task import Task
from gnnbench.transforms.ids import NEW

# The mean over the runs in double precision, and three copies in single precision while a network works.
BYTES_PER_PREDICTION = 8 + 3 * 4


class MeanPredictions(NamedTuple):
    mean: ndarray  # [M, K] over the runs: probabilities, or values in the data's units
    roles: list[ndarray]  # for each run, each item's role in its training
    task: Task  # of one of the runs, but its target is for `mean`: it has the runs' mean thresholds, and no calibration


def label_table(trained: Trained, request: Request) -> Columns:
    return label_columns(trained, mean_predictions(trained))


def mean_predictions(trained: Trained) -> MeanPredictions:
    """With the items in the caller's order."""
    labels = trained.data.labels
    assert labels is not None
    num_rows = len(labels.y)
    width = len(labels.names)
    check_memory(
        f"A table of {num_rows:,} rows with {width:,} predicted values in each",
        num_rows * width * BYTES_PER_PREDICTION,
        "Predict a part of the data at a time, or use a machine with more memory.",
    )
    mean = np.zeros((num_rows, width), order="F")  # by columns, so that writing them copies none
    items = trained.node_of_row if labels.level == "node" else np.arange(num_rows)
    roles = []
    thresholds = []
    for method in trained.methods():
        task = method.task
        assert isinstance(task, LabelledTask)
        outputs = method.predict(items)
        for rows in row_blocks(num_rows, width):
            mean[rows] += task.target.decode(outputs[rows].astype(np.float64))
        del outputs
        roles.append(roles_of(task))
        thresholds.append(task.target.thresholds)
    mean /= len(roles)
    mean_thresholds = None if None in thresholds else np.array(thresholds).mean(axis=0).tolist()
    task.target = replace(task.target, calibration=None, thresholds=mean_thresholds)
    roles_in_training = trained.new.roles() if trained.new else None
    return MeanPredictions(mean, roles_in_training or roles, task)


def label_columns(trained: Trained, predictions: MeanPredictions) -> Columns:
    labels = trained.given.labels
    assert labels is not None
    columns = trained.item_ids() | _predictions(labels, predictions)
    if len(labels.known):
        columns |= _true_labels(labels)
    columns["split"] = _split_names(predictions.roles)
    if trained.new and trained.new.items is not None:
        columns["new"] = trained.new.items == NEW
    return {name: column[trained.rows_to_predict] for name, column in columns.items()}


def _split_names(roles: list[ndarray]) -> ndarray:
    splits = np.minimum(roles, UNUSED)
    runs_agree = (splits == splits[0]).all(axis=0)
    return np.where(runs_agree, np.array([*SPLITS, "none"])[splits[0]], "mixed")


def _predictions(labels: Labels, predictions: MeanPredictions) -> Columns:
    mean = predictions.mean
    target = predictions.task.target
    if isinstance(target, Flags):
        decisions = _columns("prediction", target.decide(mean).astype(np.int8), labels)
    elif isinstance(target, Classes):
        # In blocks, because deciding all at once would copy the matrix.
        classes = np.concatenate([target.decide(mean[rows]) for rows in row_blocks(*mean.shape)])
        decisions = {"prediction": np.array(labels.names)[classes]}
    else:
        return _columns("prediction", mean, labels)
    return decisions | _columns("probability", mean, labels)


def _true_labels(labels: Labels) -> Columns:
    if labels.kind == "classes":
        return {"label": np.array([*labels.names, ""])[labels.y]}  # a missing label is -1
    return _columns("label", labels.y, labels)


def _columns(prefix: str, matrix: ndarray, labels: Labels) -> Columns:
    """One column named `prefix`, or one for each class or target."""
    if matrix.shape[1] == 1:
        return {prefix: matrix[:, 0]}
    return {f"{prefix}_{name}": column for name, column in zip(labels.names, matrix.T, strict=True)}
