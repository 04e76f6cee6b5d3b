"""Lay the nodes and edges of several types end to end, as one graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import NO_TIME, Dataset, Labels
from gnnbench.data.files.features.feature_matrix import FeatureMatrix, side_by_side
from gnnbench.data.files.labels import labels_in_rows
from gnnbench.data.types import REVERSE_PREFIX, Relation, Types


@dataclass(frozen=True)
class NodeSet:
    name: str
    size: int
    features: FeatureMatrix | None = None
    ids: ndarray | None = None
    time: ndarray | None = None
    labels: Labels | None = None


@dataclass(frozen=True)
class EdgeSet:
    """The ends in `edges` are numbered within their types. Unless it is `directed`, it lists both ways."""

    name: str
    source: int  # positions among the sets of nodes
    target: int
    edges: Dataset


def join(node_sets: Sequence[NodeSet], edge_sets: Sequence[EdgeSet]) -> Dataset:
    """Each type keeps columns of its own among the features. At most one of the sets may have labels."""
    sizes = [own.size for own in node_sets]
    starts = np.cumsum([0, *sizes])
    num_nodes = int(starts[-1])
    positions = [np.arange(start, start + size) for start, size in zip(starts, sizes, strict=False)]
    features = side_by_side(
        [
            _named(own.features, own.name).by_node(nodes, num_nodes)
            for own, nodes in zip(node_sets, positions, strict=True)
            if own.features is not None
        ]
    )
    data = _joined_edges(edge_sets, starts)
    assert data.types is not None
    labelled = next((number for number, own in enumerate(node_sets) if own.labels is not None), None)
    types = replace(
        data.types,
        nodes=tuple(own.name for own in node_sets),
        featureless=tuple(number for number, own in enumerate(node_sets) if own.features is None),
        labelled=labelled,
    )
    ids = [own.ids for own in node_sets if own.ids is not None]
    data = replace(
        data,
        types=types,
        node_type=np.repeat(np.arange(len(sizes)), sizes),
        node_ids=np.concatenate(ids) if ids else None,
        node_time=_end_to_end([own.time for own in node_sets], sizes, NO_TIME),
    )
    if features is not None:
        unscaled = features.unscaled if features.unscaled.any() else None
        data = replace(data, x=features.x, unscaled=unscaled, x_names=features.names)
    if labelled is not None and (labels := node_sets[labelled].labels) is not None:
        row_of_node = np.full(num_nodes, -1)
        row_of_node[positions[labelled]] = np.arange(sizes[labelled])
        data = replace(data, labels=labels_in_rows(labels, row_of_node))
    return data


def with_sides(data: Dataset, is_target: ndarray, names: Sequence[str]) -> Dataset:
    """Give two types to the nodes of a graph whose edges all lead to those that `is_target` [N] marks."""
    relations = (Relation("to", 0, 1, reverse=1), Relation(f"{REVERSE_PREFIX}to", 1, 0, reverse=0, is_mirror=True))
    types = Types(tuple(names), relations, featureless=(0, 1) if data.x is None else (), has_own_ids=False)
    data = replace(
        data, types=types, node_type=is_target.astype(np.int64), edge_type=np.zeros(data.num_edges, np.int64)
    )
    return _with_ways_back(data)


def _joined_edges(edge_sets: Sequence[EdgeSet], starts: ndarray) -> Dataset:
    parts = [own.edges for own in edge_sets]
    counts = [part.num_edges for part in parts]
    offsets = [starts[[own.source, own.target]][:, None] for own in edge_sets]
    features = _edge_features(edge_sets, counts)
    data = Dataset(
        num_nodes=int(starts[-1]),
        edge_index=np.hstack([part.edge_index + offset for part, offset in zip(parts, offsets, strict=True)]),
        edge_weight=_end_to_end([part.edge_weight for part in parts], counts, 1),
        edge_type=np.repeat(np.arange(len(parts)), counts),
        edge_time=_end_to_end([part.edge_time for part in parts], counts, NO_TIME),
        edge_split=_end_to_end([part.edge_split for part in parts], counts, -1),
    )
    if features is not None:
        data = replace(
            data, edge_attr=np.asarray(features.x), edge_unscaled=features.unscaled, edge_attr_names=features.names
        )

    main = next((number for number, part in enumerate(parts) if part.labels is not None), 0)
    if (labels := parts[main].labels) is not None and labels.pairs is not None:
        typed_pairs = None if labels.typed_pairs is None else labels.typed_pairs + offsets[main]
        labels = replace(labels, pairs=labels.pairs + offsets[main], typed_pairs=typed_pairs)
        data = replace(data, labels=replace(labels, pair_attr=_widened(labels.pair_attr, main, parts, features)))
    return _with_ways_back(replace(data, types=Types((), _relations(edge_sets), main=main)))


def _relations(edge_sets: Sequence[EdgeSet]) -> tuple[Relation, ...]:
    """Those that are given, and then one for the way back of each that lacks it."""
    reverses = {number: number for number, own in enumerate(edge_sets) if not own.edges.directed}
    for number, own in enumerate(edge_sets):
        others = (other for other in range(number + 1, len(edge_sets)) if other not in reverses)
        found = next((other for other in others if _is_way_back(own, edge_sets[other])), None)
        if number not in reverses and found is not None:
            reverses |= {number: found, found: number}

    relations = []
    added: list[Relation] = []
    for number, own in enumerate(edge_sets):
        reverse = reverses.get(number, len(edge_sets) + len(added))
        relations.append(Relation(own.name, own.source, own.target, reverse, is_mirror=reverse < number))
        if number not in reverses:
            added.append(Relation(REVERSE_PREFIX + own.name, own.target, own.source, number, is_mirror=True))
    return (*relations, *added)


def _is_way_back(first: EdgeSet, second: EdgeSet) -> bool:
    if (first.source, first.target) != (second.target, second.source):
        return False
    if REVERSE_PREFIX + first.name == second.name or REVERSE_PREFIX + second.name == first.name:
        return True
    forth, back = first.edges.edge_index, second.edges.edge_index[::-1]
    keys_forth, keys_back = (np.unique((ends[0] << 32) + ends[1]) for ends in (forth, back))
    return np.array_equal(keys_forth, keys_back)


def _with_ways_back(data: Dataset) -> Dataset:
    """Add the edges of the mirror relations that have none. Each gets the data of the edge that it mirrors."""
    assert data.types is not None and data.edge_type is not None
    reverse_of = np.array([own.reverse for own in data.types.relations])
    is_empty = np.bincount(data.edge_type, minlength=len(reverse_of)) == 0
    mirrored = np.flatnonzero(is_empty[reverse_of[data.edge_type]])
    return replace(
        data.with_edges(np.concatenate([np.arange(data.num_edges), mirrored])),
        edge_index=np.hstack([data.edge_index, data.edge_index[::-1, mirrored]]),
        edge_type=np.concatenate([data.edge_type, reverse_of[data.edge_type[mirrored]]]),
        directed=False,
    )


def _edge_features(edge_sets: Sequence[EdgeSet], counts: list[int]) -> FeatureMatrix | None:
    blocks = []
    for own, stop, count in zip(edge_sets, np.cumsum(counts), counts, strict=True):
        attr = own.edges.edge_attr
        if attr is None:
            continue
        unscaled = np.zeros(attr.shape[1], bool) if own.edges.edge_unscaled is None else own.edges.edge_unscaled
        names = own.edges.edge_attr_names or [f"edge_attr_{column}" for column in range(attr.shape[1])]
        block = FeatureMatrix(attr, unscaled, names)
        block = block if len(edge_sets) == 1 else _named(block, own.name)
        blocks.append(block.by_node(np.arange(stop - count, stop), sum(counts)))
    return side_by_side(blocks, dense=True)


def _widened(
    pair_attr: ndarray | None, main: int, parts: list[Dataset], features: FeatureMatrix | None
) -> ndarray | None:
    """The labelled edges' features, in the columns that their relation has among all the edges' features."""
    if pair_attr is None or features is None:
        return None
    start = sum(part.edge_attr.shape[1] for part in parts[:main] if part.edge_attr is not None)
    wide = np.tile(np.where(features.unscaled, np.nan, 0).astype(np.float32), (len(pair_attr), 1))
    wide[:, start : start + pair_attr.shape[1]] = pair_attr
    return wide


def _named(features: FeatureMatrix, owner: str) -> FeatureMatrix:
    return replace(features, names=[f"{owner}.{name}" for name in features.names])


def _end_to_end(arrays: list[ndarray | None], sizes: list[int], gap: int) -> ndarray | None:
    """The arrays joined, with `gap` in the place of those that are None. None if all are."""
    model = next((array for array in arrays if array is not None), None)
    if model is None:
        return None
    filled = [
        np.full((size, *model.shape[1:]), gap, model.dtype) if array is None else array
        for array, size in zip(arrays, sizes, strict=True)
    ]
    return np.concatenate(filled)
