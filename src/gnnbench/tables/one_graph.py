"""What the tables of edges and of forecasts share: one graph, all of whose nodes training sees."""

from functools import cached_property

import numpy as np
from numpy import ndarray

from gnnbench.tables.nodes import MIN_KNOWN_SHARE, NodeColumns
from gnnbench.tables.table import SomeTask, Table
from gnnbench.transforms.ids import positions_now


class OneGraphTable(Table[SomeTask]):
    @cached_property
    def columns(self) -> NodeColumns:
        return NodeColumns(self.task.data, self, self.seen_nodes)

    @cached_property
    def seen_nodes(self) -> ndarray:
        return np.arange(self.task.data.num_nodes - self.task.data.num_virtual)

    @cached_property
    def knows_nodes(self) -> bool:
        is_here = positions_now(self.task.data) >= 0
        return bool(is_here.sum() >= MIN_KNOWN_SHARE * max(len(self.seen_nodes), len(is_here)))
