"""The options of `dataset=files`, checked against each other before any file is opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from gnnbench.errors import UserError

PATH_OPTIONS = ("edges", "nodes", "features", "graph", "graphs", "series")

File: TypeAlias = str | Path | None
Name: TypeAlias = str | int | None  # a command line turns `target=2020` into a number
Names: TypeAlias = Name | Sequence[str | int]

CHOICES = {
    "task": ("node", "edge", "link", "graph", "forecast"),
    "kind": ("classes", "labels", "values"),
    "unknown_nodes": ("add", "drop"),
    "repeated_edges": ("sum", "first"),
}


def as_list(names: Names) -> list[str]:
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int | float) else [str(name) for name in names]


@dataclass(frozen=True)
class Options:
    """`conf/dataset/files.yaml` says what each one means."""

    task: str
    paths: dict[str, Path]  # those of PATH_OPTIONS that were given
    target: list[str]
    kind: str | None
    id: Name
    source: Name
    destination: Name
    weight: Name
    split: Name
    graph_id: Name
    time: Name
    date_format: str | None
    columns: list[str]
    ignore: list[str]
    categories: list[str]
    no_header: list[str]
    directed: bool
    unknown_nodes: str | None
    repeated_edges: str | None
    saved: dict[str, Any]  # the encoding of the training files; empty when it is to be fitted

    @property
    def named(self) -> list[str]:
        """Column names that the user typed: a row that holds one of them is a header."""
        single = (self.id, self.source, self.destination, self.weight, self.split, self.graph_id, self.time)
        listed = self.target + self.columns + self.ignore + self.categories
        return listed + [str(name) for name in single if name is not None]

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (value := getattr(self, key)) not in (None, *choices):
                where = key if key == "task" else f"dataset.{key}"
                raise UserError(f"{where}={value} is not one of {', '.join(choices)}.")
        if not isinstance(self.directed, bool):
            raise UserError(f"dataset.directed={self.directed} is neither true nor false.")
        if not set(self.no_header) <= set(PATH_OPTIONS):
            raise UserError("dataset.no_header lists files by their keys, as in dataset.no_header=[edges].")
        if ("edges" in self.paths) == ("graph" in self.paths):
            raise UserError("Give either dataset.edges=FILE (a table) or dataset.graph=FILE (a graph file).")
        if ("series" in self.paths) != (self.task == "forecast"):
            raise UserError("task=forecast and dataset.series=FILE go together: give both or neither.")
        if (self.graph_id is not None) != (self.task == "graph"):
            raise UserError("task=graph and dataset.graph_id=COLUMN go together: give both or neither.")
        if "graphs" in self.paths and self.task != "graph":
            raise UserError("dataset.graphs holds the labels of whole graphs, so it needs task=graph.")
        for key in ("time", "date_format"):
            if getattr(self, key) is not None and self.task != "forecast" and not self.saved:
                raise UserError(f"dataset.{key} describes dataset.series, so it needs task=forecast.")
        if self.split is not None and self.task in ("link", "forecast"):
            raise UserError(f"task={self.task} makes its own split, so it cannot take dataset.split.")
        if self.task in ("link", "forecast") or self.saved:
            return
        if not self.target:
            raise UserError("Name the column to predict with dataset.target=COLUMN, or use task=link.")
        if self.task != "edge" and not self.paths.keys() & {"nodes", "graph", "graphs"}:
            key = "graphs" if self.task == "graph" else "nodes"
            raise UserError(f"Give the table that holds the target as dataset.{key}=FILE, or use task=edge.")
