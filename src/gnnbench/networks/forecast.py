"""A network for forecasts. A batch of windows runs on as many copies of the graph, side by side."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy import ndarray
from torch import Tensor, nn

from gnnbench.errors import UserError
from gnnbench.graph.graph import Graph
from gnnbench.graph.view import View
from gnnbench.models.calling import signature_of
from gnnbench.models.encoder import Encoder
from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.network import Batch, Network
from gnnbench.tasks.forecast import ForecastTask

BATCH_SIZES_PER_EPOCH = 4  # two in training and two in evaluation, at most


class ForecastNetwork(Network):
    def encode(self, batch: Batch) -> Tensor:
        if "calendar" in signature_of(self.encoder).names:
            return self.encoder(batch.view, batch.windows, calendar=batch.calendar)
        return self.encoder(batch.view, batch.windows)


class ForecastAdapter(Adapter[ForecastTask]):
    trains_on_whole_graph = False

    def __init__(self, task: ForecastTask, options: NetworkOptions) -> None:
        super().__init__(task, options)
        self._copies = lru_cache(maxsize=BATCH_SIZES_PER_EPOCH)(_copies)

    def build_network(self) -> Network:
        return ForecastNetwork(self.build_encoder(self.task.horizon), nn.Flatten())

    def build_encoder(self, out_channels: int, **further_arguments: int) -> Encoder:
        sizes = {"window": self.task.window, "calendar_channels": self.task.calendar_channels}
        return super().build_encoder(out_channels, **sizes, **further_arguments)

    def batch(self, graph: Graph, items: ndarray, training: bool) -> Batch:
        windows = self.on_device(self.task.windows[items])
        calendar = self.on_device(self.task.calendar_inputs(items))
        return Batch(self._copies(graph, len(items)), windows=windows, calendar=calendar)

    def eval_batches(self) -> Iterable[Batch]:
        """They are not kept, because together they hold the series `window` times over."""
        return self.batches(self.task.eval_items)

    def embeddings(self, network: Network) -> Tensor:
        raise UserError("A forecasting model has no embeddings: its states depend on the window.")

    @property
    def graphs_per_step(self) -> float:
        return self.loader.batch_size or len(self.task.examples["train"].y)


def _copies(graph: Graph, count: int) -> View:
    """A view of the real nodes in `count` copies of the graph. The features stay those of one copy."""
    copy = np.arange(count)
    first_nodes = copy[:, None] * graph.num_nodes
    data = graph.data.with_edges(np.tile(np.arange(graph.data.num_edges), count))
    if data.eigenvector_columns:  # whose signs are those of this graph
        features = graph.features(None, sparse=False)
        assert isinstance(features, Tensor)
        data = replace(data, x=features.numpy(force=True))
    tiled = replace(
        data.with_node_attributes_of(np.tile(np.arange(graph.num_nodes), count)),
        num_nodes=graph.num_nodes * count,
        edge_index=(graph.data.edge_index[:, None] + first_nodes).reshape(2, -1),
        batch=copy.repeat(graph.num_nodes),
        graph_attrs={name: array.repeat(count, axis=0) for name, array in data.graph_attrs.items()},
    )
    copies = Graph(tiled, graph.device)
    copies.names_read = graph.names_read
    real_nodes = first_nodes + np.arange(graph.num_nodes - graph.data.num_virtual)
    return View(copies, real_nodes.ravel())
