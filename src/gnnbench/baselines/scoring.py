"""Score a run's baselines as its model was scored, and compare the two."""

import copy
import logging
from dataclasses import replace
from typing import NamedTuple

from numpy import ndarray

from gnnbench.baselines.baseline import scored_rows, with_rows
from gnnbench.baselines.outputs import BaselineOutputs, baseline_outputs
from gnnbench.baselines.paired import Contender, best_on_validation, compare
from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset
from gnnbench.runs.records import MODEL, Comparison
from gnnbench.tasks.finishing import finished_target
from gnnbench.tasks.task import SplitScores, Task

log = logging.getLogger(__name__)

HELD_OUT = ("val", "test")
CONV_WITHOUT_EDGES = "torch_geometric.nn.Linear"  # that of model=mlp


class Scored(NamedTuple):
    scores: dict[str, SplitScores]  # by baseline
    comparisons: dict[str, Comparison]


def score_baselines(task: Task, config: JobConfig, data: Dataset, outputs: ndarray) -> Scored:
    """`data` is as it was loaded, and `outputs` are the model's. Both results are empty if there are no baselines."""
    by_default = config.own_data or config.task.is_temporal
    if not (by_default if config.baselines is None else config.baselines):
        return Scored({}, {})
    try:
        return _score(task, config, data, outputs)
    except Exception as error:  # the model has been trained, and must not be lost
        log.warning("The baselines failed, so there is no verdict: %s", str(error) or type(error).__name__)
        log.debug("Their traceback:", exc_info=True)
        return Scored({}, {})


def _score(task: Task, config: JobConfig, data: Dataset, outputs: ndarray) -> Scored:
    rows = {} if config.task.is_temporal else scored_rows(task)
    sampled = with_rows(task, rows)
    val_outputs, test_outputs = (outputs[task.rows_of(split)][rows.get(split, slice(None))] for split in HELD_OUT)
    if len(test_outputs) < len(task.examples["test"].y):
        log.info("The baselines and the verdict are for a sample of %d test items.", len(test_outputs))
    val_score = task.score(task.metric, val_outputs, sampled.examples["val"].y)
    model = Contender(MODEL, sampled, test_outputs, val_score, _uses_edges(config, data))

    scores = {}
    baselines = []
    found = baseline_outputs(task, config, data, rows)
    for baseline in found:
        own_task = _finished(task, sampled, baseline)
        scores[baseline.name] = own_task.scores(baseline.outputs, task.metrics)
        val_score = scores[baseline.name]["val"][task.metric]
        own_outputs = baseline.outputs[sampled.rows_of("test")]
        baselines.append(Contender(baseline.name, own_task, own_outputs, val_score, baseline.uses_edges))

    comparisons = {"baseline": compare(model, best_on_validation(baselines))}
    with_edges = [own for own in (*baselines, model) if own.uses_edges]
    without_edges = [own for own in (*baselines, model) if own.uses_edges is False]
    # A constant would lose to any method that reads the features, whatever the edges are worth.
    ignores_features = data.x is not None and all(own.is_constant or own.uses_edges for own in found)
    if any(own.uses_edges for own in found) and without_edges and not ignores_features:
        comparisons["edges"] = compare(best_on_validation(with_edges), best_on_validation(without_edges))
    return Scored(scores, comparisons)


def _finished(task: Task, sampled: Task, baseline: BaselineOutputs) -> Task:
    """`sampled`, with the baseline's own calibration and thresholds. A constant needs none."""
    own = copy.copy(sampled)
    own.target = replace(task.target, calibration=None, thresholds=None)
    if not baseline.is_constant:
        with_all_labels = own.with_examples({"train": task.examples["train"]})
        own.target = finished_target(with_all_labels, baseline.outputs[sampled.rows_of("val")])
    return own


def _uses_edges(config: JobConfig, data: Dataset) -> bool | None:
    conv = config.model.model_dump().get("conv")
    if not isinstance(conv, dict) or conv.get("_target_") != CONV_WITHOUT_EDGES:
        return True
    return None if config.transforms or data.x is None else False
