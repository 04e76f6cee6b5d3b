"""The baselines for labels on nodes, edges and graphs. Each does a bounded amount of work."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from numpy import ndarray
from scipy.special import logit

from gnnbench.baselines.baseline import Baseline, sample, with_rows
from gnnbench.baselines.linear import fit_linear
from gnnbench.config.job import JobConfig
from gnnbench.methods.label_propagation import LabelPropagation
from gnnbench.methods.trees import TreeOptions, Trees
from gnnbench.models.settings import LabelPropagationSettings
from gnnbench.sizes import row_blocks
from gnnbench.tables.choose import TABLES, table_for
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.finishing import class_counts, yes_shares
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.targets import Classes, Flags
from gnnbench.tasks.task import Task

MOST_ROWS = 50_000  # to fit on
MIN_ROWS = 2000  # sampling leaves at least these

LINEAR_STEPS = 100
MIN_LINEAR_STEPS = 15
LINEAR_WORK = 1e10  # rows * columns * channels * steps
LINEAR_COLUMNS_PER_OUTPUT = 100  # the loss of one output costs as much as this many columns

TREE_ROUNDS = 100
MIN_TREE_ROUNDS = 10
TREE_WORK = 2.5e8  # trees * rows * columns
ROWS_PER_TREE = 3000  # searching a tree's splits costs as much as this many rows
MOST_COLUMNS_PER_TREE = 64
TOTAL_TREE_RATE = 10.0  # the learning rate times the rounds
HIGHEST_TREE_RATE = 0.3

MOST_HOPS = 50
MIN_HOPS = 3
PROPAGATION_WORK = 1e9  # hops * edges * channels
MOST_PROPAGATED_CELLS = 2e7


def labelled_baselines(task: LabelledTask, config: JobConfig) -> list[Baseline]:
    """The simpler ones come first, and so win a tie."""
    baselines = [Baseline(_name_of_constant(task), False, partial(_constant, task), is_constant=True)]
    has_edges = task.data.num_edges > 0
    if type(task) in TABLES:
        table = table_for(task)
        scopes: dict[str, Scope] = {"": "own", " + neighbours": "neighbours"} if has_edges else {"": "own"}
        for suffix, scope in scopes.items():
            baselines.append(Baseline(f"linear{suffix}", scope != "own", partial(_linear, table, scope)))
            baselines.append(Baseline(f"trees{suffix}", scope != "own", partial(_trees, table, scope, config)))
    if isinstance(task, NodeTask) and has_edges and task.data.batch is None:
        baselines.append(Baseline("label propagation", True, partial(_propagation, task, config)))
    return baselines


def _name_of_constant(task: Task) -> str:
    if isinstance(task.target, Classes | Flags):
        return "majority"
    return "median" if task.metric == "mae" else "mean"


def _constant(task: Task, items: ndarray) -> ndarray:
    y = task.examples["train"].y
    if isinstance(task.target, Classes):
        row = np.log(class_counts(y, task.target.channels))
    elif isinstance(task.target, Flags):
        row = logit(yes_shares(y))
    else:
        centre = np.nanmedian if task.metric == "mae" else np.nanmean
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be nothing but gaps
            row = np.nan_to_num(task.target.encode(centre(y.astype(np.float64), axis=0, keepdims=True)))
    return np.tile(row.astype(np.float32), (len(items), 1))


def _linear(table: Table[Task], scope: Scope, items: ndarray) -> ndarray | None:
    target = table.task.target
    width = _width(table, scope)
    if not width:
        return None
    work_per_row = (width + LINEAR_COLUMNS_PER_OUTPUT) * target.channels
    train_items, y = _sampled(table.task, LINEAR_WORK / LINEAR_STEPS / work_per_row).examples["train"]
    steps = int(np.clip(LINEAR_WORK / work_per_row / len(y), MIN_LINEAR_STEPS, LINEAR_STEPS))
    model = fit_linear(table.rows(train_items, scope, training=True), y, target, steps)
    return np.concatenate([model(table.rows(items[rows], scope)) for rows in row_blocks(len(items), width)])


def _trees(table: Table[Task], scope: Scope, config: JobConfig, items: ndarray) -> ndarray | None:
    target = table.task.target
    width = _width(table, scope)
    if not width:
        return None
    trees_per_round = 1 if isinstance(target, Classes) and target.channels == 2 else target.channels
    columns = min(width, MOST_COLUMNS_PER_TREE)
    task = _sampled(table.task, TREE_WORK / (TREE_ROUNDS / 2) / trees_per_round / MOST_COLUMNS_PER_TREE)
    num_rows = len(task.examples["train"].y)
    work_per_round = trees_per_round * (num_rows + ROWS_PER_TREE) * max(columns, MOST_COLUMNS_PER_TREE / 2)
    rounds = min(int(TREE_WORK / work_per_round), TREE_ROUNDS)
    if rounds < MIN_TREE_ROUNDS:
        return None
    options = TreeOptions(
        scope,
        rounds=rounds,
        learning_rate=min(TOTAL_TREE_RATE / rounds, HIGHEST_TREE_RATE),
        min_rows_in_leaf=int(np.clip(num_rows // 20, 2, 20)),
        column_share=columns / width,
        l2=1.0,
        bins=31 if width > MOST_COLUMNS_PER_TREE else 127,
        most_rows=MOST_ROWS,
    )
    trees = Trees(task, config.changed(threads=1), table, options)
    trees.fit(Path(), _NoProgress())
    return trees.predict(items)


def _propagation(task: NodeTask, config: JobConfig, items: ndarray) -> ndarray | None:
    data = task.data
    channels = task.target.channels
    hops = min(int(PROPAGATION_WORK / (data.num_edges + data.num_nodes) / channels), MOST_HOPS)
    if hops < MIN_HOPS or data.num_nodes * channels > MOST_PROPAGATED_CELLS:
        return None
    propagation = LabelPropagation(task, config, LabelPropagationSettings(hops=hops))
    propagation.fit(Path(), _NoProgress())
    return propagation.predict(items)


def _width(table: Table[Task], scope: Scope) -> int:
    return table.rows(table.task.examples["train"].items[:1], scope, training=True).shape[1]


def _sampled(task: Task, affordable_rows: float) -> Task:
    """The task with fewer training items. A rare class keeps its own: calibration puts its share right again."""
    y = task.examples["train"].y
    favours_rare = isinstance(task.target, Classes) and task.adaptation.get("has_rare_class")
    weights = 1 / np.bincount(y)[y] if favours_rare else None
    return with_rows(task, {"train": sample(len(y), int(np.clip(affordable_rows, MIN_ROWS, MOST_ROWS)), weights)})


class _NoProgress:
    """These methods have no epochs, and write no file while they are fitted."""

    def log(self, epoch: int, values: dict[str, float]) -> None: ...

    def show(self, epoch: int, max_epochs: int, values: dict[str, float]) -> None: ...
