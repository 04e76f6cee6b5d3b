"""Which nodes, edges or graphs a run had, and what it did with each. `predict` looks for them in new data."""

import json
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy import ndarray

from gnnbench.atomic import replacing
from gnnbench.data.dataset import SPLITS, Dataset, fingerprint
from gnnbench.runs.files import damaged
from gnnbench.tasks.labelled import LabelledTask
from gnnbench.tasks.task import Task

FILE_NAME = "roster.safetensors"

# An item's role is its split's position in SPLITS, or one of these.
UNUSED = len(SPLITS)  # it had a label, but was in no split
UNLABELLED = UNUSED + 1

FASTEST = 1  # of zlib's levels


@dataclass(frozen=True)
class Roster:
    node_ids: list[str] | None
    graph_ids: list[str] | None
    pairs: ndarray | None  # int32 [2, M]: the labelled edges, if the nodes have ids
    roles: ndarray | None  # int8 [M], for a task with given labels
    inputs: str | None  # for data with no ids: its `fingerprint_without_labels`


def roster_of(data: Dataset, task: Task) -> Roster:
    """`data` is as it was loaded."""
    node_ids = node_keys(data)
    graph_ids = graph_keys(data)
    if not isinstance(task, LabelledTask):
        return Roster(node_ids, graph_ids, pairs=None, roles=None, inputs=None)
    pairs = None if node_ids is None or task.labels.pairs is None else task.labels.pairs.astype(np.int32)
    has_ids = node_ids is not None or graph_ids is not None
    return Roster(node_ids, graph_ids, pairs, roles_of(task), None if has_ids else fingerprint_without_labels(data))


def roles_of(task: LabelledTask) -> ndarray:
    roles = np.full(len(task.labels.y), UNLABELLED, np.int8)
    roles[task.labels.known] = UNUSED
    for number, split in enumerate(SPLITS):
        roles[task.examples[split].items] = number
    return roles


def node_keys(data: Dataset) -> list[str] | None:
    """The nodes' ids as text. Graphs or types may share ids, so each then follows its owner and a tab."""
    if data.node_ids is None:
        return None
    ids = list(map(str, data.node_ids.tolist()))
    if data.types is not None and data.types.has_own_ids and data.node_type is not None:
        return [f"{data.types.nodes[own]}\t{node}" for own, node in zip(data.node_type.tolist(), ids, strict=True)]
    if data.batch is None or data.graph_ids is None:
        return ids
    return [f"{graph}\t{node}" for graph, node in zip(data.graph_ids[data.batch].tolist(), ids, strict=True)]


def graph_keys(data: Dataset) -> list[str] | None:
    return None if data.graph_ids is None else list(map(str, data.graph_ids.tolist()))


def fingerprint_without_labels(data: Dataset) -> str:
    return fingerprint(replace(data, labels=None), None if data.labels is None else data.labels.pairs)


def write_roster(folder: Path, roster: Roster) -> None:
    """The arrays are tensors, and the rest is one tensor of bytes: JSON, compressed."""
    texts = {"node_ids": roster.node_ids, "graph_ids": roster.graph_ids, "inputs": roster.inputs}
    compressed = zlib.compress(json.dumps(texts, separators=(",", ":")).encode(), FASTEST)
    arrays = {"texts": np.frombuffer(compressed, np.uint8), "pairs": roster.pairs, "roles": roster.roles}
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None}
    with replacing(folder / FILE_NAME) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors))


def read_rosters(folders: list[Path]) -> list[Roster] | None:
    """Those of a job's runs, which differ only in their roles. None for a job from before there were rosters."""
    paths = [folder / FILE_NAME for folder in folders]
    if not all(path.exists() for path in paths):
        return None
    rosters: list[Roster] = []
    for path in paths:
        try:
            tensors = safetensors.numpy.load_file(path)
            if rosters:
                rosters.append(replace(rosters[0], roles=tensors.get("roles")))
            else:
                texts = json.loads(zlib.decompress(tensors["texts"].tobytes()))
                rosters.append(Roster(**texts, pairs=tensors.get("pairs"), roles=tensors.get("roles")))
        except (safetensors.SafetensorError, zlib.error, KeyError, ValueError) as error:
            raise damaged(path) from error
    return rosters
