"""The settings of the training loop, the optimizer and the scheduler."""

from typing import Literal

from gnnbench.settings import Component, Count, NonNegative, Positive, Rate, Settings
from gnnbench.tree import Tree


class TrainerSettings(Settings):
    epochs: Count = 200
    patience: Count | None = None  # stop this many epochs after the best one
    select: Literal["metric", "loss", "last"] = "metric"  # keep the epoch that is best on validation, or the last
    clip_norm: Positive | None = None


class OptimizerSettings(Component):
    """Any of torch's optimizers, with its own options."""

    inner_weight_decay: NonNegative | None = None  # for the convs that do not read the features; null is the same

    @classmethod
    def familiar_options(cls, target: str) -> Tree:
        return {"lr": Positive, "eps": Positive, "weight_decay": NonNegative, "momentum": Rate}


class SchedulerSettings(Component):
    """Any of torch's schedulers, with its own options."""

    @classmethod
    def familiar_options(cls, target: str) -> Tree:
        counts = dict.fromkeys(("T_max", "patience", "step_size"), Count)
        return {**counts, "eta_min": NonNegative, "factor": Positive, "gamma": Positive}
