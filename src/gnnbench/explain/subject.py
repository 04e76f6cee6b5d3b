"""From the user's ids to the one item whose prediction is to be explained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.data.edges import find_edges
from gnnbench.errors import UserError, did_you_mean
from gnnbench.explain.probe import Probe

MAX_IDS_TO_COMPARE = 200_000  # for a near match, which takes seconds for each million


@dataclass(frozen=True)
class Subject:
    name: str  # such as "node 17"
    items: ndarray  # the one item, as `Method.predict` takes it
    nodes: ndarray  # a node, the two ends of a pair, or all the nodes of a graph
    is_graph: bool = False
    is_pair: bool = False


def find_subject(probe: Probe, ids: Sequence[str]) -> Subject:
    task = probe.config.task
    data = probe.data
    if task.labels_on == "edge" or task.holds_out_links:
        return _pair(probe, ids)
    noun = "graph" if task.labels_on == "graph" else "node"
    if len(ids) != 1:
        raise UserError(f"A prediction of task={probe.config.names.task} is for one {noun}, so give one id.")
    if noun == "graph":
        graph = _position(ids[0], data.graph_ids, data.num_graphs, noun)
        return Subject(f"graph {ids[0]}", np.array([graph]), np.flatnonzero(data.batch == graph), is_graph=True)
    nodes = np.array([_node(ids[0], data, data.types.labelled if data.types else None)])
    if data.series is not None and task.is_temporal:
        last_window = len(data.series) - probe.window
        return Subject(f"node {ids[0]}", np.array([last_window]), nodes)
    return Subject(f"node {ids[0]}", nodes, nodes)


def node_name(probe: Probe, node: int) -> str:
    data = probe.data
    name = str(data.shown_ids[node])
    if data.types is None or data.node_type is None or not data.types.has_own_ids:
        return name
    return f"{data.types.nodes[data.node_type[node]]} {name}"


def _node(wanted: str, data: Dataset, node_type: int | None) -> int:
    if data.types is None or node_type is None or not data.types.has_own_ids:
        return _position(wanted, data.node_ids, data.num_nodes, "node")
    nodes = np.flatnonzero(data.node_type == node_type)
    return int(nodes[_position(wanted, data.shown_ids[nodes], len(nodes), data.types.nodes[node_type])])


def _pair(probe: Probe, ids: Sequence[str]) -> Subject:
    data = probe.data
    if len(ids) == 1:
        ids = [part.strip() for part in ids[0].split(",")]
    if len(ids) != 2:
        raise UserError(
            f"A prediction of task={probe.config.names.task} is for a pair of nodes, so give two ids, "
            "as in --id A --id B."
        )
    relation = data.types and data.types.relations[data.types.main]
    end_types = (relation.source, relation.target) if relation else (None, None)
    nodes = np.array([_node(node_id, data, end) for node_id, end in zip(ids, end_types, strict=True)])
    name = f"{ids[0]} {'to' if data.has_ordered_pairs else 'and'} {ids[1]}"
    if probe.config.task.holds_out_links:
        return Subject(f"the link of {name}", nodes[None], nodes, is_pair=True)

    assert data.labels is not None and data.labels.pairs is not None
    forward, backward = find_edges(data.labels.pairs, np.stack([nodes, nodes[::-1]], axis=1), data.num_nodes)
    edge = backward if forward < 0 and not data.directed else forward
    if edge < 0:
        hint = f" There is one from '{ids[1]}' to '{ids[0]}'." if backward >= 0 else ""
        raise UserError(f"The data has no edge from '{ids[0]}' to '{ids[1]}'.{hint}")
    return Subject(f"the edge of {name}", np.array([edge]), nodes, is_pair=True)


def _position(wanted: str, ids: ndarray | None, count: int, noun: str) -> int:
    if ids is None:
        if wanted.isdecimal() and int(wanted) < count:
            return int(wanted)
        raise UserError(f"There is no {noun} '{wanted}'. This data's {noun}s are numbered from 0 to {count - 1}.")
    names = [str(name) for name in ids]
    if wanted in names:
        return names.index(wanted)
    hint = did_you_mean(wanted, names[:MAX_IDS_TO_COMPARE]) or f" Its ids are like '{names[0]}'."
    raise UserError(f"The run's data has no {noun} with the id '{wanted}'.{hint}")
