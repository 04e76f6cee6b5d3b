"""Which members each task gets, and how each kind of member is built."""

from gnnbench.auto import nodes
from gnnbench.auto.member import Kind, Recipe
from gnnbench.config.job import JobConfig
from gnnbench.methods.trees import TreeOptions, Trees
from gnnbench.tables.table import Table
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Task
from gnnbench.tree import Tree


def _trees(task: Task, config: JobConfig, table: Table[Task], **options: Tree) -> Trees:
    return Trees(task, config, table, TreeOptions(**options))  # type: ignore[arg-type]


RECIPES: dict[type[Task], Recipe] = {NodeTask: nodes.members}  # type: ignore[dict-item]
KINDS: dict[str, Kind] = {"trees": _trees, **nodes.KINDS}
