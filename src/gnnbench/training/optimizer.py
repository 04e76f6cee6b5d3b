"""Give a network's parameters to an optimizer."""

from collections.abc import Callable
from typing import Any

from torch.optim import Optimizer

from gnnbench.tasks.batch import Network


def make_optimizer(factory: Callable[..., Optimizer], network: Network, inner_weight_decay: float | None) -> Optimizer:
    """The convs that do not read the input features may have a weight decay of their own."""
    inner = [] if inner_weight_decay is None else list(network.encoder.inner_parameters())
    apart = set(inner)
    groups: list[dict[str, Any]] = [
        {"params": [parameter for parameter in network.parameters() if parameter not in apart]},
        {"params": inner, "weight_decay": inner_weight_decay},
    ]
    return factory([group for group in groups if group["params"]])
