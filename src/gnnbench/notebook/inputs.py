"""The frames, graphs and paths that a caller passes, as the settings of `dataset=files`."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gnnbench.config.overrides import key_of, literal, parse
from gnnbench.data.file_settings import FILE_KEYS, IN_MEMORY
from gnnbench.data.files.reading.frames import is_frame, named_columns
from gnnbench.data.files.words import matching
from gnnbench.errors import UserError, did_you_mean


@dataclass(frozen=True)
class Inputs:
    frames: Mapping[str, Any] = field(default_factory=dict)  # by the key of the file that each stands for
    paths: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.frames or self.paths)

    @property
    def overrides(self) -> list[str]:
        names = {**dict.fromkeys(self.frames, IN_MEMORY), **self.paths}
        return [f"dataset.{key}={literal(name)}" for key, name in names.items()]


def is_graph(data: object) -> bool:
    networkx = sys.modules.get("networkx")  # whoever has such a graph has imported it
    return networkx is not None and isinstance(data, networkx.Graph)


def gather(data: object, tables: Mapping[str, object], holds_molecules: bool) -> Inputs:
    """Sort the keyword arguments. A frame given as `data` holds edges or molecules; PyG's objects are not taken."""
    given = {key: value for key, value in tables.items() if value is not None}
    if is_graph(data) or is_frame(data):
        key = "graph" if is_graph(data) else "graphs" if holds_molecules else "edges"
        if key in given:
            raise UserError(f"A frame or graph in the first place stands for {key}, and {key}= is given too.")
        given[key] = data
    elif data is not None and given:
        raise UserError(f"Give either PyG data or tables such as {next(iter(given))}=, not both.")

    frames: dict[str, Any] = {}
    paths: dict[str, str] = {}
    for key, value in given.items():
        if key not in FILE_KEYS:
            hint = did_you_mean(key, FILE_KEYS)
            raise UserError(f"There is no argument {key}. Give a setting as text, such as 'model=gat'.{hint}")
        if isinstance(value, str | os.PathLike):
            paths[key] = os.fspath(value)
        elif is_graph(value) if key == "graph" else is_frame(value):
            frames[key] = value.collect() if hasattr(type(value), "collect") else value  # type: ignore[attr-defined]
        else:
            wanted = "a NetworkX graph" if key == "graph" else "a pandas or Polars frame"
            raise UserError(f"{key} must be {wanted}, or a path; it is a {type(value).__name__}.")
    return Inputs(frames, paths)


def dataset_overrides(inputs: Inputs, target: object, overrides: Sequence[str]) -> list[str]:
    """Return what goes before the caller's own overrides, apart from the task."""
    implied = ["dataset=files", *inputs.overrides]
    if target is not None:
        names = target if isinstance(target, list | tuple) else [target]
        quoted = ",".join(literal(str(name)) for name in names)
        implied.append(f"dataset.target=[{quoted}]" if len(names) > 1 else f"dataset.target={quoted}")
    typed = set(map(key_of, overrides))
    for override in implied[1:]:
        if key_of(override) in typed:
            raise UserError(f"{key_of(override)} is given twice: as an argument and as an override.")
    graph = inputs.frames.get("graph")
    if graph is not None and graph.is_directed() and "dataset.directed" not in typed:
        implied.append("dataset.directed=true")
    return implied


def implied_task(inputs: Inputs, overrides: Sequence[str]) -> str:
    """The task follows from the tables that are given, and from the one that holds the target."""
    values = {key_of(override).removeprefix("dataset."): parse(override).value() for override in overrides}
    if values.get("series") is not None:
        return "forecast"
    if values.get("graphs") is not None:
        return "graph"
    if values.get("graph_id") is not None:
        raise UserError("With dataset.graph_id, say what the target is about: task=node or task=graph.")
    target = values.get("target")
    if target is None:
        return "link"
    patterns = list(map(str, target)) if isinstance(target, list) else [str(target)]
    node_columns, edge_columns = _column_names(inputs)
    has_only_edges = values.get("nodes") is None and values.get("graph") is None
    is_only_on_edges = bool(matching(edge_columns, patterns)) and not matching(node_columns, patterns)
    has_unseen_nodes = "nodes" not in inputs.frames and values.get("nodes") is not None
    return "edge" if has_only_edges or (is_only_on_edges and not has_unseen_nodes) else "node"


def _column_names(inputs: Inputs) -> tuple[list[str], list[str]]:
    """Return those of the nodes and those of the edges."""
    frames = inputs.frames
    of_nodes = list(named_columns(frames["nodes"], "nodes")) if "nodes" in frames else []
    of_edges = list(named_columns(frames["edges"], "edges")) if "edges" in frames else []
    if "graph" in frames:
        of_nodes += {str(name) for _, attributes in frames["graph"].nodes(data=True) for name in attributes}
        of_edges += {str(name) for *_, attributes in frames["graph"].edges(data=True) for name in attributes}
    return of_nodes, of_edges
