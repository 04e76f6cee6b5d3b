"""Everything that changes while a network trains."""

import math
from dataclasses import dataclass, field

from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from gnnbench.networks.network import Network
from gnnbench.runs.records import Curves


@dataclass
class State:
    network: Network
    optimizer: Optimizer
    scheduler: LRScheduler | None = None
    objective: nn.Module = field(default_factory=nn.Module)  # a user's loss may have parameters
    epoch: int = 0  # how many epochs are done
    seconds: float = 0.0
    curves: Curves = field(default_factory=dict)
    best_epoch: int = 0
    best_selection_key: list[float] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    pruned: bool = False

    def end_epoch(self, values: dict[str, float], selection_key: list[float]) -> None:
        """Add the epoch to the curves, and keep its weights if its key is the greatest so far."""
        self.epoch += 1
        for name in values:
            if name not in self.curves:  # a user's value may skip epochs
                self.curves[name] = [math.nan] * (self.epoch - 1)
        for name, curve in self.curves.items():
            curve.append(float(values.get(name, math.nan)))
        if selection_key > self.best_selection_key:
            self.best_epoch = self.epoch
            self.best_selection_key = [float(part) for part in selection_key]
            self.best_weights = {name: value.clone() for name, value in self.network.state_dict().items()}
