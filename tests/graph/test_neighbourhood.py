import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from kit import CPU, graphs

from gnnbench.graph.graph import Graph
from gnnbench.graph.neighbourhood import neighbourhood


@given(graphs, st.integers(0, 4))
def test_nodes_come_in_order_of_distance(data, hops):
    targets = np.arange(data.num_nodes)[::9]
    block, sizes = neighbourhood(Graph(data, CPU), targets, hops)
    oracle = nx.DiGraph(data.edge_index[::-1].T.tolist())
    oracle.add_nodes_from(range(data.num_nodes))
    for distance, size in enumerate(sizes):
        within = nx.multi_source_dijkstra_path_length(oracle, targets.tolist(), cutoff=distance)
        assert sorted(block.nodes[:size]) == sorted(within)
    expanded = np.isin(data.edge_index[1], block.nodes[: sizes[-2] if hops else 0])
    assert sorted(block.nodes[block.edge_index].reshape(2, -1).T.tolist()) == sorted(
        data.edge_index.T[expanded].tolist()
    )
