"""Someone else's transform or augmentation: PyG's, or a user's function, class or module on a PyG `Data`."""

from collections.abc import Callable
from functools import partial

import torch
from numpy.random import Generator
from torch_geometric.data import Data
from torch_geometric.transforms import GDC, RandomLinkSplit, RandomNodeSplit

from gnnbench.data.dataset import Dataset
from gnnbench.data.pyg_round_trip import PygCopy
from gnnbench.errors import UserError
from gnnbench.own_code import build_callable, open_parameters
from gnnbench.settings import Component
from gnnbench.transforms.seeding import seeded

SEED = 0  # of a random transform, which must give the same data again for `resume` and `predict`


class Foreign:
    """Applies it to each graph. Code whose first parameter is annotated as a `Dataset` gets that instead."""

    def __init__(self, settings: Component) -> None:
        self.name = settings.target_name
        self.function = build_callable(settings.other_options)
        if isinstance(self.function, RandomNodeSplit | RandomLinkSplit):  # with no labels, one would do nothing
            raise UserError(f"{self.name} cannot be a transform. Take splits from `split`, as in split=random.")
        parameters = open_parameters(self.function)
        annotations = [parameter.annotation for parameter in parameters.values()]
        self.takes_dataset = annotations[:1] in ([Dataset], ["Dataset"])
        self.takes_rng = "rng" in parameters

    def transform(self, data: Dataset) -> Dataset:
        return self.augment(data, rng=None)

    def augment(self, data: Dataset, rng: Generator | None) -> Dataset:
        function = partial(self.function, rng=rng) if self.takes_rng and rng else self.function
        with seeded(SEED if rng is None else int(rng.integers(2**62))), torch.no_grad():
            if self.takes_dataset:
                return function(data)
            copy = PygCopy(data)
            changed = copy.merged([self._call(function, graph) for graph in copy.graphs()], self.name)
        if rng and data.series is not None and changed.num_nodes != data.num_nodes:
            raise UserError(f"{self.name} adds nodes, which have no series. List it in transforms, not in augment.")
        return changed

    def _call(self, function: Callable[[Data], Data], graph: Data) -> Data:
        try:
            return _diffused(function, graph) if isinstance(function, GDC) else function(graph)
        except Exception as error:
            if not self.name.startswith("torch_geometric."):
                raise  # the traceback leads into the user's own code
            raise UserError(f"{self.name} failed on {graph}: {type(error).__name__}: {error}") from error


def _diffused(gdc: GDC, graph: Data) -> Data:
    """`GDC` reads and writes the edges' weights under the name `edge_attr`."""
    edge_attr = graph.edge_attr
    graph.edge_attr = graph.edge_weight
    graph = gdc(graph)
    graph.edge_weight = graph.edge_attr
    graph.edge_attr = edge_attr
    return graph
