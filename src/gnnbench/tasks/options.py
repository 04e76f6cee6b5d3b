"""What a run chooses for its task, whichever task that is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from gnnbench.data.dataset import Dataset
from gnnbench.tasks.own_metric import OwnMetric
from gnnbench.tasks.settings import SplitSettings
from gnnbench.tasks.splits import Parts


@dataclass(frozen=True)
class TaskOptions:
    seed: int
    split: SplitSettings | None  # None holds nothing out: a trained model is only to predict
    metric: str | None
    transform: Callable[[Dataset], Dataset]
    keep_features: Sequence[str]
    needs_features: bool = True  # whether data with none gets default ones
    own_data: bool = False  # the data is the user's and no benchmark, so the defaults adapt to it
    adapt_target: bool = True  # on such data, to a rare class or a heavy tail
    fits_thresholds: bool = False  # of yes-or-no labels, where the metric is f1_macro
    first_seed: int | None = None  # of the job; None is `seed`
    has_own_loss: bool = False
    log_metrics: Sequence[str] = ()  # logged every epoch, beside `metric`
    own_metrics: Mapping[str, OwnMetric] = field(default_factory=dict)
    own_split: Callable[..., Parts] | None = None  # a user's, called as (items, strata, given, seed)

    @property
    def split_seed(self) -> int:
        if self.split is None or self.split.seed is None:
            return self.seed
        return self.split.seed

    @property
    def first_split_seed(self) -> int:
        """That of the job's first run."""
        has_one_split = self.split is not None and self.split.seed is not None
        return self.split_seed if has_one_split or self.first_seed is None else self.first_seed

    @property
    def inductive(self) -> bool:
        return self.split is not None and self.split.inductive
