"""The graph neural network of Scarselli et al. 2009: states at the fixed point of a contraction."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from gnnbench.graph.view import View
from gnnbench.models.convs import convolve
from gnnbench.models.encoder import Encoder
from gnnbench.models.spectral import Propagate

log = logging.getLogger(__name__)


class Solver:
    """Finds h = f(h, *inputs), and its gradient by a second fixed point. Memory does not grow with the iterations."""

    def __init__(self, tolerance: float, max_iterations: int) -> None:
        self.tolerance, self.max_iterations = tolerance, max_iterations
        self.iterations = {"forward": 0, "backward": 0}
        self.failures = 0

    def __call__(self, f: Callable[..., Tensor], start: Tensor, *inputs: Tensor) -> Tensor:
        return _FixedPoint.apply(self, f, start, *inputs)

    def iterate(self, step: Callable[[Tensor], Tensor], value: Tensor, name: str) -> Tensor:
        """Until the change, relative to the value's length, is within the tolerance."""
        for count in range(1, self.max_iterations + 1):
            value, previous = step(value), value
            self.iterations[name] = count
            if not torch.dist(value, previous) > self.tolerance * value.norm():
                return value
        if not self.failures:
            log.warning(
                "The %s fixed point did not converge. Raise model.max_iterations or lower model.contraction.", name
            )
        self.failures += 1
        return value


class _FixedPoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, solver: Solver, f: Callable[..., Tensor], start: Tensor, *inputs: Tensor) -> Tensor:
        states = solver.iterate(lambda h: f(h, *inputs), start, "forward")
        ctx.solver, ctx.f = solver, f
        ctx.save_for_backward(states, *inputs)
        return states

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        states, *inputs = (tensor.detach().requires_grad_() for tensor in ctx.saved_tensors)
        with torch.enable_grad():
            image = ctx.f(states, *inputs)
        z = ctx.solver.iterate(
            lambda z: torch.autograd.grad(image, states, z, retain_graph=True)[0] + grad, grad, "backward"
        )
        return None, None, None, *torch.autograd.grad(image, inputs, z)


class Recurrent(Encoder):
    """h = tanh(A h W + b), where b comes from the node's, its neighbours' and its edges' features.

    The paper adds a penalty to keep the map a contraction. Here A is normalised and W's norm is capped,
    which guarantees it.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_channels: int,
        dropout: float,
        contraction: float,
        tolerance: float,
        max_iterations: int,
        edge_dim: int | None = None,
    ) -> None:
        super().__init__()
        self.features = nn.Linear(in_channels, 2 * hidden_channels)  # for the node itself, and for its neighbours
        self.edges = nn.Linear(edge_dim, hidden_channels) if edge_dim else None
        self.weight = nn.Parameter(contraction * torch.eye(hidden_channels))
        self.propagate = Propagate(normalization="sym", loop=1)
        self.head, self.dropout = nn.Linear(hidden_channels, out_channels), nn.Dropout(dropout)
        self.contraction, self.solver = contraction, Solver(tolerance, max_iterations)

    def forward(self, view: View) -> Tensor:
        x, (block,), _ = inputs = view.inputs(sparse=self.fast)
        own, shared = self.features(self.dropout(x)).chunk(2, dim=1)
        bias = own + convolve(self.propagate, shared, block)
        if self.edges:
            bias = bias + scatter(self.edges(block.edge_attr).relu(), block.edge_index[1], dim_size=len(bias))
        weight = self.weight * (self.contraction / torch.linalg.matrix_norm(self.weight, 2)).clamp(max=1)

        def update(h: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
            return torch.addmm(bias, convolve(self.propagate, h, block), weight).tanh()

        return self.head(self.dropout(inputs.wanted(self.solver(update, torch.zeros_like(bias), weight, bias))))

    def diagnostics(self) -> dict[str, float]:
        counts = {f"iterations/{name}": count for name, count in self.solver.iterations.items()}
        return {**counts, "iterations/unconverged": self.solver.failures}
