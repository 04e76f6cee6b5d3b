"""What a run chooses, whatever its task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from gnnbench.data.dataset import SPLITS, Dataset
from gnnbench.errors import UserError
from gnnbench.tasks.splits import Split


@dataclass(frozen=True)
class Setup:
    split: Split | None  # None where a trained model is only to predict
    inductive: bool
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

    def parts(self, strata: np.ndarray, given: np.ndarray | None, what: str) -> Sequence[np.ndarray]:
        """The training, validation and test items."""
        if self.split is None:
            return [np.zeros(0, np.int64)] * 3
        parts = self.split(strata, given, self.split_seed)
        for name, part in zip(SPLITS, parts, strict=True):
            if not len(part):
                own = "" if given is None else " If that is the data's own split, split=random draws another."
                raise UserError(f"The split leaves no {name} items among {np.sum(strata >= 0)} {what}.{own}")
        return parts
