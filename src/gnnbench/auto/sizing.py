"""Members that read a table, with as many trees or epochs as a given amount of work allows.

Work is counted in multiplications of a dense product, so that a result does not depend on the machine's speed.
"""

import math
from dataclasses import asdict, replace

from gnnbench.auto.member import Member
from gnnbench.methods.trees import TreeOptions
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.targets import Classes
from gnnbench.tasks.task import Task

WORK_PER_CELL = 60  # for one tree, of each cell of the table that it may split on
WORK_PER_COLUMN = 150_000  # likewise, for the search through its histograms
MOST_ROUNDS = 600
MIN_ROUNDS = 10  # trees that can afford fewer are left out
TOTAL_RATE = 15  # the learning rate times the rounds
USUAL_TREES = TreeOptions(
    "own", leaves=15, min_rows_in_leaf=10, column_share=0.3, row_share=0.8, random_cuts=True, l2=3
)

WIDTH = 128
MOST_EPOCHS = 60
MIN_EPOCHS = 2
WORK_PER_STEP = 2e7  # of a network, whatever its batch


def trees_member(
    name: str, task: Task, table: Table[Task], scope: Scope, work: float, options: TreeOptions = USUAL_TREES
) -> Member | None:
    num_rows, num_columns = _size(task, table, scope)
    is_binary = isinstance(task.target, Classes) and task.target.channels == 2
    trees_per_round = 1 if is_binary else task.target.channels
    work_per_column = min(num_rows, options.most_rows) * WORK_PER_CELL + WORK_PER_COLUMN
    rounds = min(int(work / (trees_per_round * num_columns * options.column_share * work_per_column)), MOST_ROUNDS)
    if rounds < MIN_ROUNDS:
        return None
    learning_rate = min(max(TOTAL_RATE / rounds, 0.04), 0.2)
    options = replace(options, scope=scope, rounds=rounds, learning_rate=learning_rate)
    return Member(name, "trees", asdict(options), scope)


def table_network_member(name: str, task: Task, table: Table[Task], scope: Scope, work: float) -> Member:
    num_rows, num_columns = _size(task, table, scope)
    rows_per_batch = min(max(num_rows // 16, 32), 1024)
    work_per_row = 4 * WIDTH * (num_columns + WIDTH + task.target.channels)
    work_per_epoch = num_rows * (work_per_row + WORK_PER_STEP / rows_per_batch)
    options = {
        "scope": scope,
        "width": WIDTH,
        "dropout": 0.4,
        "epochs": min(max(int(work / work_per_epoch), MIN_EPOCHS), MOST_EPOCHS),
        "batch_size": math.ceil(rows_per_batch / table.rows_per_item),
    }
    return Member(name, "table network", options, scope)


def _size(task: Task, table: Table[Task], scope: Scope) -> tuple[int, int]:
    items = task.examples["train"].items
    return len(items) * table.rows_per_item, max(table.rows(items[:1], scope, training=True).shape[1], 1)
