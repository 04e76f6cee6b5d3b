"""From a config to a data set, a task and a network."""

import json
import random
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gnnbench.data import pyg
from gnnbench.data.checks import check
from gnnbench.data.dataset import Dataset, fingerprint
from gnnbench.data.format1 import as_in_format_1
from gnnbench.data.loading import load
from gnnbench.fast.accelerate import accelerate
from gnnbench.jobs import devices
from gnnbench.jobs.instantiate import factory
from gnnbench.tasks.batch import Network
from gnnbench.tasks.setup import Setup
from gnnbench.tasks.task import Task
from gnnbench.training.optimizer import make_optimizer
from gnnbench.training.state import State
from gnnbench.transforms.pipeline import apply
from gnnbench.transforms.settings import NormalizeSettings, TransformSettings

Config = dict[str, Any]
Reader = Callable[[Config], Dataset]


def node_fingerprint(data: Dataset) -> str:
    return fingerprint(data.num_nodes, None if data.node_ids is None else "\0".join(data.node_ids))


def dataset(config: Config, encoding: dict[str, Any] | None = None) -> Dataset:
    return _dataset(_source(config), encoding)


def reader() -> Reader:
    """As `dataset`, but it keeps the last one, so that a worker reads it once for all its runs."""
    kept = lru_cache(maxsize=1)(_dataset)
    return lambda config: kept(_source(config), None)


def _source(config: Config) -> str:
    return json.dumps(
        [config["dataset"], config["data_dir"], config["mirror"], config["names"]["task"], config["format"]]
    )


def _dataset(source: str, encoding: dict[str, Any] | None) -> Dataset:
    node, data_dir, mirror, task, format_number = json.loads(source)
    loader = factory(node, data_dir=Path(data_dir), mirror=mirror, task=task, encoding=encoding)
    return as_dataset(load(loader, Path(data_dir), mirror, official_splits=format_number > 1), format_number)


def as_dataset(source: Any, format_number: int) -> Dataset:
    """Checked data, from a `Dataset` or from PyG's objects, as a job of that format reads it."""
    data = check(source if isinstance(source, Dataset) else pyg.from_pyg(source))
    return as_in_format_1(data) if format_number == 1 else data


def task(config: Config, data: Dataset, seed: int, fitted: dict[str, Any] | None = None, split: bool = True) -> Task:
    steps: list[TransformSettings] = [NormalizeSettings()] if config["normalize_features"] else []
    steps += [TransformSettings.model_validate(config["transform"][name]) for name in config["transforms"]]
    options = dict(config["split"])
    fixed = options.pop("seed")
    setup = Setup(
        inductive=options.pop("inductive"),
        safeguards=options.pop("safeguards"),
        keep_features=config["keep_features"],
        split_seed=seed if fixed is None else fixed,
        split=factory(options) if split else None,
        seed=seed,
        device=devices.device(config["device"]),
        metric=config["metric"],
        transform=partial(apply, steps=steps, cache_dir=Path(config["data_dir"]) / "transforms"),
        augment=[factory(config["augmentation"][name]) for name in config["augment"]],
        fitted=fitted or {},
        **config["loader"],
    )
    return factory(config["task"])(data, setup)


def network(config: Config, task: Task) -> Network:
    network = task.network(factory(config["model"]))
    if config["fast"]:
        accelerate(network)
    return network.to(task.setup.device)


def state(config: Config, task: Task) -> State:
    """A run before its first epoch."""
    for seed_with in (random.seed, np.random.seed, torch.manual_seed):  # a user's model may draw from any
        seed_with(task.setup.seed)
    model, options = network(config, task), dict(config["optimizer"])
    inner_weight_decay = options.pop("inner_weight_decay", None)
    optimizer = make_optimizer(factory(options), model, inner_weight_decay)
    return State(model, optimizer, factory(config["scheduler"])(optimizer) if config["scheduler"] else None)
