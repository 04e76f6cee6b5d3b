"""Which items are copies of each other, and so must stay on one side of a split."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features, Labels
from gnnbench.data.edges import pair_keys
from gnnbench.data.files.molecules.molecule_graphs import NUM_ATOM_COLUMNS
from gnnbench.tasks.dividing import MIN_DISTINCT_ITEMS

ROUNDS = 4  # of colour refinement


def copy_keys(data: Dataset, labels: Labels) -> ndarray | None:
    """A number for each item, the same for copies. Nodes have no copies."""
    if labels.pairs is not None:  # the two ways of an edge count as copies, in a directed graph too
        return pair_keys(labels.pairs, data.num_nodes)
    if labels.level == "graph" and data.batch is not None:
        return graph_hashes(_molecules_alone(data), data.batch, len(labels.y))
    return None


def _molecules_alone(data: Dataset) -> Dataset:
    """Rows with the same molecule are copies whatever their further columns hold, such as a temperature."""
    if data.smiles is None or data.x is None or not data.encoding.get("graph_features"):
        return data
    return replace(data, x=data.x[:, :NUM_ATOM_COLUMNS])


def graph_of_labelled_nodes(data: Dataset, labels: Labels) -> ndarray | None:
    """For labels on the nodes of many graphs, a number for each node's graph. Copies of a graph share theirs."""
    if labels.level != "node" or data.batch is None:
        return None
    hashes = graph_hashes(data, data.batch, data.num_graphs)
    has_enough_distinct = len(np.unique(hashes)) >= MIN_DISTINCT_ITEMS
    return hashes[data.batch] if has_enough_distinct else data.batch


def graph_hashes(data: Dataset, batch: ndarray, num_graphs: int) -> ndarray:
    """Weisfeiler-Lehman hashes: equal for graphs that message passing cannot tell apart, however numbered."""
    source, destination = data.edge_index
    colours = _row_hashes(data.x, data.num_nodes)
    for array in data.node_attrs.values():  # two conformers of a molecule differ only in their positions
        if array.dtype.kind in "biuf":
            colours = _mix(colours) + _row_hashes(array.reshape(len(array), -1).astype(np.float32), data.num_nodes)
    weights = None if data.edge_weight is None else data.edge_weight[:, None]
    edge_colours = _mix(_row_hashes(data.edge_attr, len(source))) + _row_hashes(weights, len(source))
    for _ in range(ROUNDS):
        messages = _mix(colours[source] + edge_colours)
        colours = _mix(_mix(colours) + _sums(messages, destination, data.num_nodes))
    return _sums(colours, batch, num_graphs)


def _row_hashes(values: Features | None, num_rows: int) -> ndarray:
    if values is None:
        return np.zeros(num_rows, np.uint64)
    entries = sp.coo_array(values)
    bits = entries.data.astype(np.float32).view(np.uint32).astype(np.uint64)
    cells = _mix(entries.col.astype(np.uint64) << np.uint64(32) | bits)
    return _sums(cells, entries.row, num_rows)


def _sums(hashes: ndarray, owners: ndarray, num_owners: int) -> ndarray:
    """Sums modulo 2**64, which are exact in any order."""
    sums = np.zeros(num_owners, np.uint64)
    np.add.at(sums, owners, hashes)
    return sums


def _mix(keys: ndarray) -> ndarray:
    """Scramble 64-bit numbers, as the SplitMix64 generator does."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ keys >> np.uint64(31)
