"""Name the data that a model has not read, so that an ablation of it is not mistaken for a finding."""

import logging

from gnnbench.graph.attributes import edge_arrays, node_arrays
from gnnbench.graph.graph import Graph

log = logging.getLogger(__name__)

ADVICE = {
    "edge_weight": " model=gcn uses edge weights.",
    "edge_attr": " model=gat, gin and mpnn use edge features; weights belong in edge_weight.",
}


def log_unread(graph: Graph, model_name: str) -> None:
    """Call it once the model has been run on the graph."""
    data = graph.data
    arrays = node_arrays(data) | edge_arrays(data) | data.graph_attrs
    names = {name for name, array in arrays.items() if array.dtype.kind != "U"} - {"time"}  # text only names things
    read = graph.names_read | ({"node_time", "edge_time"} if "time" in graph.names_read else set())
    unread = sorted(names - read)
    if unread:
        advice = "".join(ADVICE.get(name, "") for name in unread)
        log.info("model=%s does not use the data's %s.%s", model_name, ", ".join(unread), advice)
