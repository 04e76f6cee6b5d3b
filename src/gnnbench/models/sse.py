"""Stochastic steady-state embedding (Dai et al. 2018)."""

import torch
from torch import Tensor, nn

from gnnbench.graph.block import Block
from gnnbench.graph.view import View
from gnnbench.models.convs import convolve
from gnnbench.models.encoder import Encoder
from gnnbench.models.spectral import Propagate


class SSE(Encoder):
    """h <- (1 - alpha) h + alpha T(h), with T(h) = W1 relu(W2 [x, sum over neighbours of [h, x]]).

    Training keeps the states from step to step. Each step updates them on a few samples of the nodes, then
    learns through one application of T. Evaluation starts from zero instead, so that the weights alone
    decide the output, on any graph. Unlike in the paper, states are at most of length 1: nothing else keeps
    them from growing without bound around a hub.
    """

    states: Tensor

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_nodes: int,
        hidden_channels: int,
        dropout: float,
        normalization: str | None,
        alpha: float,
        updates: int,
        sample: float,
        eval_updates: int,
    ) -> None:
        super().__init__()
        self.features = nn.Linear(in_channels, 2 * hidden_channels)  # W2's parts for a node's x and its neighbours'
        self.inner = nn.Linear(hidden_channels, hidden_channels, bias=False)  # and for their h
        self.outer = nn.Linear(hidden_channels, hidden_channels, bias=False)
        for layer in (self.inner, self.outer):
            nn.init.eye_(layer.weight)  # so that states travel from the first step on
        self.sum = Propagate(normalization, loop=0)
        self.head, self.dropout = nn.Linear(hidden_channels, out_channels), nn.Dropout(dropout)
        self.register_buffer("states", torch.zeros(num_nodes, hidden_channels), persistent=False)
        self.alpha, self.updates, self.sample, self.eval_updates = alpha, updates, sample, eval_updates

    def forward(self, view: View) -> Tensor:
        x, (block,), _ = inputs = view.inputs(sparse=self.fast)
        own, shared = self.features(self.dropout(x)).chunk(2, dim=1)
        bias = own + convolve(self.sum, shared, block)
        states = self._advance(bias, block) if self.training else self._settle(bias, block)
        return self.head(self.dropout(inputs.wanted(self._target(states, bias, block))))

    def _target(self, states: Tensor, bias: Tensor, block: Block, rows: Tensor | slice = slice(None)) -> Tensor:
        target = self.outer((self.inner(convolve(self.sum, states, block)[rows]) + bias[rows]).relu())
        return target / target.norm(dim=1, keepdim=True).clamp(min=1)

    @torch.no_grad()
    def _advance(self, bias: Tensor, block: Block) -> Tensor:
        nodes = torch.from_numpy(block.nodes).to(bias.device)
        states = self.states[nodes]
        for _ in range(self.updates):
            rows = (torch.rand(len(states), device=bias.device) < self.sample).nonzero()[:, 0]
            states[rows] = states[rows].lerp(self._target(states, bias, block, rows), self.alpha)
        self.states[nodes] = states
        return states

    @torch.no_grad()
    def _settle(self, bias: Tensor, block: Block) -> Tensor:
        states = torch.zeros_like(bias)
        for _ in range(self.eval_updates):
            states.lerp_(self._target(states, bias, block), self.alpha)
        return states
