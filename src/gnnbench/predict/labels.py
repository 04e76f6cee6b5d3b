"""A prediction for every node, edge or graph."""

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Labels
from gnnbench.predict.request import Request
from gnnbench.predict.trained import Columns, Trained
from gnnbench.sizes import check_memory, row_blocks
from gnnbench.tasks.task import Task

# The mean over the runs in double precision, and three copies in single precision while a network works.
BYTES_PER_PREDICTION = 8 + 3 * 4


def label_table(trained: Trained, request: Request) -> Columns:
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
    splits = []
    for method in trained.methods():
        outputs = method.predict(np.arange(num_rows))
        for rows in row_blocks(num_rows, width):
            mean[rows] += method.task.target.decode(outputs[rows].astype(np.float64))
        del outputs
        splits.append(_split_of_each_item(method.task, num_rows))
    mean /= len(splits)

    columns = trained.item_ids() | _predictions(labels, mean)
    if not trained.is_new_data:
        columns |= _true_labels(labels)
    runs_agree = (np.array(splits) == splits[0]).all(axis=0)
    return columns | {"split": np.where(runs_agree, splits[0], "mixed")}


def _split_of_each_item(task: Task, num_items: int) -> ndarray:
    splits = np.full(num_items, "none", "U5")
    for split, examples in task.examples.items():
        splits[examples.items] = split
    return splits


def _predictions(labels: Labels, mean: ndarray) -> Columns:
    if labels.kind == "values":
        return _columns("prediction", mean, labels)
    if labels.kind == "labels":
        decisions = _columns("prediction", (mean > 0.5).astype(np.int8), labels)
    else:
        # In blocks, because a whole `argmax` would copy the matrix.
        likeliest = np.concatenate([mean[rows].argmax(axis=1) for rows in row_blocks(*mean.shape)])
        decisions = {"prediction": np.array(labels.names)[likeliest]}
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
