"""Which members each task gets, and how each kind of member is built."""

from typing import Any

from gnnbench.auto import edges, forecasters, forecasts, graphs, links, networks, nodes
from gnnbench.auto.member import Kind, Recipe
from gnnbench.auto.table_network import table_network
from gnnbench.config.job import JobConfig
from gnnbench.methods.trees import TreeOptions, Trees
from gnnbench.tables.table import Table
from gnnbench.tasks.edge import EdgeTask
from gnnbench.tasks.forecast import ForecastTask
from gnnbench.tasks.graph import GraphTask
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Task


def _trees(task: Task, config: JobConfig, table: Table[Task], **options: Any) -> Trees:
    return Trees(task, config, table, TreeOptions(**options))


RECIPES: dict[type[Task], Recipe] = {
    NodeTask: nodes.members,  # type: ignore[dict-item]
    EdgeTask: edges.members,  # type: ignore[dict-item]
    LinkTask: links.members,  # type: ignore[dict-item]
    GraphTask: graphs.members,  # type: ignore[dict-item]
    ForecastTask: forecasts.members,  # type: ignore[dict-item]
}
KINDS: dict[str, Kind] = {
    "trees": _trees,
    "table network": table_network,
    **nodes.KINDS,
    **links.KINDS,
    **networks.KINDS,
    **forecasters.KINDS,
}
