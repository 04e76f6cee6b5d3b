"""When each node and edge came to be, and the two cuts of a split by time."""

import logging
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import NO_TIME, Dataset, Labels
from gnnbench.data.edges import find_edges
from gnnbench.errors import UserError
from gnnbench.tasks.settings import AutoSettings, SplitSettings, TimeSettings

log = logging.getLogger(__name__)

NEVER = np.iinfo(np.int64).max


class Timeline(NamedTuple):
    nodes: ndarray  # int64 [N]
    edges: ndarray  # int64 [E]

    @classmethod
    def of(cls, data: Dataset) -> "Timeline":
        """An edge is no older than its ends. A node with no time of its own comes with its first edge."""
        if data.node_time is None and data.edge_time is None:
            raise UserError("split=time needs times. Name their column with dataset.time=COLUMN, or give a PyG `time`.")
        if data.batch is not None:
            raise UserError("split=time is for one graph, and this data is a set of graphs.")
        nodes = np.full(data.num_nodes, NO_TIME) if data.node_time is None else data.node_time
        edges = np.full(data.num_edges, NO_TIME) if data.edge_time is None else data.edge_time
        edges = np.maximum(edges, nodes[data.edge_index].max(axis=0))
        first_edge = np.full(data.num_nodes, NEVER)
        for ends in data.edge_index:
            np.minimum.at(first_edge, ends, edges)
        comes_with_edge = (nodes == NO_TIME) & (first_edge != NEVER)
        return cls(np.where(comes_with_edge, first_edge, nodes), edges)

    def of_items(self, data: Dataset, labels: Labels) -> ndarray:
        """The time of each node, or of each labelled edge."""
        if labels.pairs is None:
            return self.nodes
        is_labelled = np.ones(data.num_edges, bool) if data.types is None else data.edge_type == data.types.main
        edges = np.flatnonzero(is_labelled)
        first_edges = edges[: labels.pairs.shape[1]]
        if np.array_equal(data.edge_index[:, first_edges], labels.pairs):  # which tells repeats apart
            return self.edges[first_edges]
        found = find_edges(data.edge_index[:, edges], labels.pairs, data.num_nodes)
        if (found < 0).any() or len(np.unique(found)) < len(found):
            raise UserError("split=time needs a time for each labelled pair. Give edge_label a row for each edge.")
        return self.edges[edges[found]]


class Cuts(NamedTuple):
    """The first time of each part."""

    val: int
    test: int

    def parts(self, times: ndarray, has_label: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        period = np.searchsorted(self, times, "right")
        train, val, test = (np.flatnonzero(has_label & (period == number)) for number in range(3))
        return train, val, test


def splits_by_time(split: SplitSettings | None, data: Dataset, has_own_split: bool) -> bool:
    """`split=auto` does where the user has named a column of times."""
    is_implied = isinstance(split, AutoSettings) and "time_steps" in data.encoding and not has_own_split
    return is_implied or isinstance(split, TimeSettings)


def cuts_for(times: ndarray, split: SplitSettings | None, data: Dataset, noun: str) -> Cuts:
    """`times` are those of the items. Items of one time stay together, so the shares are met as nearly as may be."""
    assert isinstance(split, AutoSettings | TimeSettings) and split.val is not None and split.test is not None
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 3:
        raise UserError(f"A split by time needs three different times, and the {noun} have {len(distinct)}.")
    share_from = counts[::-1].cumsum()[::-1] / len(times)
    test = _stated(split, "test_from", data)
    if test is None:
        test = int(distinct[2 + np.abs(share_from[2:] - split.test).argmin()])
    val = _stated(split, "val_from", data)
    if val is None:
        last = max(distinct.searchsorted(test), 2)
        val = int(distinct[1 + np.abs(share_from[1:last] - np.mean(times >= test) - split.val).argmin()])
    cuts = Cuts(val, test)
    sizes = np.bincount(np.searchsorted(cuts, times, "right"), minlength=3) if val < test else np.zeros(3, int)
    if not sizes.all():
        span = f"{_shown(distinct[0], data)} to {_shown(distinct[-1], data)}"
        raise UserError(f"split.val_from and split.test_from must divide the times of the {noun}, {span}, in three.")
    message = "Split by time: %d %s train, %d from %s validate, and %d from %s test."
    log.info(message, sizes[0], noun, sizes[1], _shown(val, data), sizes[2], _shown(test, data))
    return cuts


def _stated(split: SplitSettings, key: str, data: Dataset) -> int | None:
    value = getattr(split, key, None)
    if value is None:
        return None
    try:
        time = np.datetime64(value, "s").astype(np.int64) if isinstance(value, str) else value
    except ValueError as error:
        raise UserError(f"split.{key}={value} is no number, and no date such as 2024-05-31.") from error
    return round(time * data.encoding.get("time_steps", 1))


def _shown(time: int, data: Dataset) -> str:
    """A number in the range of Unix times is most likely one."""
    steps = data.encoding.get("time_steps", 1)
    if 1e8 < time / steps < 1e10:
        return str(np.datetime64(int(time // steps), "s")).removesuffix("T00:00:00").replace("T", " ")
    return str(time if steps == 1 else time / steps)
