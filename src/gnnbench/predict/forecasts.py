"""A forecast for each node and step ahead."""

import numpy as np

from gnnbench.predict.labels import Columns, predicted
from gnnbench.predict.trained import Trained
from gnnbench.sizes import check_memory

BYTES_PER_EXAMPLE_ROW = 200  # at the peak of building and writing the table


def next_steps(trained: Trained) -> Columns:
    start = np.array([len(np.asarray(trained.data.series)) - trained.config["task"]["window"]])
    mean = np.mean([predicted(task, network, start) for task, network in trained.runs(split=False)], axis=0)
    return _rows(trained, mean)


def forecast_examples(trained: Trained) -> Columns:
    """The windows behind the first run's scores. `origin` counts the steps up to and including a window's last."""
    task, network = next(trained.runs())
    num_rows = sum(examples.y.size for examples in task.examples.values())
    check_memory(f"A table of {num_rows:,} examples", num_rows * BYTES_PER_EXAMPLE_ROW, "Leave out --examples.")
    values = predicted(task, network, task.eval_items)
    return _rows(trained, values) | {
        "origin": (task.eval_items + trained.config["task"]["window"]).repeat(values.shape[1]),
        "label": np.concatenate([examples.y.ravel() for examples in task.examples.values()]),
        "split": np.repeat(list(task.examples), [examples.y.size for examples in task.examples.values()]),
    }


def _rows(trained: Trained, values: np.ndarray) -> Columns:
    _, node, step = np.indices((len(values), trained.data.num_nodes, trained.config["task"]["horizon"])).reshape(3, -1)
    return {"id": trained.node_ids[node], "step": step + 1, "prediction": values.ravel()}
