"""A network with states on the nodes, on the edges and on each whole graph (Battaglia et al. 2018).

Throughout, `h` is the nodes' states [N, C], `e` the edges' [E, C] and `u` the graphs' [G, C].
"""

import torch
from torch import Tensor, nn

from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.incidence import Incidence
from gnnbench.models.layers import Accelerable, make_norm
from gnnbench.models.settings import MPNNSettings, Norm


class Update(Accelerable, nn.Module):
    """Adds to a state the output of a two-layer network, which reads the state and an optional context."""

    def __init__(self, channels: int, dropout: float, norm: Norm) -> None:
        super().__init__()
        self.own = nn.Linear(channels, channels)
        self.rest = nn.Sequential(
            make_norm(norm, channels),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(channels, channels),
        )

    def forward(self, state: Tensor, context: Tensor | None = None) -> Tensor:
        hidden = self.own(state)
        if context is not None:
            hidden = hidden + context
        return state + self.rest(hidden)


class Layer(Accelerable, nn.Module):
    """Updates the states of the nodes, of the edges and, if they have any, of the graphs.

    A linear map of concatenated states equals a sum of linear maps of each. So each map runs before its state
    is copied to the edges, where there are more rows.
    """

    def __init__(self, settings: MPNNSettings) -> None:
        super().__init__()
        channels = settings.hidden_channels
        self.order = settings.order
        self.nodes = Update(channels, settings.dropout, settings.norm)
        self.edges = Update(channels, settings.dropout, settings.norm)
        self.whole = Update(channels, settings.dropout, norm=None) if settings.global_state else None
        if settings.order == "none":
            return
        self.source = nn.Linear(channels, channels, bias=False)
        self.target = nn.Linear(channels, channels, bias=False)
        self.incoming = nn.Linear(channels, channels, bias=False)
        if settings.global_state:
            self.broadcast = nn.Linear(channels, 2 * channels)
            self.summary = nn.Linear(2 * channels, channels)

    def forward(
        self, h: Tensor, e: Tensor, u: Tensor | None, incidence: Incidence
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        if self.order == "none":
            return self.nodes(h), self.edges(e), self.whole(u) if self.whole else None

        global_for_nodes: Tensor | int = 0
        global_for_edges: Tensor | int = 0
        if self.whole:
            global_for_nodes, global_for_edges = incidence.graphs_to_nodes(self.broadcast(u)).chunk(2, dim=1)

        def node_context(e: Tensor) -> Tensor:
            return self.incoming(incidence.edges_to_nodes(e)) + global_for_nodes

        def edge_context(h: Tensor) -> Tensor:
            as_source = self.source(h)
            as_target = self.target(h) + global_for_edges
            return incidence.sources_to_edges(as_source) + incidence.targets_to_edges(as_target)

        if self.order == "nodes_first":
            h = self.nodes(h, node_context(e))
            e = self.edges(e, edge_context(h))
        elif self.order == "edges_first":
            e = self.edges(e, edge_context(h))
            h = self.nodes(h, node_context(e))
        else:
            woven_h = h + node_context(e)
            woven_e = e + edge_context(h)
            h = self.nodes(h, node_context(woven_e))
            e = self.edges(e, edge_context(woven_h))
        if self.whole:
            means = torch.cat([incidence.nodes_to_graphs(h), incidence.edges_to_graphs(e)], dim=1)
            u = self.whole(u, self.summary(means))
        return h, e, u


class MPNN(Accelerable, Encoder):
    """Embeds the features, runs the layers, and then gathers all three kinds of state at the nodes.

    Edges with no features start from their source's state, and graphs from the mean of their nodes.
    """

    def __init__(
        self, in_channels: int, out_channels: int, settings: MPNNSettings, edge_dim: int | None = None
    ) -> None:
        super().__init__()
        self.settings = settings
        channels = settings.hidden_channels
        kinds_of_state = 3 if settings.global_state else 2
        self.embed_nodes = nn.Linear(in_channels, channels)
        self.embed_edges = nn.Linear(1 + (edge_dim or 0), channels, bias=False)  # the weight, then the features
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.num_layers))
        self.head = nn.Linear(kinds_of_state * channels, out_channels)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.fast)
        block = inputs.blocks[0]
        incidence = block.derived(Incidence, self.settings.aggr, self.fast)
        passes_messages = self.settings.order != "none"

        h = self.embed_nodes(self.dropout(inputs.x))
        e = self.embed_edges(incidence.edge_features)
        if passes_messages and block.edge_attr is None:
            e = e + incidence.sources_to_edges(h)
        u = None
        if self.settings.global_state:
            u = incidence.nodes_to_graphs(h) if passes_messages else h.new_ones(incidence.num_graphs, h.shape[1])

        for layer in self.layers:
            h, e, u = layer(h, e, u, incidence)

        at_nodes = [h, incidence.edges_to_nodes(e)]
        if u is not None:
            at_nodes.append(incidence.graphs_to_nodes(u))
        states = inputs.wanted(torch.cat(at_nodes, dim=1))
        return self.head(self.dropout(states.relu()))
