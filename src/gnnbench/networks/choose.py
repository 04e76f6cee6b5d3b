"""Which adapter goes with which task."""

from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.forecast import ForecastAdapter
from gnnbench.networks.graph import GraphAdapter
from gnnbench.networks.link import LinkAdapter
from gnnbench.networks.node import NodeAdapter
from gnnbench.networks.pairs import EdgeAdapter
from gnnbench.tasks.edge import EdgeTask
from gnnbench.tasks.forecast import ForecastTask
from gnnbench.tasks.graph import GraphTask
from gnnbench.tasks.link import LinkTask
from gnnbench.tasks.node import NodeTask
from gnnbench.tasks.task import Task

ADAPTERS: dict[type[Task], type[Adapter]] = {
    NodeTask: NodeAdapter,
    EdgeTask: EdgeAdapter,
    LinkTask: LinkAdapter,
    GraphTask: GraphAdapter,
    ForecastTask: ForecastAdapter,
}


def adapter_for(task: Task, options: NetworkOptions) -> Adapter[Task]:
    return ADAPTERS[type(task)](task, options)
