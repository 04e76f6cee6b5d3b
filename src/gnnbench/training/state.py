"""Everything that changes while a run trains."""

from dataclasses import dataclass, field

from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from gnnbench.runs.folder import Curves
from gnnbench.tasks.batch import Network


@dataclass
class State:
    network: Network
    optimizer: Optimizer
    scheduler: LRScheduler | None = None
    epoch: int = 0  # how many are done
    seconds: float = 0.0
    curves: Curves = field(default_factory=dict)
    best_epoch: int = 0
    best_merit: list[float] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    pruned: bool = False

    def at_best(self, curve: str) -> float:
        return self.curves[curve][self.best_epoch - 1]

    def record(self, values: dict[str, float], merit: list[float]) -> None:
        """Close an epoch, and keep its weights if it is the best so far."""
        self.epoch += 1
        for name, value in values.items():
            self.curves.setdefault(name, []).append(float(value))
        if merit > self.best_merit:
            self.best_epoch, self.best_merit = self.epoch, list(map(float, merit))
            self.best_weights = {name: value.clone() for name, value in self.network.state_dict().items()}
