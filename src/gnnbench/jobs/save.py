"""Write what a finished run's folder holds beside the method's own files."""

import math

import numpy as np
from numpy import ndarray

from gnnbench.baselines.scoring import Scored
from gnnbench.data.dataset import Dataset, fingerprint, node_fingerprint
from gnnbench.jobs.roster import roster_of, write_roster
from gnnbench.methods.method import History
from gnnbench.runs.files import write_json
from gnnbench.runs.folder import RunFolder
from gnnbench.runs.records import RunRecord, Scores
from gnnbench.tasks.ranges import stored_ranges
from gnnbench.tasks.targets import Classes
from gnnbench.tasks.task import SplitScores, Task

MAX_CONFUSION_CLASSES = 1000


def save_run(
    folder: RunFolder, data: Dataset, task: Task, history: History, outputs: ndarray, baselines: Scored
) -> None:
    """`data` is as it was loaded, and `outputs` are for `task.eval_items`. `run.json` is written last."""
    labels = data.labels
    about_data = {
        "encoding": data.encoding,
        "labels": None if labels is None else [labels.level, labels.kind, labels.names],
        "default_ids": task.data.encoding.get("default_ids", False),
        "nodes": node_fingerprint(data),
        "ranges": stored_ranges(data),
    }
    write_roster(folder.path, roster_of(data, task))
    write_json(folder.path / "fitted.json", task.fitted.values | {"data": about_data})
    write_json(folder.path / "curves.json", history.curves)
    if labels and isinstance(task.target, Classes) and len(labels.names) <= MAX_CONFUSION_CLASSES:
        write_json(folder.path / "confusion.json", {"classes": labels.names, "counts": _confusion(task, outputs)})
    contents = {
        "run": _record(task, history, outputs, baselines),
        "metric": task.metric,
        "lower_is_better": task.lower_is_better,
        "data": fingerprint(data),
        "device": history.device,
        "threads": history.threads,
    }
    write_json(folder.path / "run.json", contents)


def _record(task: Task, history: History, outputs: ndarray, baselines: Scored) -> RunRecord:
    scores = _for_json(task.scores(outputs, task.metrics))
    record = RunRecord(
        seed=task.options.seed,
        epochs=history.epochs,
        best_epoch=history.best_epoch,
        train=scores["train"],
        val=scores["val"],
        test=scores["test"],
        seconds=history.seconds,
        split=task.split_fingerprint,
        sizes={split: len(examples.y) for split, examples in task.examples.items()},
    )
    if baselines.scores:
        record["baselines"] = {name: _for_json(own) for name, own in baselines.scores.items()}
        record["comparisons"] = baselines.comparisons
    if history.members:
        record["members"] = history.members
    if history.pruned:
        record["pruned"] = True
    return record


def _for_json(by_split: SplitScores) -> dict[str, Scores]:
    """JSON has no NaN, so an undefined score is None."""
    return {
        split: {metric: None if math.isnan(score) else float(score) for metric, score in scores.items()}
        for split, scores in by_split.items()
    }


def _confusion(task: Task, outputs: ndarray) -> list[list[int]]:
    """The test items, counted by true class and then by predicted class."""
    assert isinstance(task.target, Classes)
    size = task.target.channels
    counts = np.zeros((size, size), np.int64)
    np.add.at(counts, (task.examples["test"].y, task.target.decisions(outputs[task.rows_of("test")])), 1)
    return counts.tolist()
