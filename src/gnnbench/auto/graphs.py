"""The members for labels on whole graphs. Work is counted in multiplications of a dense product."""

import math
from dataclasses import replace

from gnnbench.auto.member import Member
from gnnbench.auto.networks import short_table_network_member
from gnnbench.auto.sizing import USUAL_TREES, trees_member
from gnnbench.tables.graphs import GraphTable
from gnnbench.tasks.graph import GraphTask

WORK = 8e9  # for the network, times the root of the number of graphs; the other members get shares of it

WIDTH = 64
DEPTH = 3
MOST_EPOCHS = 60
MIN_EPOCHS = 10  # with less work than that, each epoch takes only some of the graphs
MOST_GRAPHS_PER_BATCH = 32
MOST_NODES_PER_BATCH = 20_000
MIN_BATCH = 2  # for batch norm
WORK_PER_STEP = 8e7  # whatever its batch

GREEDY_TREES = replace(USUAL_TREES, random_cuts=False, column_share=0.15)


def members(task: GraphTask, table: GraphTable, effort: float) -> list[Member]:
    work = effort * WORK * math.sqrt(len(task.examples["train"].y))
    chosen = [
        _network(task, work, effort),
        trees_member("trees", task, table, "portable", work / 2, GREEDY_TREES),
        trees_member("random trees", task, table, "portable", work / 2),
        short_table_network_member("table network", task, table, "portable", work / 3),
    ]
    return [member for member in chosen if member is not None]


def _network(task: GraphTask, work: float, effort: float) -> Member:
    """Where edges have features, as bonds do, the network keeps states on them."""
    data = task.data
    num_train = len(task.examples["train"].y)
    nodes_per_graph = data.num_nodes / len(task.labels.y)
    edges_per_graph = data.num_edges / len(task.labels.y)
    batch_size = max(min(MOST_GRAPHS_PER_BATCH, int(MOST_NODES_PER_BATCH / nodes_per_graph)), MIN_BATCH)

    has_edge_states = data.edge_attr is not None
    layer = nodes_per_graph * 4 * WIDTH + edges_per_graph * 4
    if has_edge_states:
        layer = nodes_per_graph * 6 * WIDTH + edges_per_graph * 3 * WIDTH
    work_per_graph = 3 * DEPTH * WIDTH * layer + WORK_PER_STEP / batch_size
    num_visits = work / work_per_graph
    epochs = min(max(int(num_visits / num_train), MIN_EPOCHS), math.ceil(MOST_EPOCHS * effort))
    options = {
        "model": "mpnn" if has_edge_states else "gin",
        "width": WIDTH,
        "depth": DEPTH,
        "dropout": 0.0,
        "items_per_epoch": min(max(int(num_visits / epochs), batch_size), num_train),
        "epochs": epochs,
        "lr": 0.003,
        "weight_decay": 0.05,
        "batch_size": batch_size,
    }
    return Member("graph network", "graph network", options)
