"""One method of an ensemble, described by plain values so that a run's folder can hold the description."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace

from gnnbench.config.job import JobConfig
from gnnbench.methods.method import Method
from gnnbench.methods.network import NetworkMethod
from gnnbench.networks.adapter import Adapter, NetworkOptions
from gnnbench.networks.network import Network
from gnnbench.networks.settings import LoaderSettings
from gnnbench.tables.table import Scope, Table
from gnnbench.tasks.task import SomeTask, Task
from gnnbench.training.settings import OptimizerSettings, SchedulerSettings, TrainerSettings
from gnnbench.tree import Tree

# Called as `(task, config, table, **options)`. Stored runs name these by their keys, so a kind never changes its
# meaning, and a new option needs a default that does what was done before.
Kind = Callable[..., Method]


@dataclass(frozen=True)
class Member:
    name: str  # for the log, the result and its folder
    kind: str
    options: Tree  # numbers and words only, and never the name of anything to import
    scope: Scope = "portable"  # "all" if it can predict only on the graph of training


Recipe = Callable[[Task, Table[Task], float], list[Member]]  # from the effort; the slowest members come first


class MemberNetwork(NetworkMethod):
    """A network with an adapter of its own. The recipe has already fitted it to the size of the data."""

    def __init__(self, task: Task, config: JobConfig, make_adapter: Callable[[NetworkOptions], Adapter[Task]]) -> None:
        self._make_adapter = make_adapter
        super().__init__(task, config)

    def _adapter_for(self, options: NetworkOptions) -> Adapter[Task]:
        return self._make_adapter(options)

    def _add_shortcuts(self, network: Network) -> None:
        """They are for other people's layers, and a member has none."""

    def _check_it_can_train(self) -> None:
        """The recipe has done so."""


def with_own_seed(task: SomeTask, number: int) -> SomeTask:
    """Return the same task, with its split, for a member that is to draw other random numbers than the others."""
    own = copy.copy(task)
    own.options = replace(task.options, seed=(task.options.seed + 1_000_003 * number) % 2**32)
    return own


def training_config(
    config: JobConfig,
    epochs: int,
    lr: float,
    weight_decay: float = 0.0,
    batch_size: int | None = None,
    patience: int | None = None,
    l2: float = 0.0,
) -> JobConfig:
    """Return the job's config with the training settings of a member's network: AdamW on a cosine schedule.

    With `l2`, the decay is Adam's instead: a penalty in the loss, which holds back the weights of rare features.
    """
    optimizer = {"_target_": "torch.optim.AdamW", "lr": lr, "weight_decay": weight_decay, "fused": True}
    if l2:
        optimizer |= {"_target_": "torch.optim.Adam", "weight_decay": l2}
    scheduler = {"_target_": "torch.optim.lr_scheduler.CosineAnnealingLR", "T_max": epochs, "eta_min": lr / 20}
    return config.changed(
        optimizer=OptimizerSettings.model_validate(optimizer),
        scheduler=SchedulerSettings.model_validate(scheduler),
        trainer=TrainerSettings(epochs=epochs, patience=patience, clip_norm=1.0),
        loader=LoaderSettings(batch_size=batch_size),
        pruning={},
    )
