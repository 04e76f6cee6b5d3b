"""The graph neural network of Scarselli et al. 2009, whose states are the fixed point of a contraction."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gnnbench.graph.view import View
from gnnbench.models.convs import convolve
from gnnbench.models.encoder import Encoder
from gnnbench.models.layers import Accelerable
from gnnbench.models.settings import RecurrentSettings
from gnnbench.models.spectral import Propagate

log = logging.getLogger(__name__)


class Solver:
    """Finds h = update(h, *inputs) by iteration.

    The gradient is a second fixed point (implicit differentiation), so memory does not grow with the iterations.
    """

    def __init__(self, tolerance: float, max_iterations: int) -> None:
        self.tolerance = tolerance
        self.max_iterations = max_iterations
        self.iterations = {"forward": 0, "backward": 0}  # in the latest pass of each direction
        self.failures = 0

    def __call__(self, update: Callable[..., Tensor], start: Tensor, *inputs: Tensor) -> Tensor:
        return _FixedPoint.apply(self, update, start, *inputs)

    def iterate(self, step: Callable[[Tensor], Tensor], value: Tensor, direction: str) -> Tensor:
        """Repeat `step` until the change, relative to the value's norm, is within the tolerance."""
        for count in range(1, self.max_iterations + 1):
            previous = value
            value = step(previous)
            self.iterations[direction] = count
            is_moving = torch.dist(value, previous) > self.tolerance * value.norm()  # False for NaN too
            if not is_moving:
                return value
        if not self.failures:
            log.warning(
                "The %s fixed point did not converge. Raise model.max_iterations or lower model.contraction.", direction
            )
        self.failures += 1
        return value


class _FixedPoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, solver: Solver, update: Callable[..., Tensor], start: Tensor, *inputs: Tensor) -> Tensor:
        states = solver.iterate(lambda h: update(h, *inputs), start, "forward")
        ctx.solver = solver
        ctx.update = update
        ctx.save_for_backward(states, *inputs)
        return states

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        states, *inputs = (tensor.detach().requires_grad_() for tensor in ctx.saved_tensors)
        with torch.enable_grad():
            updated = ctx.update(states, *inputs)

        def step(adjoint: Tensor) -> Tensor:
            (through_update,) = torch.autograd.grad(updated, states, adjoint, retain_graph=True)
            return through_update + grad

        adjoint = ctx.solver.iterate(step, grad, "backward")
        return None, None, None, *torch.autograd.grad(updated, inputs, adjoint)


class Recurrent(Accelerable, Encoder):
    """Solves h = tanh(A h W + b), where b comes from the features of the node, its neighbours and its edges.

    The paper adds a penalty to keep the map a contraction. Here A is normalised and W's norm is capped,
    which guarantees it.
    """

    def __init__(
        self, in_channels: int, out_channels: int, settings: RecurrentSettings, edge_dim: int | None = None
    ) -> None:
        super().__init__()
        channels = settings.hidden_channels
        self.contraction = settings.contraction
        self.solver = Solver(settings.tolerance, settings.max_iterations)
        self.features = nn.Linear(in_channels, 2 * channels)  # for the node itself, and for its neighbours
        self.edges = nn.Linear(edge_dim, channels) if edge_dim else None
        self.weight = nn.Parameter(settings.contraction * torch.eye(channels))
        self.propagate = Propagate(normalization="sym", loop_weight=1)
        self.head = nn.Linear(channels, out_channels)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, view: View) -> Tensor:
        inputs = view.inputs(sparse=self.fast)
        block = inputs.blocks[0]
        for_itself, for_neighbours = self.features(self.dropout(inputs.x)).chunk(2, dim=1)
        bias = for_itself + convolve(self.propagate, for_neighbours, block)
        if self.edges:
            messages = self.edges(block.edge_attr).relu()
            bias = bias + scatter(messages, block.edge_index[1], dim_size=len(bias))
        spectral_norm = torch.linalg.matrix_norm(self.weight, 2)
        capped_weight = self.weight * (self.contraction / spectral_norm).clamp(max=1)

        def update(h: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
            return torch.addmm(bias, convolve(self.propagate, h, block), weight).tanh()

        states = self.solver(update, torch.zeros_like(bias), capped_weight, bias)
        return self.head(self.dropout(inputs.wanted(states)))

    def diagnostics(self) -> dict[str, float]:
        return {
            "iterations/forward": self.solver.iterations["forward"],
            "iterations/backward": self.solver.iterations["backward"],
            "iterations/unconverged": self.solver.failures,
        }
