"""The members for forecasts. Work is counted in multiplications of a dense product."""

import math
from dataclasses import replace

from gnnbench.auto.member import Member
from gnnbench.auto.networks import network_scope
from gnnbench.auto.sizing import USUAL_TREES, trees_member
from gnnbench.tables.forecasts import ForecastTable
from gnnbench.tasks.forecast import ForecastTask

WORK = 4.5e8  # for the network, times the root of the number of rows; the trees get a share of it
MOST_WORK = 3e11  # forecasting every window of a long series already takes more than the training
PENALTY = 0.003
FORGETTING = 5.0  # for a series whose behaviour drifts

WIDTH = 32
DEPTH = 2
MOST_EPOCHS = 40
MIN_EPOCHS = 10  # with less work than that, each epoch takes only some of the windows
MIN_STEPS = 100  # a network that can afford fewer is left out
ROWS_PER_BATCH = 2048
MOST_WINDOWS_PER_BATCH = 16
MIN_STEPS_PER_EPOCH = 8
WORK_PER_STEP = 5e7  # whatever its batch

TREES = replace(USUAL_TREES, leaves=31, min_rows_in_leaf=40)


def members(task: ForecastTask, table: ForecastTable, effort: float) -> list[Member]:
    """The simple forecasts are among them, so that the blend cannot fall far behind those."""
    num_rows = len(task.examples["train"].y) * table.rows_per_item
    work = effort * min(WORK * math.sqrt(num_rows), MOST_WORK)
    trees = trees_member("trees", task, table, "portable", work / 2, TREES)
    chosen = [
        trees and replace(trees, kind="correcting trees", options=trees.options | {"penalty": PENALTY}),
        _network(task, table.rows_per_item, work, effort),
        Member("linear", "linear forecast", {"scope": "portable", "penalty": PENALTY}),
        Member("autoregression", "linear forecast", {"scope": None}, "own"),
        Member("recent autoregression", "linear forecast", {"scope": None, "forgetting": FORGETTING}, "own"),
        Member("last value", "forecast rule", {"rule": "last"}, "own"),
    ]
    if len(table.seasons) > 1:
        chosen.append(Member("seasonal mean", "forecast rule", {"rule": "seasonal"}, "own"))
    return [member for member in chosen if member is not None]


def _network(task: ForecastTask, num_nodes: int, work: float, effort: float) -> Member | None:
    num_train = len(task.examples["train"].y)
    batch_size = math.ceil(min(ROWS_PER_BATCH / num_nodes, MOST_WINDOWS_PER_BATCH, num_train / MIN_STEPS_PER_EPOCH))
    per_node = 8 * task.window + task.horizon + 4 * DEPTH * WIDTH
    work_per_window = 4 * WIDTH * (num_nodes * per_node + 4 * DEPTH * task.data.num_edges) + WORK_PER_STEP / batch_size
    num_visits = work / work_per_window
    if num_visits / batch_size < MIN_STEPS * min(effort, 1):
        return None
    epochs = min(max(int(num_visits / num_train), MIN_EPOCHS), math.ceil(MOST_EPOCHS * effort))
    options = {
        "model": "stgnn",
        "width": WIDTH,
        "depth": DEPTH,
        "dropout": 0.0,
        "items_per_epoch": min(max(int(num_visits / epochs), batch_size), num_train),
        "epochs": epochs,
        "lr": 0.005,
        "weight_decay": 0.05,
        "batch_size": batch_size,
    }
    return Member("graph network", "graph network", options, network_scope(task.data))
