"""What the tests of model=auto on edges, graphs and forecasts share."""

import kit
import numpy as np

from gnnbench.jobs import build
from gnnbench.tables.choose import table_for
from gnnbench.tasks.features import Fitted


def settings(task, *overrides):
    return kit.config("dataset=memory", f"task={task}", "model=auto", "model.effort=0.15", "threads=1", *overrides)


def table(task, data, *overrides):
    return table_for(build.task(settings(task, *overrides), data, seed=0))


def fit(task, data, folder, *overrides):
    """Gives the fitted ensemble, which is also saved in `folder`, and its members' records."""
    config = settings(task, "device=cpu", *overrides)
    method = build.method(config, build.task(config, data, seed=0))
    folder.mkdir(exist_ok=True)
    history = method.fit(folder, progress=None)
    method.save(folder)
    return method, history.members


def loaded(method, data=None):
    """The saved ensemble, on its own data with its split, or on other data with none."""
    fitted = Fitted(method.task.fitted.values)
    task = build.task(method.config, data, 0, fitted, hold_out=False) if data else method.task
    again = build.method(method.config, task)
    again.load(method.folder)
    return again


def outputs(method):
    return method.predict(method.task.eval_items)


def scores(method, metric):
    return {split: own[metric] for split, own in method.task.scores(outputs(method), [metric]).items()}


def fixed_split(count):
    """Three fifths for training, and a fifth each for validation and test."""
    return np.array([0, 0, 0, 1, 2], np.int8)[None, np.arange(count) % 5]
