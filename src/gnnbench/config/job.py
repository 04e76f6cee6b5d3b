"""A job's whole config, checked and typed. Everything past the command line reads this, and no dict."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import ConfigDict, Field, SerializeAsAny, ValidationError, model_validator

from gnnbench.config.messages import explain
from gnnbench.config.overrides import key_of
from gnnbench.data import file_settings  # noqa: F401  a settings class is known by its target once it is imported
from gnnbench.data.settings import DataSettings
from gnnbench.errors import UserError
from gnnbench.models.settings import EnsembleSettings, ModelSettings
from gnnbench.networks.settings import ExtraLossSettings, LoaderSettings, LossSettings
from gnnbench.own_code import OwnCodeSettings, key_for
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.migrations import FORMAT
from gnnbench.settings import Count, NonNegative, Seed, Settings
from gnnbench.tasks.settings import BUILT_IN_METRICS, MetricSettings, SplitSettings, TaskSettings, TimeSettings
from gnnbench.training.settings import OptimizerSettings, SchedulerSettings, TrainerSettings
from gnnbench.transforms.settings import AUGMENTATIONS, TRANSFORMS, AugmentationSettings, TransformSettings
from gnnbench.tree import Tree

DEFAULT_TASK = "node"
# The sections that only a neural network reads.
NETWORK_SECTIONS = (
    *("optimizer", "scheduler", "trainer", "loader", "augment", "augmentation", "fast"),
    *("loss", "extra_loss", "log_values", "init_from", "init_overlap", "freeze"),
)


class NeedsOtherTask(UserError):
    """The model suits only `task`, and nobody has chosen another. Composing with that one mends it."""

    def __init__(self, message: str, task: str = "") -> None:
        super().__init__(message)
        self.task = task


class Names(Settings):
    """The option that was chosen in each config group."""

    dataset: str
    model: str
    task: str
    split: str | None = None
    optimizer: str | None = None
    scheduler: str | None = None
    loader: str | None = None
    loss: str | None = None
    experiment: str | None = None
    tune: str | None = None


class OnlyFor(Settings):
    """Set by a model that suits only some tasks."""

    tasks: list[str]
    because: str


class TuneSettings(Settings):
    trials: Count = 50
    round: Count = 4  # trials that are drawn together, and so can run at once
    prune: bool = True
    final_runs: Count = 5  # of the winner, on fresh seeds
    default_space: bool = True  # false searches only the ranges on the command line
    space: dict[str, list[str]] = Field(default_factory=dict)  # ranges for `all`, and for each model by its name


class Published(Settings):
    """The figures that `reproduce` checks an experiment against."""

    source: str
    by: Literal["dataset", "model"]
    scores: dict[str, float]
    tolerance: float
    runs: Count
    may_exceed: bool = False


def default_data_dir() -> str:
    return os.environ.get("GNNBENCH_DATA") or platformdirs.user_cache_dir("gnnbench")


def metric_key(name: str) -> str:
    """What a metric is called in results: `f1_score` for `sklearn.metrics.f1_score`."""
    return key_for(name, BUILT_IN_METRICS)


class JobOptions(Settings):
    """The settings that belong to no config group."""

    seed: Seed = 0
    runs: Count = 1  # with the seeds seed, seed + 1, ...
    metric: str | None = None  # selects the epoch; null is the target's usual one
    log_metrics: list[str] = []  # further metrics for every epoch's curves
    log_values: OwnCodeSettings = OwnCodeSettings()  # a user's function that gives further values for them
    baselines: bool | None = None  # score simple methods beside the model; null does so on the user's own data
    adapt_target: bool = True  # on the user's own data, to a rare class, a heavy tail or values that are never negative
    normalize_features: bool = False  # divide each row by its sum, before any transforms
    keep_features: list[str] = []  # use these even if they are row numbers or copies of the target
    transforms: list[str] = []  # applied once; their options are under `transform`
    augment: list[str] = []  # drawn for each training step; their options are under `augmentation`
    trainer: TrainerSettings = TrainerSettings()
    loader: LoaderSettings = LoaderSettings()
    loss: LossSettings = LossSettings()
    extra_loss: ExtraLossSettings = ExtraLossSettings()
    init_from: str | None = None  # the folder of a job whose weights the network starts from
    init_overlap: Literal["refuse", "allow"] = "refuse"  # if that job may have seen what this one holds out
    freeze: bool = False  # keep the encoder's weights as `init_from` gives them

    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    fast: bool = True
    workers: Count | Literal["auto"] = "auto"  # processes for a sweep or several runs
    threads: Count | Literal["auto"] = "auto"  # for each run
    checkpoint_seconds: NonNegative = 30

    data_dir: str = Field(default_factory=default_data_dir)
    mirror: str | None = None
    output_dir: str = "outputs"


class JobConfig(JobOptions):
    """Further keys, such as `+note=tuesday`, are the user's own. They are saved with the job."""

    model_config = ConfigDict(extra="allow")

    dataset: SerializeAsAny[DataSettings]
    task: SerializeAsAny[TaskSettings]
    split: SerializeAsAny[SplitSettings]
    model: SerializeAsAny[ModelSettings]
    optimizer: OptimizerSettings | None = None
    scheduler: SchedulerSettings | None = None
    transform: dict[str, SerializeAsAny[TransformSettings]] = Field(default_factory=dict)
    augmentation: dict[str, SerializeAsAny[AugmentationSettings]] = Field(default_factory=dict)
    own_metric: dict[str, MetricSettings] = Field(default_factory=dict)
    only_for: OnlyFor | None = None
    tune: TuneSettings | None = None
    published: Published | None = None

    # These are filled in by gnnbench.
    format: int = FORMAT
    own_data: bool = False  # the data is the user's and no benchmark, so the defaults adapt to it
    names: Names
    pruning: dict[int, dict[int, float]] = Field(default_factory=dict)  # a trial's thresholds, by seed and epoch
    derived: dict[str, str] = Field(default_factory=dict)  # the settings that took their value from another
    overrides: list[str]
    cwd: str

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        try:
            return cls.model_validate(tree | {"scheduler": tree.get("scheduler") or None})
        except ValidationError as error:
            raise UserError(explain(error, tree)) from error

    @classmethod
    def of(cls, job: JobFolder) -> Self:
        """An option that is newer than the folder takes its default."""
        return cls.from_tree(job.stored_config())

    @staticmethod
    def check_model_suits_task(tree: Tree) -> None:
        """This comes before the rest, because such a model may have set options that another task lacks."""
        model, task = tree["names"]["model"], tree["names"]["task"]
        only_for = tree.get("only_for")
        if not only_for or task in only_for["tasks"]:
            return
        message = f"model={model} does not fit task={task}: {only_for['because']}."
        is_only_the_default = task == DEFAULT_TASK and "task" not in map(key_of, tree["overrides"])
        if is_only_the_default and len(only_for["tasks"]) == 1:
            raise NeedsOtherTask(message, only_for["tasks"][0])
        raise UserError(message)

    def as_tree(self) -> Tree:
        """The form that is stored. `cwd` comes last, so that a file that was cut short can be told."""
        tree = self.model_dump(exclude=None if self.model.is_network else set(NETWORK_SECTIONS))
        cwd = tree.pop("cwd")
        return {"format": self.format} | tree | {"cwd": cwd}

    def changed(self, **values: object) -> Self:
        return self.model_copy(update=values)

    def with_absolute_paths(self, cwd: Path) -> Self:
        """So that `resume` and `predict` work from any folder."""
        data_dir = cwd / Path(self.data_dir).expanduser()
        return self.changed(data_dir=str(data_dir), dataset=self.dataset.with_absolute_paths(cwd))

    def with_fixed_threads(self) -> Self:
        """For runs that share the machine. Sums depend on the threads, which must not depend on the workers."""
        return self.changed(threads=1) if self.threads == "auto" else self

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.runs)

    @property
    def transform_steps(self) -> list[TransformSettings]:
        return [self.transform[key_for(name, TRANSFORMS)] for name in self.transforms]

    @property
    def augment_steps(self) -> list[AugmentationSettings]:
        return [self.augmentation[key_for(name, AUGMENTATIONS)] for name in self.augment]

    @property
    def own_keys(self) -> Mapping[str, object]:
        return self.model_extra or {}

    @model_validator(mode="after")
    def _check_the_parts_fit(self) -> Self:
        task = self.names.task
        if self.task.is_temporal and not self.model.is_temporal and not self.only_for:
            raise UserError(
                f"model={self.names.model} does not fit task={task}: it has no network over time. "
                "Use model=stgnn, which takes any conv."
            )
        if self.model.is_network and self.optimizer is None:
            raise UserError(f"model={self.names.model} needs an optimizer.")
        if self.loader.fanout and not self.task.can_sample_neighbours:
            raise UserError(f"task={task} trains on whole graphs, so it cannot sample neighbours. Use loader=batches.")
        if isinstance(self.split, TimeSettings):
            self._check_split_by_time(self.split)
        if self.split.inductive and not self.task.holds_out_nodes:
            raise UserError(f"split.inductive hides held-out nodes, but task={task} holds out none.")
        if self.tune and isinstance(self.model, EnsembleSettings):
            raise UserError(
                "model=auto has nothing for tune=optuna to search: it weighs its own members on validation. "
                "Name a network to tune, such as model=gcn, or raise model.effort."
            )
        if self.freeze and not self.init_from:
            raise UserError("freeze=true needs init_from=RUN_DIR, the weights to keep.")
        return self

    def _check_split_by_time(self, split: TimeSettings) -> None:
        if self.task.labels_on == "graph":
            raise UserError("split=time is not for task=graph. Give the split in a column, or use split=random.")
        if self.task.is_temporal and (split.val_from is not None or split.test_from is not None):
            raise UserError("A series is split by its shares, split.val and split.test, and not from a given time.")

    @model_validator(mode="after")
    def _check_own_metrics(self) -> Self:
        for name, settings in self.own_metric.items():
            if name in BUILT_IN_METRICS:
                raise UserError(f"own_metric.{name} has the name of a built-in metric. Give it another.")
            if not settings.target_name:
                raise UserError(f"own_metric.{name} needs a _target_.")
            if settings.lower_is_better is None and name == metric_key(self.metric or ""):
                raise UserError(
                    f"Say which way metric={self.metric} goes: +own_metric.{name}.lower_is_better=true or false."
                )
        return self
