"""Leave out the features that would give the labels away. Data from every source passes through here.

The search reads no test label. What it finds is saved with the run, so `predict` leaves out the same columns.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypedDict

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset, Features, Labels
from gnnbench.data.edges import find_edges
from gnnbench.data.files.words import fold, matching
from gnnbench.errors import UserError, did_you_mean
from gnnbench.tasks.features import dense
from gnnbench.tasks.recodings import MIN_ROWS, is_classes, may_recode, recodes, row_number_columns

log = logging.getLogger(__name__)

MAX_ROWS = 2000  # that are compared with the target: enough to tell, and quick on data of any size
MIN_ROWS_PER_CLASS = 10
PANDAS_INDEX = re.compile(r"unnamed:_\d+(\.\d+)?")

ArrayName = Literal["x", "edge_attr", "edge_weight"]


class Leak(TypedDict):
    name: str
    array: ArrayName
    columns: list[int]
    reason: str


@dataclass(frozen=True)
class _Array:
    """One of a data set's arrays of features."""

    name: ArrayName
    values: Features  # [R, F]
    features: dict[str, list[int]]  # each one's columns; a category has several
    distinct_rows: ndarray | slice  # without the second way of each undirected edge


def find_leaks(data: Dataset, items: ndarray, keep: Sequence[str]) -> list[Leak]:
    """`items` are those whose labels may be read. The features that `keep` names are never leaks."""
    arrays = list(_arrays(data))
    known_names = [name for array in arrays for name in array.features]
    kept = {name for pattern in keep for name in _matching(pattern, known_names)}
    kept.update(data.requested_features)
    leaks = []
    for array in arrays:
        if array.features.keys() <= kept:
            continue
        reasons = dict.fromkeys(_row_numbers(array), "a row number")
        reasons |= dict.fromkeys(_copies_of_target(array, data, items), "a copy or recoding of the target")
        for name, reason in reasons.items():
            if name not in kept:
                leaks.append(Leak(name=name, array=array.name, columns=array.features[name], reason=reason))
    _log(leaks)
    return leaks


def without_leaks(data: Dataset, leaks: Sequence[Leak]) -> Dataset:
    dropped: dict[ArrayName, list[int]] = defaultdict(list)
    for leak in leaks:
        dropped[leak["array"]] += leak["columns"]
    return replace(without_columns(data, dropped), edge_weight=None if dropped["edge_weight"] else data.edge_weight)


def without_columns(data: Dataset, dropped: Mapping[ArrayName, list[int]]) -> Dataset:
    x, unscaled = _without(dropped["x"], data.x, data.unscaled)
    edge_attr, edge_unscaled = _without(dropped["edge_attr"], data.edge_attr, data.edge_unscaled)
    labels = data.labels
    if labels is not None:
        labels = replace(labels, pair_attr=_without(dropped["edge_attr"], labels.pair_attr, None)[0])
    return replace(
        data,
        x=x,
        unscaled=unscaled,
        edge_attr=edge_attr,
        edge_unscaled=edge_unscaled,
        labels=labels,
        x_names=_names_without(dropped["x"], data.x_names),
        edge_attr_names=_names_without(dropped["edge_attr"], data.edge_attr_names),
    )


def _arrays(data: Dataset) -> Iterator[_Array]:
    if data.x is not None:
        names = data.x_names or [f"x_{column}" for column in range(data.x.shape[1])]
        yield _Array("x", data.x, _columns_by_name(names), slice(None))
    if data.edge_attr is not None:
        names = data.edge_attr_names or [f"edge_attr_{column}" for column in range(data.edge_attr.shape[1])]
        one_way = slice(None) if data.directed else data.edge_index[0] <= data.edge_index[1]
        yield _Array("edge_attr", data.edge_attr, _columns_by_name(names), one_way)
    if data.edge_weight is not None:
        name = data.encoding.get("weight") or "edge_weight"
        yield _Array("edge_weight", data.edge_weight[:, None], {name: [0]}, slice(0))


def _columns_by_name(names: Sequence[str]) -> dict[str, list[int]]:
    columns = defaultdict(list)
    for column, name in enumerate(names):
        columns[name].append(column)
    return dict(columns)


def _matching(pattern: str, names: list[str]) -> list[str]:
    if pattern == "*":
        return names
    found = matching(names, [pattern])
    if not found:
        raise UserError(f"keep_features names '{pattern}', which is no feature.{did_you_mean(pattern, names)}")
    return found


def _row_numbers(array: _Array) -> list[str]:
    values = array.values if array.name == "x" else array.values[array.distinct_rows]
    counting = set(row_number_columns(values))
    return [
        name
        for name, columns in array.features.items()
        if columns[0] in counting or (name[:1] in "Uu" and PANDAS_INDEX.fullmatch(fold(name)))
    ]


def _copies_of_target(array: _Array, data: Dataset, items: ndarray) -> list[str]:
    labels = data.labels
    if labels is None:
        return []
    # A copy in another table has the target's own name, however few rows it fills.
    target_names = {fold(name) for name in data.encoding.get("target", {}).get("columns", [])}
    found = [name for name in array.features if fold(name) in target_names] if target_names else []
    if len(items) < MIN_ROWS:
        return found
    for target in _targets(labels, items):
        for values, y in _beside_target(array, data, labels, target):
            found += _recodings(values, y, array.features)
    return found


def _targets(labels: Labels, items: ndarray) -> Iterator[ndarray]:
    """Each column to predict, as classes (-1 for none) or values (NaN for none), known only at `items`."""
    readable = np.zeros(len(labels.y), bool)
    readable[items] = True
    if labels.kind == "classes":
        yield np.where(readable, labels.y, -1)
        return
    for column in labels.y.T:
        values = np.where(readable, column, np.nan)
        yield values if labels.kind == "values" else np.nan_to_num(values, nan=-1).astype(np.int64)


def _beside_target(array: _Array, data: Dataset, labels: Labels, y: ndarray) -> Iterator[tuple[Features, ndarray]]:
    """Some rows of the array, with the labels that they could have been copied from, sorted by label."""

    def sample(y_of_row: ndarray) -> tuple[Features, ndarray]:
        rows = _sorted_sample(y_of_row)
        return array.values[rows], y_of_row[rows]

    source, destination = data.edge_index
    if labels.level == "graph" and data.batch is not None:
        y_of_node = y[data.batch]
        yield sample(y_of_node if array.name == "x" else y_of_node[source])
    elif labels.level == "node" and array.name == "x":
        yield sample(y)
    elif labels.level == "node" and is_classes(y):  # where the ends agree, it is no matter which one was copied
        yield sample(np.where(y[source] == y[destination], y[source], -1))
    elif labels.level == "node":
        yield sample(y[source])
        yield sample(y[destination])
    elif labels.pairs is not None and array.name != "x":
        rows = _sorted_sample(y)
        if array.name == "edge_attr" and labels.pair_attr is not None:
            yield labels.pair_attr[rows], y[rows]
        else:
            edges = find_edges(data.edge_index, labels.pairs[:, rows], data.num_nodes)
            yield array.values[edges[edges >= 0]], y[rows[edges >= 0]]


def _sorted_sample(y: ndarray) -> ndarray:
    """Labelled rows in the order of `y`. Every class has its share, so that a rare one is not missed."""
    labelled = np.flatnonzero(y >= 0 if is_classes(y) else ~np.isnan(y))
    rows = np.random.default_rng(0).permutation(labelled)
    if not is_classes(y):
        rows = rows[:MAX_ROWS]
        return rows[np.argsort(y[rows], kind="stable")]
    rows = rows[np.argsort(y[rows], kind="stable")]
    counts = np.bincount(y[rows], minlength=1)
    place_in_class = np.arange(len(rows)) - (counts.cumsum() - counts)[y[rows]]
    share = max(MAX_ROWS // max(int(np.count_nonzero(counts)), 1), MIN_ROWS_PER_CLASS)
    return rows[place_in_class < share][: 2 * MAX_ROWS]


def _recodings(values: Features, y: ndarray, features: dict[str, list[int]]) -> list[str]:
    if len(y) < MIN_ROWS:
        return []
    suspects = may_recode(values, y)
    found = []
    for name, columns in features.items():
        if len(columns) > 1:
            if recodes(_category(values[:, columns]), y, is_category=True):
                found.append(name)
        elif suspects[columns[0]] and recodes(dense(values[:, columns])[:, 0], y):
            found.append(name)
    return found


def _category(flags: Features) -> ndarray:
    """A number for each row of a category or a text that is equal for equal rows, or NaN for an empty one."""
    weights = np.random.default_rng(0).random(flags.shape[1]) + 1
    sums = flags @ weights
    return np.where(sums != 0, sums.round(9), np.nan)


def _without(
    columns: list[int], values: Features | None, unscaled: ndarray | None
) -> tuple[Features | None, ndarray | None]:
    if values is None or not columns:
        return values, unscaled
    kept = np.setdiff1d(np.arange(values.shape[1]), columns)
    if not len(kept):
        return None, None
    rest = values.take(kept, axis=1) if isinstance(values, ndarray) else values[:, kept]
    return rest, None if unscaled is None else unscaled[kept]


def _names_without(columns: list[int], names: list[str] | None) -> list[str] | None:
    return names and np.delete(np.array(names, object), columns).tolist()


def _log(leaks: Sequence[Leak]) -> None:
    names_by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for leak in leaks:
        names_by_reason[leak["reason"]][leak["name"]] = None
    for reason, names in names_by_reason.items():
        quoted = ",".join(name if name.isidentifier() else f"'{name}'" for name in names)
        log.info('Left out as %s: %s. To use it, add "keep_features=[%s]".', reason, ", ".join(names), quoted)
