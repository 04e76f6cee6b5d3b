"""What the tables of edges and of forecasts share: the columns of one graph's nodes."""

from functools import cached_property

import numpy as np
from numpy import ndarray

from gnnbench.tables.nodes import NodeColumns, has_training_nodes
from gnnbench.tables.table import SomeTask, Table


class OneGraphTable(Table[SomeTask]):
    @cached_property
    def columns(self) -> NodeColumns:
        return NodeColumns(self.task.data, self, self.seen_nodes)

    @cached_property
    def seen_nodes(self) -> ndarray:
        if self.task.nodes_of_past is not None:
            return np.flatnonzero(self.task.nodes_of_past)
        return np.arange(self.task.data.num_nodes - self.task.data.num_virtual)

    @cached_property
    def knows_nodes(self) -> bool:
        return has_training_nodes(self.task.data)
