"""What a run chooses, whatever its task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.dividing import Items, divide
from gnnbench.tasks.leaks import find_leaks, without_leaks
from gnnbench.tasks.splits import Parts


@dataclass(frozen=True)
class Setup:
    split: partial[Parts] | None  # None where a trained model is only to predict
    inductive: bool
    safeguards: bool
    keep_features: Sequence[str]
    seed: int
    split_seed: int
    device: torch.device
    metric: str | None
    transform: Callable[[Dataset], Dataset]
    augment: Sequence[Callable[[Dataset, np.random.Generator], Dataset]]
    batch_size: int | None
    fanout: Sequence[int] | None = None
    replace: bool = False
    fitted: dict[str, Any] = field(default_factory=dict)  # JSON: filled by training, and given back to predict

    def fit(self, name: str, compute: Callable[[], Any]) -> Any:
        """What training computed under this name."""
        if name not in self.fitted:
            self.fitted[name] = compute()
        return self.fitted[name]

    def parts(self, items: Items) -> Parts:
        """The training, validation and test items."""
        if self.split is None:
            nothing = np.zeros(0, np.int64)
            return nothing, nothing, nothing
        return divide(items, self.split, self.split_seed, self.safeguards)

    def without_leaks(self, data: Dataset, readable: np.ndarray) -> Dataset:
        """The data without the features that give labels away, judged by the labels of the `readable` items."""
        return without_leaks(data, self.fit("leaks", lambda: find_leaks(data, readable, self.keep_features)))
