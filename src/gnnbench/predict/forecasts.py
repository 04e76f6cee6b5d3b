"""A forecast for each node and step ahead."""

import numpy as np
from numpy import ndarray

from gnnbench.predict.request import Request
from gnnbench.predict.trained import Columns, Trained, decoded
from gnnbench.sizes import check_memory
from gnnbench.tasks.settings import ForecastSettings

BYTES_PER_EXAMPLE_ROW = 200  # at the peak of building and writing the table


def forecast_table(trained: Trained, request: Request) -> Columns:
    settings = trained.config.task
    assert isinstance(settings, ForecastSettings)
    if request.examples:
        return _examples(trained, settings)
    num_steps = 0 if trained.data.series is None else len(trained.data.series)
    last_window = np.array([num_steps - settings.window])
    forecasts = [decoded(method, last_window) for method in trained.methods(hold_out=False)]
    return _rows(trained, np.mean(forecasts, axis=0), last_window + settings.window, settings.horizon)


def _examples(trained: Trained, settings: ForecastSettings) -> Columns:
    """The windows behind the first run's scores. `origin` counts the steps up to and including a window's last."""
    method = next(trained.methods())
    task = method.task
    sizes = [examples.y.size for examples in task.examples.values()]
    check_memory(f"A table of {sum(sizes):,} examples", sum(sizes) * BYTES_PER_EXAMPLE_ROW, "Leave out --examples.")
    values = decoded(method, task.eval_items)
    origins = task.eval_items + settings.window
    return _rows(trained, values, origins, settings.horizon) | {
        "origin": origins.repeat(values.shape[1]),
        "label": np.concatenate([examples.y.ravel() for examples in task.examples.values()]),
        "split": np.repeat(list(task.examples), sizes),
    }


def _rows(trained: Trained, values: ndarray, origins: ndarray, horizon: int) -> Columns:
    """From [windows, N * horizon], a row for each window, node and step ahead."""
    window, node, step = np.indices((len(values), trained.data.num_nodes, horizon)).reshape(3, -1)
    columns = {"id": trained.node_ids[node], "step": step + 1}
    calendar = trained.data.calendar
    if calendar is not None:
        columns["time"] = calendar.extended(horizon).as_text()[origins[window] + step]
    return columns | {"prediction": values.ravel()}
