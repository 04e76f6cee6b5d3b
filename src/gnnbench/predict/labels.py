"""Predictions for every node, edge or graph."""

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Labels
from gnnbench.predict.trained import Trained
from gnnbench.sizes import check_memory, row_blocks
from gnnbench.tasks.batch import Network
from gnnbench.tasks.task import Task
from gnnbench.training.trainer import outputs

Columns = dict[str, ndarray]

# The mean over the runs in double precision, and three copies in single precision while a network works.
BYTES_PER_PREDICTION = 8 + 3 * 4


def predicted(task: Task, network: Network, items: ndarray) -> ndarray:
    """Probabilities, or values in the data's units. In double precision, so that sure ones keep their order."""
    return task.target.decode(outputs(network, task.batches(items)).cpu().double().numpy())


def item_ids(trained: Trained) -> Columns:
    data, labels = trained.data, trained.data.labels
    if trained.task == "graph" and labels:
        return {"id": np.arange(len(labels.y)) if data.graph_ids is None else data.graph_ids}
    if trained.task == "edge" and labels and labels.pairs is not None:
        return pair_ids(trained, (labels.pairs if labels.typed_pairs is None else labels.typed_pairs).T)
    return {"id": trained.node_ids}


def pair_ids(trained: Trained, pairs: ndarray) -> Columns:
    return {"id": trained.node_ids[pairs[:, 0]], "other_id": trained.node_ids[pairs[:, 1]]}


def predict_labels(trained: Trained) -> Columns:
    labels = trained.data.labels
    assert labels is not None
    num_rows, width = len(labels.y), len(labels.names)
    check_memory(
        f"A table of {num_rows:,} rows with {width:,} predicted values in each",
        num_rows * width * BYTES_PER_PREDICTION,
        "Predict a part of the data at a time, or use a machine with more memory.",
    )
    mean, splits = np.zeros((num_rows, width), order="F"), []  # by columns, so that writing them copies none
    for task, network in trained.runs():
        _add_predictions(mean, task, network)
        splits.append(np.full(len(labels.y), "none", "U5"))
        for name, examples in task.examples.items():
            splits[-1][examples.items] = name
    mean /= len(splits)
    split = np.where((np.array(splits) == splits[0]).all(axis=0), splits[0], "mixed")
    return item_ids(trained) | _columns(labels, mean, known=not trained.is_new) | {"split": split}


def _add_predictions(total: ndarray, task: Task, network: Network) -> None:
    """As `total += predicted(...)` for all the items, without its temporary copies in double precision."""
    out = outputs(network, task.batches(np.arange(len(total)))).cpu()
    for rows in row_blocks(*total.shape):
        total[rows] += task.target.decode(out[rows].double().numpy())


def _columns(labels: Labels, mean: ndarray, known: bool) -> Columns:
    def each(prefix: str, matrix: ndarray) -> Columns:
        if matrix.shape[1] == 1:
            return {prefix: matrix[:, 0]}
        return {f"{prefix}_{name}": column for name, column in zip(labels.names, matrix.T, strict=True)}

    if labels.kind == "classes":
        names = np.array([*labels.names, ""])  # a missing label is -1
        # A whole `argmax` would copy the matrix.
        likeliest = np.concatenate([mean[rows].argmax(axis=1) for rows in row_blocks(*mean.shape)])
        return {"prediction": names[likeliest], **each("probability", mean)} | (
            {"label": names[labels.y]} if known else {}
        )
    truth = each("label", labels.y) if known else {}
    if labels.kind == "labels":
        return each("prediction", (mean > 0.5).astype(np.int8)) | each("probability", mean) | truth
    return each("prediction", mean) | truth
