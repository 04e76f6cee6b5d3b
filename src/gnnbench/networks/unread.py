"""Name the data that a model has not read, so that an ablation of it is not mistaken for a finding."""

import logging

from gnnbench.graph.attributes import edge_arrays, node_arrays
from gnnbench.graph.graph import Graph

log = logging.getLogger(__name__)

ADVICE = {
    "edge_type": " model=rgcn and hgt use the types of edges.",
    "edge_weight": " model=gcn uses edge weights.",
    "edge_attr": " model=gat, gin and mpnn use edge features; weights belong in edge_weight.",
}


def log_unread(graph: Graph, model_name: str, reads_features: bool) -> None:
    """Call it once the model has been run on the graph."""
    data = graph.data
    arrays = node_arrays(data) | edge_arrays(data) | data.graph_attrs
    names = {name for name, array in arrays.items() if array.dtype.kind != "U"} - {"time"}  # text only names things
    if data.types is not None:
        names -= {"node_type", "edge_type"} if len(data.types.relations) <= 2 else {"node_type"}  # the features tell
    if "time_steps" in data.encoding:
        names -= {"node_time", "edge_time"}  # the split has used them
    read = graph.names_read | ({"node_time", "edge_time"} if "time" in graph.names_read else set())
    unread = sorted(names - read)
    if data.x is not None and not reads_features:
        unread.append("features")
    if unread:
        advice = "".join(ADVICE.get(name, "") for name in unread)
        log.info("model=%s does not use the data's %s.%s", model_name, ", ".join(unread), advice)
