"""Ask one trained run for its predictions on changed data."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset
from gnnbench.data.edges import pair_keys
from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.links.known import Known, rows_of_both_ways
from gnnbench.methods.method import Method
from gnnbench.predict.trained import Trained
from gnnbench.runs.files import read_json
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.leaks import Leak
from gnnbench.tasks.settings import ForecastSettings
from gnnbench.tasks.task import Task


class Probe:
    """The split is drawn once, on the unchanged data. Changed data has no labels and is never split."""

    task: Task  # the run's own, with its split
    data: Dataset  # as it was read, less its labels and any held-out links: what changes are made to

    def __init__(self, trained: Trained, seed: int) -> None:
        if trained.is_new_data:
            raise UserError(
                "This is not the data that the run was trained on: its files have changed, or others were named. "
                "An explanation needs the run's own data and split. Name the original files, as in "
                "dataset.nodes=FILE, or train again."
            )
        self.seed = seed
        self.config = trained.config
        self._folder = trained.job.run(seed).path
        self._fitted = Fitted(read_json(self._folder / "fitted.json"))
        with without_notes():
            self.task = build.task(self.config, trained.data, seed, self._fitted)
        [record] = [run for run in trained.job.result()["runs"] if run["seed"] == seed]
        if record["split"] != self.task.split_fingerprint:
            raise UserError(
                f"The split of seed {seed} no longer comes out as it did in training, so its validation items are "
                "unknown. If the split is your own code, restore that. Otherwise train again."
            )
        self.data = self._whole_data = _without_labels(trained.data)
        if self.config.task.holds_out_links and self.task.validation_end is None:
            self.data = _without_held_out_links(self.data, self.task)

    @property
    def leaks(self) -> list[Leak]:
        """The columns that the leak check kept from this run."""
        return self._fitted.values.get("leaks", [])

    @property
    def window(self) -> int:
        """The steps that a forecast reads, or 1 for any other task."""
        settings = self.config.task
        return settings.window if isinstance(settings, ForecastSettings) else 1

    def use_every_link_unless_linked(self, pair: np.ndarray) -> None:
        """As `predict` does: a pair that is no link yet is scored on the whole graph."""
        if not Known(self._whole_data).linked[pair[0], pair[1]]:
            self.data = self._whole_data

    def method(self, data: Dataset) -> Method:
        """The run's method, loaded on `data`. With the prediction that follows, this is one pass."""
        if data.edge_index is self.data.edge_index:
            return self._load(self.config, data)
        # Transforms keep their results for each graph, and this graph will never be seen again.
        with TemporaryDirectory() as scratch:
            return self._load(self.config.changed(data_dir=scratch), data)

    def _load(self, config: JobConfig, data: Dataset) -> Method:
        with without_notes():
            task = build.task(config, data, self.seed, self._fitted, hold_out=False)
            return build.loaded_method(config, self._folder, task)


@contextmanager
def without_notes() -> Iterator[None]:
    """Training has already said what there is to say about the data, and every pass would repeat it."""
    log = logging.getLogger("gnnbench")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def _without_labels(data: Dataset) -> Dataset:
    if data.labels is None:
        return data
    missing = -1 if data.labels.kind == "classes" else np.nan
    return replace(data, labels=replace(data.labels, y=np.full_like(data.labels.y, missing)))


def _without_held_out_links(data: Dataset, task: Task) -> Dataset:
    """The pairs that are held out as non-links are no edges, so they need not be told from the links."""
    held_out = np.concatenate([task.examples["val"].items, task.examples["test"].items])
    is_held_out = np.isin(pair_keys(data.edge_index, data.num_nodes), pair_keys(held_out.T, data.num_nodes))
    return data.with_edges(~(is_held_out & rows_of_both_ways(data)))
