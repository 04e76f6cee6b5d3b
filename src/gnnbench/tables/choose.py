"""Which table goes with which task."""

from numpy import ndarray

from gnnbench.tables.edges import EdgeTable
from gnnbench.tables.forecasts import ForecastTable
from gnnbench.tables.graphs import GraphTable
from gnnbench.tables.links import LinkTable
from gnnbench.tables.nodes import NodeTable
from gnnbench.tables.table import Table
from gnnbench.tables.typed_nodes import TypedNodeTable
from gnnbench.tasks.edge import EdgeTask
from gnnbench.tasks.forecast import ForecastTask
from gnnbench.tasks.graph import GraphTask
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Task

TABLES: dict[type[Task], type[Table]] = {
    NodeTask: NodeTable,
    EdgeTask: EdgeTable,
    LinkTask: LinkTable,
    GraphTask: GraphTable,
    ForecastTask: ForecastTable,
}


def table_for(task: Task, fitted: dict[str, ndarray] | None = None) -> Table[Task]:
    if isinstance(task, NodeTask) and task.data.types is not None and task.data.types.labelled is not None:
        return TypedNodeTable(task, fitted)
    return TABLES[type(task)](task, fitted)
