"""The members for labels on edges. Work is counted in multiplications of a dense product."""

import math

from numpy import ndarray

from gnnbench.auto.member import Member
from gnnbench.auto.networks import network_scope, short_table_network_member
from gnnbench.auto.sizing import trees_member
from gnnbench.tables.edges import EdgeTable
from gnnbench.tasks.edge import EdgeTask

WORK = 1.2e9  # for the network, times the root of the number of edges; the other members get shares of it

WIDTH = 48
DEPTH = 2
MOST_STEPS = 200  # each is an epoch, on the whole graph
MIN_STEPS = 30  # a network that can afford fewer is left out
MOST_EDGES_PER_STEP = 20_000
SPARSE_COST = 4  # of a multiplication in a sparse product
WORK_PER_EDGE_CHANNEL = 150  # in the head, which gathers states more than it multiplies them


def members(task: EdgeTask, table: EdgeTable, effort: float) -> list[Member]:
    work = effort * WORK * math.sqrt(len(task.examples["train"].y))
    chosen = [
        _network(task, work, effort),
        trees_member("trees", task, table, "all", work / 2),
        short_table_network_member("table network", task, table, "all", work / 3),
        trees_member("trees without labels", task, table, "portable", work / 4)
        or short_table_network_member("table network without labels", task, table, "portable", work / 4),
    ]
    return [member for member in chosen if member is not None]


def _network(task: EdgeTask, work: float, effort: float) -> Member | None:
    data = task.data
    edges_per_step = min(len(task.examples["train"].y), MOST_EDGES_PER_STEP)
    num_features = data.num_nodes if data.x is None else data.x.size  # of a sparse array, those that are stored
    embedding = num_features * (1 if isinstance(data.x, ndarray) else SPARSE_COST)
    layers = DEPTH * (data.num_nodes * 4 * WIDTH + data.num_edges * SPARSE_COST)
    work_per_step = 4 * WIDTH * (embedding + layers + edges_per_step * WORK_PER_EDGE_CHANNEL)
    steps = min(int(work / work_per_step), math.ceil(MOST_STEPS * effort))
    if steps < min(MIN_STEPS, MOST_STEPS * effort):
        return None
    options = {
        "model": "sage",
        "width": WIDTH,
        "depth": DEPTH,
        "dropout": 0.2,
        "items_per_epoch": edges_per_step,
        "epochs": steps,
        "lr": 0.01,
        "weight_decay": 0.1,
    }
    return Member("graph network", "graph network", options, network_scope(data))
