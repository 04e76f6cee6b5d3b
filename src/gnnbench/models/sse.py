"""Stochastic steady-state embedding (Dai et al. 2018)."""

import torch
from torch import Tensor, nn

from gnnbench.graph.block import Block
from gnnbench.graph.view import View
from gnnbench.models.convs import convolve
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable
from gnnbench.models.settings import SSESettings
from gnnbench.models.spectral import Propagate

ALL_ROWS = slice(None)


class SSE(Accelerable, Encoder):
    """Updates h to (1 - alpha) h + alpha T(h), with T(h) = W1 relu(W2 [x, sum over neighbours of [h, x]]).

    Training keeps the states from step to step. Each step updates them on a few samples of the nodes, then
    learns through one application of T. Evaluation starts from zero instead, so that the weights alone
    decide the output, on any graph. Unlike in the paper, a state's norm is at most 1: nothing else keeps
    the states from growing without bound around a hub.
    """

    states: Tensor  # [N, C], kept between training steps

    def __init__(self, in_channels: int, out_channels: int, num_nodes: int, settings: SSESettings) -> None:
        super().__init__()
        self.settings = settings
        channels = settings.hidden_channels
        self.features = nn.Linear(in_channels, 2 * channels)  # W2's parts for a node's x and for its neighbours' x
        self.inner = nn.Linear(channels, channels, bias=False)  # W2's part for the neighbours' h
        self.outer = nn.Linear(channels, channels, bias=False)  # W1
        for layer in (self.inner, self.outer):
            nn.init.eye_(layer.weight)  # so that states travel from the first step on
        self.sum = Propagate(settings.normalization, loop_weight=0)
        self.head = nn.Linear(channels, out_channels)
        self.dropout = nn.Dropout(settings.dropout)
        self.register_buffer("states", torch.zeros(num_nodes, channels), persistent=False)

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.fast)
        block = inputs.blocks[0]
        for_itself, for_neighbours = self.features(self.dropout(inputs.x)).chunk(2, dim=1)
        bias = for_itself + convolve(self.sum, for_neighbours, block)
        states = self._update_kept_states(bias, block) if self.training else self._states_from_zero(bias, block)
        states = self._transition(states, bias, block)
        return self.head(self.dropout(inputs.wanted(states)))

    def _transition(self, states: Tensor, bias: Tensor, block: Block, rows: Tensor | slice = ALL_ROWS) -> Tensor:
        """T(states) for these rows. `bias` holds the terms that come from the features."""
        neighbour_sums = convolve(self.sum, states, block)[rows]
        hidden = (self.inner(neighbour_sums) + bias[rows]).relu()
        out = self.outer(hidden)
        return out / out.norm(dim=1, keepdim=True).clamp(min=1)

    @torch.no_grad()
    def _update_kept_states(self, bias: Tensor, block: Block) -> Tensor:
        nodes = torch.from_numpy(block.nodes).to(bias.device)
        states = self.states[nodes]
        for _ in range(self.settings.updates):
            is_sampled = torch.rand(len(states), device=bias.device) < self.settings.sample
            rows = is_sampled.nonzero()[:, 0]
            states[rows] = states[rows].lerp(self._transition(states, bias, block, rows), self.settings.alpha)
        self.states[nodes] = states
        return states

    @torch.no_grad()
    def _states_from_zero(self, bias: Tensor, block: Block) -> Tensor:
        states = torch.zeros_like(bias)
        for _ in range(self.settings.eval_updates):
            states.lerp_(self._transition(states, bias, block), self.settings.alpha)
        return states
