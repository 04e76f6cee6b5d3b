"""How an item's neighbours moved its prediction: the edges to each are cut in turn.

A graph has no neighbours, so its own edges take their place.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Labels
from gnnbench.data.edges import pair_keys
from gnnbench.explain.cells import elements
from gnnbench.explain.effect import NEGLIGIBLE, Effect
from gnnbench.explain.outcome import Outcome
from gnnbench.explain.probe import Probe
from gnnbench.explain.search import strongest_members
from gnnbench.explain.subject import node_name

MAX_GROUPS = 8
COMPARE_EDGES = "Any cut leaves the graph an edge short, so compare the edges with each other, and not with zero."


@dataclass(frozen=True)
class Neighbour:
    name: str
    key: int  # the `pair_keys` of the edges that join it to the item
    label: str  # its training label, or that of the edge; empty if it has none
    group: str  # what it has in common with others, such as "labelled spam"


def neighbour_effects(
    outcome: Outcome, labels: Labels | None, passes: int, of_columns: float
) -> tuple[list[Effect], list[str]]:
    """The effects, and notes on how they were measured. `of_columns` is the size of the strongest column's effect."""
    data = outcome.probe.data
    noun = "edge" if outcome.subject.is_graph else "neighbour"
    edge_keys = pair_keys(data.edge_index, data.num_nodes)
    neighbours = _neighbours(outcome, labels, edge_keys)
    if not neighbours:
        return [], [f"It has no {noun}s."]

    @cache
    def effect_of(cut: tuple[Neighbour, ...]) -> float:
        is_cut = np.isin(edge_keys, [neighbour.key for neighbour in cut])
        return outcome.lost_in(data.with_edges(~is_cut))

    def strength_of(cut: Sequence[Neighbour]) -> float:
        return abs(effect_of(tuple(cut)))

    groups = _groups(neighbours, most=min(passes - 2, MAX_GROUPS))
    effects = [
        Effect(f"{len(members):,} {noun}s {name}".strip(), f"{noun}s", "", effect_of(tuple(members)))
        for name, members in groups.items()
        if len(members) > 1 and not outcome.subject.is_graph  # a graph with no edges is like none in training
    ]
    passes -= len(effects)
    singles = neighbours
    notes = [COMPARE_EDGES] if outcome.subject.is_graph else []
    if len(neighbours) > passes:
        with_strengths = [(members, strength_of(members)) for members in groups.values()]
        floor = NEGLIGIBLE * max(of_columns, *(strength for _, strength in with_strengths))
        singles = strongest_members(with_strengths, strength_of, passes, floor)
        found = len(singles) or "none"
        notes.append(
            f"{len(neighbours):,} {noun}s are too many to cut one by one. Halving their groups singled out {found}."
        )
    effects += [Effect(single.name, noun, single.label, effect_of((single,))) for single in singles]
    return effects, notes


def _groups(neighbours: list[Neighbour], most: int) -> dict[str, list[Neighbour]]:
    by_name = defaultdict(list)
    for neighbour in neighbours:
        by_name[neighbour.group].append(neighbour)
    names = sorted(by_name, key=lambda name: -len(by_name[name]))
    if len(names) <= most:
        return {name: by_name[name] for name in names}
    rest = [neighbour for name in names[most - 1 :] for neighbour in by_name[name]]
    return {name: by_name[name] for name in names[: most - 1]} | {"of other kinds": rest}


def _neighbours(outcome: Outcome, labels: Labels | None, edge_keys: ndarray) -> list[Neighbour]:
    """Edges count in both directions, since a method may read either."""
    probe, subject = outcome.probe, outcome.subject
    source, destination = probe.data.edge_index
    is_own = np.isin(probe.data.edge_index, subject.nodes).any(axis=0) & (source != destination)
    keys = np.unique(edge_keys[is_own])
    first, second = np.divmod(keys, probe.data.num_nodes)
    if subject.is_graph:
        names = _names_within_graph(probe, subject.nodes)
        edges = zip(first.tolist(), second.tolist(), keys.tolist(), strict=True)
        return [Neighbour(f"{names[a]} - {names[b]}", key, "", "") for a, b, key in edges]

    first_is_own = np.isin(first, subject.nodes)
    own_ends = np.where(first_is_own, first, second)
    far_ends = np.where(first_is_own, second, first)
    described = _training_labels(outcome, labels, far_ends, keys)
    neighbours = []
    for own, far, key, (label, group) in zip(own_ends, far_ends, keys.tolist(), described, strict=True):
        name = node_name(probe, far)
        if subject.is_pair:
            name += f" (of {node_name(probe, own)})"
            group = f"of {node_name(probe, own)} {group}".strip()
        neighbours.append(Neighbour(name, key, label, group))
    return neighbours


def _names_within_graph(probe: Probe, nodes: ndarray) -> dict[int, str]:
    """Nodes with no ids are counted from 0 in their graph. An atom has its element before that, as in C0."""
    if probe.data.node_ids is not None:
        return {node: node_name(probe, node) for node in nodes.tolist()}
    symbols = elements(probe.data, nodes)
    return {node: f"{symbols[number]}{number}" for number, node in enumerate(nodes.tolist())}


def _training_labels(outcome: Outcome, labels: Labels | None, nodes: ndarray, keys: ndarray) -> list[tuple[str, str]]:
    """For each neighbour, the label and the group. Labels outside the training items are never read."""
    probe = outcome.probe
    if labels is None or probe.config.task.labels_on is None:
        return [("", "")] * len(nodes)
    items, y = probe.task.examples["train"]
    if labels.pairs is None:
        known, wanted = items, nodes
    else:
        known, wanted = pair_keys(labels.pairs[:, items], probe.data.num_nodes), keys
    is_wanted = np.isin(known, wanted)
    values = y if labels.kind == "classes" else y[:, outcome.output]
    value_of = dict(zip(known[is_wanted].tolist(), values[is_wanted].tolist(), strict=True))
    median = float(np.nanmedian(values))
    return [_described(value_of.get(key, np.nan), labels, median) for key in wanted.tolist()]


def _described(value: float, labels: Labels, median: float) -> tuple[str, str]:
    if np.isnan(value):
        return "", "with no training label"
    if labels.kind == "values":
        return f"{value:.8g}", f"labelled {'above' if value > median else 'up to'} {median:.4g}"
    label = labels.names[int(value)] if labels.kind == "classes" else f"{value:g}"
    return label, f"labelled {label}"
