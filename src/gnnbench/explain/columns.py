"""The user's columns behind the features, and groups of them where there are too many to measure one by one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy import ndarray

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.tasks.leaks import ArrayName, Leak

Owner = Literal["node", "graph", "edge"]

NUMBERED_NAME = re.compile(r"(.*?)\d+")


@dataclass(frozen=True)
class Column:
    name: str
    owner: Owner  # what it has a value for
    array: ArrayName
    positions: list[int]  # of its features in that array
    encoding: ColumnEncoding | None = None
    listed_in: str | None = None  # the key of a file that lists features by id, if it is one of those


@dataclass(frozen=True)
class Group:
    """One or more columns of one array and owner, which are changed together."""

    columns: Sequence[Column]

    @property
    def name(self) -> str:
        first, last = self.columns[0], self.columns[-1]
        if len(self.columns) == 1:
            return first.name
        if first.listed_in and all(column.listed_in == first.listed_in for column in self.columns):
            return f"dataset.{first.listed_in} ({len(self.columns):,} features)"
        return f"{first.name} to {last.name} ({len(self.columns):,} columns)"

    @property
    def owner(self) -> Owner:
        return self.columns[0].owner

    @property
    def array(self) -> ArrayName:
        return self.columns[0].array

    @property
    def positions(self) -> ndarray:
        return np.concatenate([column.positions for column in self.columns])

    @property
    def kind(self) -> str:
        """For the tables."""
        if self.array == "edge_weight":
            return "edge weights"
        return f"{self.owner} column" if len(self.columns) == 1 else f"{self.owner} columns"


def user_columns(data: Dataset, leaks: Sequence[Leak] = ()) -> list[Column]:
    """In the order of the features, and without the `leaks`."""
    columns = [*_node_columns(data), *_edge_columns(data)]
    left_out = {(leak["array"], position) for leak in leaks for position in leak["columns"]}
    return [column for column in columns if any((column.array, k) not in left_out for k in column.positions)]


def grouped(columns: Sequence[Column], most: int) -> list[Group]:
    """At most `most` groups, or one for each array and owner.

    Families, such as a file of features or `x_0`, `x_1` and so on, are joined first, from the largest down.
    If that is not enough, so are columns that lie side by side.
    """
    families = defaultdict(list)
    for column in columns:
        families[column.array, column.owner, _family(column)].append(column)
    count = len(columns)
    joined = set()
    for key in sorted(families, key=lambda key: -len(families[key])):
        if count > most:
            joined.add(key)
            count -= len(families[key]) - 1

    groups = []
    for key, members in families.items():
        groups += [Group(members)] if key in joined else [Group([column]) for column in members]
    return groups if len(groups) <= most else _in_stretches(groups, most)


def _family(column: Column) -> str:
    if column.listed_in:
        return f"file {column.listed_in}"
    numbered = NUMBERED_NAME.fullmatch(column.name)
    return f"numbered {numbered[1]}" if numbered else f"single {column.name}"


def _in_stretches(groups: list[Group], most: int) -> list[Group]:
    """Join groups that lie side by side. Each array and owner gets one stretch, and its share of the rest."""
    by_source = defaultdict(list)
    for group in groups:
        by_source[group.array, group.owner].append(group)
    spare = max(most - len(by_source), 0)
    stretches = []
    for members in by_source.values():
        count = 1 + spare * len(members) // len(groups)
        for stretch in np.array_split(np.arange(len(members)), count):
            stretches.append(Group([column for k in stretch for column in members[k].columns]))
    return stretches


def _node_columns(data: Dataset) -> Iterator[Column]:
    if data.x is None:
        return
    unclaimed = _positions_by_name(data.x_names or [f"x_{k}" for k in range(data.x.shape[1])])
    files = data.encoding.get("node_features", {})
    columns = []
    for of_file in files.values():
        columns += _claim(unclaimed, of_file.get("columns", []), "node", "x")
    for key, of_file in files.items():
        for name in of_file.get("vocabulary", []):
            if name in unclaimed:
                shown_name = f"feature {name}" if name.isdigit() else name
                columns.append(Column(shown_name, "node", "x", unclaimed.pop(name), listed_in=key))
    columns += _claim(unclaimed, data.encoding.get("graph_features", []), "graph", "x")
    columns += [Column(name, "node", "x", positions) for name, positions in unclaimed.items()]
    yield from sorted(columns, key=lambda column: column.positions[0])


def _edge_columns(data: Dataset) -> Iterator[Column]:
    if data.edge_attr is not None:
        names = data.edge_attr_names or [f"edge_attr_{k}" for k in range(data.edge_attr.shape[1])]
        unclaimed = _positions_by_name(names)
        yield from _claim(unclaimed, data.encoding.get("edge_features", []), "edge", "edge_attr")
        yield from (Column(name, "edge", "edge_attr", positions) for name, positions in unclaimed.items())
    if data.edge_weight is not None:
        yield Column(data.encoding.get("weight") or "edge_weight", "edge", "edge_weight", [0])


def _positions_by_name(names: Sequence[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return dict(positions)


def _claim(
    unclaimed: dict[str, list[int]], encodings: Sequence[ColumnEncoding], owner: Owner, array: ArrayName
) -> list[Column]:
    """Make a column for each encoding, and take its features out of `unclaimed`."""
    columns = []
    for encoding in encodings:
        positions = []
        for name in _feature_names(encoding):
            # A graph's feature is renamed where the nodes have one of its name.
            renamed = f"{name} of the graph"
            positions += unclaimed.pop(renamed if owner == "graph" and renamed in unclaimed else name, [])
        if positions:
            columns.append(Column(encoding["name"], owner, array, positions, encoding))
    return columns


def _feature_names(encoding: ColumnEncoding) -> list[str]:
    name = encoding["name"]
    if encoding["type"] == "vector":
        return [f"{name}_{place}" for place in range(encoding["size"])]
    return [name, *(f"{name}: {cycle}" for cycle in encoding.get("cycles", []))]
