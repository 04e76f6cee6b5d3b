"""Call a user's split with what it asks for."""

from collections.abc import Callable
from copy import copy

import torch
from numpy import ndarray
from torch_geometric.data import Data

from gnnbench.data.pyg_round_trip import PygCopy, as_one_graph
from gnnbench.errors import UserError
from gnnbench.own_code import build_callable, names_asked_for, open_parameters
from gnnbench.tasks.dividing import Items
from gnnbench.tasks.settings import SplitSettings
from gnnbench.tasks.splits import Parts
from gnnbench.transforms.seeding import seeded


def own_split(settings: SplitSettings, items: Items, strata: ndarray, given: ndarray | None, seed: int) -> Parts:
    """It gets arguments by name. A function with three parameters of other names gets `strata, given, seed`."""
    function = build_callable(settings.other_options)
    offered: dict[str, Callable[[], object]] = {
        "strata": strata.copy,
        "given": lambda: copy(given),
        "seed": lambda: seed,
        "num_items": lambda: len(strata),
        "y": lambda: copy(items.y),
        "pairs": lambda: copy(items.pairs),
        "data": lambda: _with_labels(items),
        "graphs": lambda: _graphs(items),
    }
    parameters = open_parameters(function)
    required = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    has_other_names = not offered.keys() >= set(required)
    asks_for_more = bool(set(required) & (offered.keys() - {"strata", "given", "seed"}))
    with seeded(seed):  # `resume` and `predict` must find the same split
        if has_other_names and not asks_for_more and len(parameters) >= 3:
            parts = function(strata.copy(), copy(given), seed)
        else:
            names = names_asked_for(function, offered, f"The split {settings.target_name}")
            parts = function(**{name: offered[name]() for name in names})
    if not isinstance(parts, tuple | list) or len(parts) != 3:
        raise UserError(f"The split {settings.target_name} must return three parts: train, val and test.")
    return parts[0], parts[1], parts[2]


def _with_labels(items: Items) -> Data:
    assert items.data is not None
    graph = as_one_graph(items.data)
    if items.y is not None:
        graph.y = torch.tensor(items.y)
    return graph


def _graphs(items: Items) -> list[Data]:
    assert items.data is not None
    return list(PygCopy(items.data).graphs())
