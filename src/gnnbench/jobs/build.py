"""From a config to a data set, a task and a method."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from gnnbench.config.job import JobConfig, metric_key
from gnnbench.data import pyg
from gnnbench.data.checks import check
from gnnbench.data.dataset import Dataset
from gnnbench.data.format1 import as_in_format_1
from gnnbench.data.loading import load
from gnnbench.data.settings import Needs
from gnnbench.jobs.own_metric import own_metric
from gnnbench.jobs.own_split import own_split
from gnnbench.methods.method import Method
from gnnbench.methods.network import NetworkMethod
from gnnbench.models.settings import EnsembleSettings
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.options import TaskOptions
from gnnbench.tasks.task import Task
from gnnbench.transforms.pipeline import apply
from gnnbench.transforms.settings import NormalizeSettings
from gnnbench.tree import Tree


def dataset(config: JobConfig, encoding: Tree | None = None, frames: Mapping[str, object] | None = None) -> Dataset:
    """With the `encoding` of an earlier data set, a user's columns are read as they were then."""
    data_dir = Path(config.data_dir)
    loader = config.dataset.factory()
    if config.dataset.target:  # one of gnnbench's own loaders, which takes those of these that it needs
        task = config.task
        needs = Needs(config.names.task, task.labels_on, task.is_temporal, task.holds_out_links, config.format == 1)
        context = {
            "data_dir": data_dir,
            "mirror": config.mirror,
            "needs": needs,
            "encoding": encoding,
            "frames": frames,
        }
        wanted = inspect.signature(loader).parameters
        loader = partial(loader, **{name: value for name, value in context.items() if name in wanted})
    source = load(loader, data_dir, config.mirror, official_splits=config.format > 1)
    return as_dataset(source, config.format)


def as_dataset(source: object, format_number: int) -> Dataset:
    """Checked data, from a `Dataset` or from PyG's objects, as a job of that format reads it."""
    data = check(source if isinstance(source, Dataset) else pyg.from_pyg(source))
    return as_in_format_1(data) if format_number == 1 else data


class DataCache:
    """Keeps the last data set, so that a worker reads it once for all its runs."""

    def __init__(self, frames: Mapping[str, object] | None = None) -> None:
        self._frames = frames
        self._source: object = None
        self._data: Dataset | None = None

    def __call__(self, config: JobConfig) -> Dataset:
        source = config.dataset, config.data_dir, config.mirror, config.names.task, config.format
        if self._data is None or source != self._source:
            self._data = None  # so that two data sets are never in memory together
            self._data = dataset(config, frames=self._frames)
            self._source = source
        return self._data


def task(config: JobConfig, data: Dataset, seed: int, fitted: Fitted | None = None, hold_out: bool = True) -> Task:
    """`fitted` replays a trained run's preprocessing. Without `hold_out`, the data is not split."""
    transforms = config.transform_steps
    if config.normalize_features:
        transforms.insert(0, NormalizeSettings())
    options = TaskOptions(
        seed=seed,
        split=config.split if hold_out else None,
        metric=config.metric and metric_key(config.metric),
        transform=partial(apply, steps=transforms, cache_dir=Path(config.data_dir) / "transforms"),
        keep_features=[*config.keep_features, *_embedding_indices(config, data)],
        needs_features=config.model.reads_features,
        own_data=config.own_data,
        adapt_target=config.adapt_target,
        fits_thresholds=config.adapt_target and (config.own_data or isinstance(config.model, EnsembleSettings)),
        first_seed=config.seed,
        has_own_loss=bool(config.loss.target_name or config.extra_loss.target_name),
        log_metrics=[metric_key(name) for name in config.log_metrics],
        own_metrics={name: own_metric(name, settings) for name, settings in config.own_metric.items()},
        own_split=None if config.split.target else partial(own_split, config.split),
    )
    return config.task.factory()(data, options, fitted or Fitted())


def _embedding_indices(config: JobConfig, data: Dataset) -> list[str]:
    """For a user's model, an `x` of the integers 0 to N - 1 is no leaking row number: an `Embedding` looks it up."""
    given = data.node_attrs.get("x")
    if config.model.target or given is None or given.dtype.kind not in "iu":
        return []
    return ["x_0"] if np.array_equal(given.ravel(), np.arange(data.num_nodes)) else []


def method(config: JobConfig, task: Task) -> Method:
    """The `_target_` of a neural model is its encoder. That of any other model is a `Method`."""
    if config.model.is_network:
        return NetworkMethod(task, config)
    return config.model.factory()(task, config)


def loaded_method(config: JobConfig, folder: Path, task: Task) -> Method:
    """The method that a run has saved in `folder`, on any task."""
    loaded = method(config, task)
    loaded.load(folder)
    return loaded
