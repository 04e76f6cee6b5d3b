"""Data sets that come in parts, one for each value of a `split` or `train` argument, as one set with that split."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.datasets import GNNBenchmarkDataset, MalNetTiny, ShapeNet

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.data.pyg import PygGraphs, as_graphs, from_pyg
from gnnbench.errors import UserError

Source = Callable[..., Dataset | PygGraphs]

VALIDATION_NAMES = ("val", "valid", "validation")
VALIDATION_SHARE = 0.1  # of the training graphs, where a set has no validation part
WHOLE_BY_DEFAULT = (MalNetTiny, ShapeNet)  # they have three parts, though `split` does not default to "train"

log = logging.getLogger(__name__)


def part_argument(source: Source) -> str | None:
    """Return the argument that picks a part of the data set, if there is one and the user has not set it."""
    target = source.func if isinstance(source, partial) else source
    given = source.keywords if isinstance(source, partial) else {}
    if target is GNNBenchmarkDataset and given.get("name") == "CSL":  # the one of its sets that is not split
        return None
    parameters = inspect.signature(source).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items() if name not in given}
    if "split" in defaults and (defaults["split"] == "train" or target in WHOLE_BY_DEFAULT):
        return "split"
    requires_split = defaults.get("split") is inspect.Parameter.empty
    if requires_split and not target.__module__.startswith("torch_geometric."):
        return "split"
    return "train" if defaults.get("train") is True else None


def joined(source: Source, argument: str) -> Dataset:
    """Return the graphs of all the parts, with each label in the split of its graph."""
    if argument == "split":
        train = as_graphs(source(split="train"))
        test = as_graphs(source(split="test"))
        val = _validation_part(source)
    else:
        train = as_graphs(source(train=True))
        test = as_graphs(source(train=False))
        val = []
    if _are_same(train, test):
        log.info("The data set gives the same graphs whatever its `%s` is, so it is read once.", argument)
        return from_pyg(train)
    if not val or _are_same(val, test) or _are_same(val, train):
        train, val = _hold_out(train)
    data = from_pyg([*train, *val, *test])
    labels = data.labels
    if labels is None or data.batch is None or not (train and val and test):
        setting = "+dataset.split=train" if argument == "split" else "+dataset.train=true"
        raise UserError(
            "This data set comes in parts, which can be its split only where each part has labelled graphs of its own. "
            f"To split the training part alone, add {setting}. Its scores will not be those of the official test part."
        )
    split_of_graph = np.repeat(np.arange(len(SPLITS), dtype=np.int8), [len(train), len(val), len(test)])
    if labels.level == "graph":
        splits = split_of_graph
    elif labels.pairs is None:
        splits = split_of_graph[data.batch]
    else:
        splits = split_of_graph[data.batch[labels.pairs[0]]]
    return replace(data, labels=replace(labels, splits=splits[None]))


def _validation_part(source: Source) -> list[Data]:
    for name in VALIDATION_NAMES:
        try:
            return as_graphs(source(split=name))
        except (AssertionError, ValueError, KeyError, FileNotFoundError) as error:  # the ways of refusing a name
            log.debug("split=%s was refused: %r", name, error)
    return []


def _hold_out(graphs: list[Data]) -> tuple[list[Data], list[Data]]:
    """Divide graphs into training and validation graphs, the same ones in every run."""
    count = max(round(VALIDATION_SHARE * len(graphs)), 1)
    log.info("The data set has no validation part, so %d of its %d training graphs serve as one.", count, len(graphs))
    order = np.random.default_rng(0).permutation(len(graphs))
    train = [graphs[number] for number in sorted(order[count:])]
    val = [graphs[number] for number in sorted(order[:count])]
    return train, val


def _are_same(first: list[Data], second: list[Data]) -> bool:
    return len(first) == len(second) and all(map(_is_same_graph, first, second))


def _is_same_graph(first: Data, second: Data) -> bool:
    def values(graph: Data) -> list[torch.Tensor]:
        keys = [key for key in ("x", "edge_index", "y", "edge_label") if key in graph]
        return [torch.as_tensor(graph[key]).to_dense().nan_to_num() for key in keys]

    first_values = values(first)
    second_values = values(second)
    return len(first_values) == len(second_values) and all(map(torch.equal, first_values, second_values))
