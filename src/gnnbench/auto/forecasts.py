"""The members for forecasts. Work is counted in multiplications of a dense product."""

import math
from dataclasses import replace

from gnnbench.auto.member import Member
from gnnbench.auto.networks import network_scope, short_table_network_member
from gnnbench.auto.sizing import USUAL_TREES, trees_member
from gnnbench.tables.forecasts import ForecastTable
from gnnbench.tasks.forecast import ForecastTask

WORK_PER_ROW = 3e6  # for the network; the other members get shares of it
LEAST_WORK = 5e10
MOST_WORK = 2.5e11
PENALTY = 0.003

WIDTH = 32
DEPTH = 2
MOST_EPOCHS = 40
MIN_EPOCHS = 10  # with less work than that, each epoch takes only some of the windows
MIN_STEPS = 100  # a network that can afford fewer is left out
ROWS_PER_BATCH = 2048
MOST_WINDOWS_PER_BATCH = 16
WORK_PER_STEP = 5e7  # whatever its batch

TREES = replace(USUAL_TREES, leaves=31, min_rows_in_leaf=40)


def members(task: ForecastTask, table: ForecastTable, effort: float) -> list[Member]:
    """The simple forecasts are among them, so that the blend cannot fall far behind those."""
    num_rows = len(task.examples["train"].y) * table.rows_per_item
    work = effort * min(max(WORK_PER_ROW * num_rows, LEAST_WORK), MOST_WORK)
    trees = trees_member("trees", task, table, "portable", work / 2, TREES)
    chosen = [
        trees and replace(trees, kind="correcting trees", options=trees.options | {"penalty": PENALTY}),
        _network(task, table.rows_per_item, work, effort),
        short_table_network_member("table network", task, table, "portable", work / 3),
        Member("linear", "linear forecast", {"scope": "portable", "penalty": PENALTY}),
        Member("autoregression", "linear forecast", {"scope": None, "penalty": 0.0}, "own"),
        Member("last value", "forecast rule", {"rule": "last"}, "own"),
    ]
    if len(table.seasons) > 1:
        chosen.append(Member("seasonal mean", "forecast rule", {"rule": "seasonal"}, "own"))
    return [member for member in chosen if member is not None]


def _network(task: ForecastTask, num_nodes: int, work: float, effort: float) -> Member | None:
    num_train = len(task.examples["train"].y)
    batch_size = min(math.ceil(ROWS_PER_BATCH / num_nodes), MOST_WINDOWS_PER_BATCH, math.ceil(num_train / 8))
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
