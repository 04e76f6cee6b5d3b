"""Give a network's parameters to an optimizer."""

from torch import nn
from torch.optim import Optimizer

from gnnbench.networks.network import Network
from gnnbench.training.settings import OptimizerSettings


def make_optimizer(settings: OptimizerSettings, network: Network, objective: nn.Module) -> Optimizer:
    """The convs that do not read the input features may have a weight decay of their own. A loss has none."""
    inner = [] if settings.inner_weight_decay is None else list(network.encoder.inner_parameters())
    is_inner = set(inner)
    others = [parameter for parameter in network.parameters() if parameter not in is_inner]
    groups: list[dict[str, object]] = [
        {"params": others},
        {"params": inner, "weight_decay": settings.inner_weight_decay},
        {"params": list(objective.parameters()), "weight_decay": 0.0},
    ]
    return settings.factory()([group for group in groups if group["params"]])
