"""Graph in, graph out: states on nodes, on edges and on the whole graph (Battaglia et al. 2018)."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnbench.graph.view import View
from gnnbench.models.encoder import Encoder
from gnnbench.models.incidence import Incidence
from gnnbench.models.layers import NORMS


class Update(nn.Module):
    """A residual two-layer network on a state and its context."""

    def __init__(self, channels: int, dropout: float, norm: str | None) -> None:
        super().__init__()
        self.own = nn.Linear(channels, channels)
        self.rest = nn.Sequential(
            NORMS[norm](channels) if norm else nn.Identity(),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(channels, channels),
        )

    def forward(self, state: Tensor, context: Any = None) -> Tensor:
        return state + self.rest(self.own(state) if context is None else self.own(state) + context)


class Layer(nn.Module):
    """Updates the nodes [N, C], the edges [E, C] and, if there is one, the global state [G, C].

    A linear map of joined states is a sum of maps of each, and so runs before a state is copied to the edges.
    """

    def __init__(self, channels: int, order: str, global_state: bool, dropout: float, norm: str | None) -> None:
        super().__init__()
        self.order, self.nodes, self.edges = order, Update(channels, dropout, norm), Update(channels, dropout, norm)
        self.whole = Update(channels, dropout, None) if global_state else None
        if order != "none":
            self.source, self.target, self.incoming = (nn.Linear(channels, channels, bias=False) for _ in range(3))
        if order != "none" and global_state:
            self.broadcast, self.summary = nn.Linear(channels, 2 * channels), nn.Linear(2 * channels, channels)

    def forward(self, h: Tensor, e: Tensor, u: Any, graph: Incidence) -> tuple[Tensor, Tensor, Any]:
        if self.order == "none":
            return self.nodes(h), self.edges(e), self.whole(u) if self.whole else None
        for_nodes, for_edges = graph.graphs_to_nodes(self.broadcast(u)).chunk(2, dim=1) if self.whole else (0, 0)

        def to_nodes(e: Tensor) -> Tensor:
            return self.incoming(graph.edges_to_nodes(e)) + for_nodes

        def to_edges(h: Tensor) -> Tensor:
            return graph.nodes_to_edges(self.source(h), self.target(h) + for_edges)

        if self.order == "nodes_first":
            h = self.nodes(h, to_nodes(e))
            e = self.edges(e, to_edges(h))
        elif self.order == "edges_first":
            e = self.edges(e, to_edges(h))
            h = self.nodes(h, to_nodes(e))
        else:
            woven_h, woven_e = h + to_nodes(e), e + to_edges(h)
            h, e = self.nodes(h, to_nodes(woven_e)), self.edges(e, to_edges(woven_h))
        if self.whole:
            u = self.whole(u, self.summary(torch.cat([graph.nodes_to_graphs(h), graph.edges_to_graphs(e)], dim=1)))
        return h, e, u


class MPNN(Encoder):
    """Embed what the data has, pool it into what the data lacks, update, and pool everything into the nodes."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_channels: int,
        num_layers: int,
        dropout: float,
        order: str,
        aggr: str,
        global_state: bool,
        norm: str | None,
        edge_dim: int | None = None,
    ) -> None:
        super().__init__()
        self.order, self.aggr, self.global_state = order, aggr, global_state
        self.embed_nodes = nn.Linear(in_channels, hidden_channels)
        self.embed_edges = nn.Linear(1 + (edge_dim or 0), hidden_channels, bias=False)  # the weight, then the features
        self.layers = nn.ModuleList(
            Layer(hidden_channels, order, global_state, dropout, norm) for _ in range(num_layers)
        )
        self.head = nn.Linear((3 if global_state else 2) * hidden_channels, out_channels)
        self.dropout = nn.Dropout(dropout)

    def forward(self, view: View) -> Tensor:
        x, (block,), _ = inputs = view.inputs(sparse=self.fast)
        graph = block.derived(Incidence, self.aggr, self.fast)
        h, e, u = self.embed_nodes(self.dropout(x)), self.embed_edges(graph.edge_features), None
        if self.order != "none" and block.edge_attr is None:
            e = e + graph.nodes_to_edges(h)
        if self.global_state:
            u = graph.nodes_to_graphs(h) if self.order != "none" else h.new_ones(graph.num_graphs, h.shape[1])
        for layer in self.layers:
            h, e, u = layer(h, e, u, graph)
        pooled = [h, graph.edges_to_nodes(e), *([] if u is None else [graph.graphs_to_nodes(u)])]
        return self.head(self.dropout(inputs.wanted(torch.cat(pooled, dim=1)).relu()))
