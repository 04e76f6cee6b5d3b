"""Which table goes with which task."""

from numpy import ndarray

from gnnbench.tables.nodes import NodeTable
from gnnbench.tables.table import Table
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Task

TABLES: dict[type[Task], type[Table]] = {NodeTask: NodeTable}


def table_for(task: Task, fitted: dict[str, ndarray] | None = None) -> Table[Task]:
    return TABLES[type(task)](task, fitted)
