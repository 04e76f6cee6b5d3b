"""The last hidden state of each node or graph. Runs learn unrelated spaces, so these are of the first run."""

from pathlib import Path

import numpy as np
from numpy import ndarray

from gnnbench.predict.trained import Columns, Trained


def embeddings(trained: Trained) -> Columns:
    states = _states(trained)
    data = trained.given
    types = {} if data.types is None else {"type": np.array(data.types.nodes)[data.node_type]}
    return {"id": _ids(trained), **types} | {f"e{k}": column for k, column in enumerate(states.T)}


def write_projector(trained: Trained, folder: Path) -> None:
    from torch.utils.tensorboard import SummaryWriter

    states = _states(trained)
    ids = _ids(trained)
    labels = trained.given.labels
    has_a_label_per_state = trained.config.task.labels_on in ("node", "graph")
    if labels and labels.kind == "classes" and has_a_label_per_state:
        classes = np.array([*labels.names, "none"])[labels.y]
    else:
        classes = np.full(len(ids), "none")
    rows = [[_one_line(row_id), _one_line(name)] for row_id, name in zip(ids, classes, strict=True)]
    with SummaryWriter(str(folder)) as writer:
        writer.add_embedding(states, rows, metadata_header=["id", "label"], tag=trained.config.names.model)


def _states(trained: Trained) -> ndarray:
    states = next(trained.methods(hold_out=False)).embeddings()
    is_in_given_order = trained.config.task.labels_on == "graph" or not trained.is_new_data
    return states if is_in_given_order else states[trained.node_of_row]


def _ids(trained: Trained) -> ndarray:
    return (
        trained.item_ids()["id"] if trained.config.task.labels_on == "graph" else trained.node_ids[trained.node_of_row]
    )


def _one_line(cell: object) -> str:
    """In the projector's file, a tab would end the cell."""
    return " ".join(str(cell).split())
