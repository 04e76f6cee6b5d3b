"""The settings of each task and each split."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from gnnbench.own_code import OwnCodeSettings
from gnnbench.settings import Component, Count, NonNegative, Positive, Rate, Seed, Settings, Whole
from gnnbench.tree import Tree

# A user's metric cannot have one of these names.
BUILT_IN_METRICS = (
    *("accuracy", "f1_macro", "f1_micro", "mcc", "log_loss", "roc_auc", "average_precision"),
    *("mrr", "rmse", "mae", "r2", "loss"),
)


class TaskSettings(Component):
    """The class variables tell the rest of gnnbench what a task needs and allows, so that nothing asks its name."""

    val_share: ClassVar[float] = 0.2  # of a split by shares, unless the user gives others
    test_share: ClassVar[float] = 0.2
    labels_on: ClassVar[Literal["node", "edge", "graph"] | None] = None
    is_temporal: ClassVar[bool] = False  # it reads a time series, and so needs a model that does
    can_sample_neighbours: ClassVar[bool] = True
    holds_out_nodes: ClassVar[bool] = False  # so an inductive split has something to hide
    holds_out_links: ClassVar[bool] = False  # which any other task on the same graph has seen
    always_has_head: ClassVar[bool] = False  # its network reads node states; without one they are the outputs

    def state_channels(self, model_width: int) -> int | None:
        """The width of the node states that a head reads, or None if the encoder gives the outputs itself."""
        return getattr(self, "channels", None) or (model_width if self.always_has_head else None)


class ConsistencySettings(Settings):
    """Pull several random passes of the model toward their sharpened mean."""

    weight: NonNegative = 0.0  # 0 is off
    draws: Count = 4
    temperature: Positive = 0.5
    loss: Literal["squared", "cross_entropy"] = "squared"
    confidence: Rate = 0.0  # a node counts only if the mean gives some class a greater probability
    warmup: Whole = 0  # the epochs over which the weight rises from 0
    sample: Count | None = None  # the nodes drawn for each step; null is all


class NodeSettings(TaskSettings):
    target = "gnnbench.tasks.node.NodeTask"
    labels_on = "node"
    holds_out_nodes = True

    channels: Count | None = None  # of node states that a linear head reads; with null the model gives the outputs
    consistency: ConsistencySettings = ConsistencySettings()


class EdgeSettings(TaskSettings):
    target = "gnnbench.tasks.edge.EdgeTask"
    labels_on = "edge"
    always_has_head = True

    channels: Count | None = None  # of the node states that the head reads; null is the model's width
    head: Literal["auto", "dot", "mlp"] = "mlp"


class LinkSettings(TaskSettings):
    target = "gnnbench.tasks.link.LinkTask"
    val_share = 0.05
    test_share = 0.1
    holds_out_links = True
    always_has_head = True

    channels: Count | None = None
    head: Literal["auto", "dot", "mlp", "ncn"] = "auto"  # dot, or mlp on a directed graph; ncn reads common neighbours
    dropout: Rate = 0.0  # in the ncn head
    relation: str | None = None  # of a typed graph: the one whose links are predicted; null is the first
    pairwise: bool = False  # learn to rank each link above a rival of the same node (BPR), and not to classify pairs
    hidden_share: Rate = 0.0  # of the training links: each step predicts so many, and passes no message along them
    self_pairs: bool = False  # also train on each node with itself as a link


class GraphSettings(TaskSettings):
    target = "gnnbench.tasks.graph.GraphTask"
    val_share = 0.1
    test_share = 0.1
    labels_on = "graph"
    always_has_head = True
    can_sample_neighbours = False
    holds_out_nodes = True

    channels: Count | None = None  # of the node states that are pooled; null is the model's width
    pool: Literal["sum", "mean", "max", "hierarchical"] = "sum"
    stages: Count = 2  # of hierarchical pooling
    dropout: Rate = 0.0  # in the MLP after pooling


class ForecastSettings(TaskSettings):
    target = "gnnbench.tasks.forecast.ForecastTask"
    val_share = 0.1
    test_share = 0.2
    is_temporal = True
    can_sample_neighbours = False

    window: Count = 12  # steps in
    horizon: Count = 3  # steps out
    calendar: bool = True  # if the series has dates, tell the model the month, weekday and hour that it forecasts
    look_back: bool = True  # a validation or test window may start in an earlier part; its targets never do
    clip: bool = True  # keep forecasts from 0 up, or from 0 to 1, if the training steps are


TASKS: dict[str, type[TaskSettings]] = {
    "node": NodeSettings,
    "edge": EdgeSettings,
    "link": LinkSettings,
    "graph": GraphSettings,
    "forecast": ForecastSettings,
}


def task_for(labels_on: str | None, has_series: bool) -> str:
    """The name of the task that suits data with these labels."""
    wanted = (None, True) if has_series else (labels_on, False)
    return next(name for name, task in TASKS.items() if (task.labels_on, task.is_temporal) == wanted)


class MetricSettings(OwnCodeSettings):
    """A user's metric. What is null follows from its name, and from the names and types of its parameters."""

    lower_is_better: bool | None = None
    input: Literal["classes", "probabilities", "logits", None] = None
    tensors: bool | None = None  # false gives it NumPy arrays
    per_column: bool = True  # score each of several labels or values alone, and take the mean

    @model_validator(mode="before")
    @classmethod
    def _direction_from_name(cls, section: object) -> object:
        """scikit-learn's convention."""
        if not isinstance(section, dict) or section.get("lower_is_better") is not None:
            return section
        name = str(section.get("_target_")).lower()
        if name.endswith(("error", "loss", "deviance")):
            return section | {"lower_is_better": True}
        return section | {"lower_is_better": False} if name.endswith(("score", "accuracy", "corrcoef")) else section


class SplitSettings(Component):
    """These three apply to every split, a user's own included."""

    inductive: bool = False  # hide the validation and test nodes from training
    safeguards: bool = True  # a drawn split keeps repeated edges or graphs together, and skips placeholder labels
    seed: Seed | None = None  # one split for all runs; null draws each run's with its own seed

    @classmethod
    def _checked(cls, section: Tree) -> Tree:
        """With `split._target_=...`, the unset shares of the split that it replaces are no options of the user's."""
        shares = ("train", "val", "test")
        return {key: value for key, value in section.items() if key not in shares or value is not None}


class SharesSettings(SplitSettings):
    val: Positive | None = None  # null is the task's usual share
    test: Positive | None = None


class PublicSettings(SplitSettings):
    target = "gnnbench.tasks.splits.public"


class RandomSettings(SharesSettings):
    target = "gnnbench.tasks.splits.random"

    train: Positive | None = None  # null is the rest


class AutoSettings(RandomSettings):
    target = "gnnbench.tasks.splits.auto"


class TimeSettings(SharesSettings):
    target = "gnnbench.tasks.splits.time"

    val_from: float | str | None = None  # a time or a date at which the part starts, in place of its share
    test_from: float | str | None = None


class PerClassSettings(SplitSettings):
    target = "gnnbench.tasks.splits.per_class"

    train: Count = 20  # of each class
    val: Count = 30


class KFoldSettings(SplitSettings):
    target = "gnnbench.tasks.splits.kfold"

    folds: Annotated[int, Field(ge=2)] = 10
    val: Positive = 0.1  # the share of what is outside the fold


class ScaffoldSettings(RandomSettings):
    target = "gnnbench.tasks.scaffolds.scaffold"
