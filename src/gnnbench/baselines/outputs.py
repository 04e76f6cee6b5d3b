"""Fit a task's baselines, or recall them: the jobs of a sweep mostly share theirs."""

import json
import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from threadpoolctl import threadpool_limits

from gnnbench.baselines.baseline import Baseline, with_rows
from gnnbench.baselines.labelled import labelled_baselines
from gnnbench.baselines.links import link_baselines
from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.errors import UserError
from gnnbench.quiet import notes_hidden
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.task import SomeTask, Task

log = logging.getLogger(__name__)

MOST_CACHED_BYTES = 200_000_000
SHARED_WITH_MODEL = ("leaks", "adaptation", "target")  # of what the run's task has fitted


class BaselineOutputs(NamedTuple):
    name: str
    outputs: ndarray
    uses_edges: bool = False
    is_constant: bool = False


_cache: dict[str, list[BaselineOutputs]] = {}  # the one that was used last comes last


def baseline_outputs(task: Task, config: JobConfig, data: Dataset, rows: dict[str, ndarray]) -> list[BaselineOutputs]:
    """`data` is as it was loaded, and `rows` are those of each split's examples that are to be scored."""
    key = _key(task, config, data)
    found = _cache.pop(key) if key in _cache else _in_periods(task, config, data, rows)
    _cache[key] = found
    while sum(own.outputs.nbytes for kept in _cache.values() for own in kept) > MOST_CACHED_BYTES:
        del _cache[next(iter(_cache))]
    return found


def _key(task: Task, config: JobConfig, data: Dataset) -> str:
    """All that bears on the baselines. The model, its transforms and its training do not."""
    fitted = json.dumps([task.fitted.values.get(name) for name in SHARED_WITH_MODEL])
    task_settings = config.task if config.task.is_temporal else (type(task), task.metrics)
    reading = config.dataset, data.plain_features
    return fingerprint(data, task.split_fingerprint, config.split, reading, task_settings, task.metric == "mae", fitted)


def _in_periods(task: Task, config: JobConfig, data: Dataset, rows: dict[str, ndarray]) -> list[BaselineOutputs]:
    """Split by time, they get what the model gets: nothing of the test period, except for the test items."""
    if config.task.is_temporal:
        return [BaselineOutputs(name, outputs) for name, outputs in task.baselines().items()]
    plain = _plain(task, config, data)
    with threadpool_limits(1):  # sums depend on the threads, and a process that has used several cannot be forked
        found = {own.name: own for own in _fit(plain, config, rows)}
        earlier = plain.before_test()
        if earlier is plain:
            return list(found.values())
        in_order = []
        for own in _fit(earlier, config, {split: rows[split] for split in ("train", "val")}):
            if own.name in found:
                test_outputs = found[own.name].outputs[len(own.outputs) :]
                in_order.append(own._replace(outputs=np.concatenate([own.outputs, test_outputs])))
        return in_order


def _fit(task: Task, config: JobConfig, rows: dict[str, ndarray]) -> Iterator[BaselineOutputs]:
    scored = with_rows(task, rows)
    if isinstance(scored, LinkTask):
        yield from (BaselineOutputs(name, outputs, uses_edges=True) for name, outputs in link_baselines(scored))
        return
    assert isinstance(task, LabelledTask)
    for baseline in labelled_baselines(task, config):
        outputs = _outputs_unless_failed(baseline, scored.eval_items)
        if outputs is not None:
            yield BaselineOutputs(baseline.name, outputs, baseline.uses_edges, baseline.is_constant)


def _outputs_unless_failed(baseline: Baseline, items: ndarray) -> ndarray | None:
    try:
        outputs = baseline.predict(items)
    except Exception as error:  # the model has been trained, and must not be lost
        log.warning("The baseline '%s' failed, and is left out: %s", baseline.name, str(error) or type(error).__name__)
        log.debug("Its traceback:", exc_info=True)
        return None
    if outputs is None:
        log.debug("The baseline '%s' is left out: it has no columns to read, or would take too long.", baseline.name)
    return outputs


def _plain(task: SomeTask, config: JobConfig, data: Dataset) -> SomeTask:
    """The run's task without transforms or default features, which could bring the edges into a node's own columns."""
    options = replace(task.options, transform=lambda data: data, needs_features=False)
    fitted = Fitted({name: value for name, value in task.fitted.values.items() if name in SHARED_WITH_MODEL})
    with notes_hidden(logging.WARNING):  # the run's own task has given them
        plain = config.task.factory()(data, options, fitted)
    if plain.split_fingerprint != task.split_fingerprint:
        raise UserError("the split is not the same when it is drawn again from the same seed.")
    plain.options = replace(options, seed=0)  # so that runs with one split have the same baselines
    return plain
