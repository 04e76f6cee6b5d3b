"""Train, load and predict from Python."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gnnbench.config.compose import Composer
from gnnbench.config.overrides import changed
from gnnbench.data.dataset import Dataset
from gnnbench.errors import UserError
from gnnbench.jobs.build import as_dataset
from gnnbench.jobs.finish import finish, in_this_process, units_left
from gnnbench.jobs.guest import callers_state_kept
from gnnbench.jobs.trust import admit, guarded
from gnnbench.predict import embeddings, forecasts, labels, links
from gnnbench.predict.labels import Columns
from gnnbench.predict.trained import Trained
from gnnbench.runs.folder import JobFolder, Result, finished_job
from gnnbench.runs.locks import locked
from gnnbench.runs.messages import Epoch, Finished, Listener, Note
from gnnbench.runs.migrations import FORMAT
from gnnbench.runs.plan import plan


class Run:
    """A finished job. Where a method takes `data`, that is a PyG `Data` or a list or data set of them."""

    def __init__(self, job: JobFolder, config: dict[str, Any], data: Dataset | None, trust: bool) -> None:
        self._job, self._config, self._data, self._trust = job, config, data, trust

    @property
    def folder(self) -> Path:
        return self._job.path

    @property
    def result(self) -> Result:
        """The contents of `result.json`."""
        return self._job.result()

    @callers_state_kept()
    def predict(
        self, data: Any = None, *, pairs: Any = None, top: int = 10, examples: bool = False, seed: int | None = None
    ) -> Columns:
        """The columns that the `predict` command writes, as NumPy arrays. `pairs` is [2, P] node positions."""
        return predict(self.trained(data, seed), pairs, top, examples)

    @callers_state_kept()
    def embeddings(self, data: Any = None, *, seed: int | None = None) -> Columns:
        return embeddings.embeddings(self.trained(data, seed))

    def trained(self, data: Any = None, seed: int | None = None) -> Trained:
        dataset = self._data if data is None else as_dataset(data, self._config["format"])
        admit(self._config | {"mirror": None}, self._trust)  # only the caller can have set a mirror
        with guarded(self._trust):
            return Trained(self._job, self._config, dataset, seed)


@callers_state_kept()
def train(data: Any, *overrides: str, config_dirs: Sequence[str | os.PathLike[str]] = ()) -> Run:
    """Train in this process. `overrides` are those of the command line; with `data=None` they name the data set."""
    dataset, implied = None if data is None else as_dataset(data, FORMAT), []
    composer = Composer([Path(folder) for folder in config_dirs])
    if dataset:
        chooses_task = composer.compose(["dataset=memory", *overrides])["names"]["task"] != "node"
        level = dataset.labels.level if dataset.labels else "link"
        implied = ["dataset=memory"] + ([] if chooses_task else [f"task={level}"])
    config = composer.compose(composer.expand([*implied, *overrides], multirun=False)[0])
    if config["tune"]:
        raise UserError("train() makes one job. Run a search from the command line.")
    if dataset and config["names"]["dataset"] != "memory":
        raise UserError("Give either the data or dataset=NAME, not both.")
    _, (job,) = plan([config], sweep=False)
    with locked(job.path):
        errors = finish(units_left([job]), partial(in_this_process, data=dataset), _note_printer())
    if errors:
        raise UserError(errors[job])
    return Run(job, config, dataset, trust=True)


@callers_state_kept()
def load(folder: str | os.PathLike[str], *overrides: str, trust: bool = False) -> Run:
    """`overrides` may name new files or another device. `trust` lets the folder name code of its own."""
    job = finished_job(Path(folder))
    config = job.config() | {"device": "auto", "mirror": None}
    admit(config, trust)
    if any(override.startswith("dataset.target=") for override in overrides):
        raise UserError("A model predicts the target that it was trained on. For another, train again.")
    allowed = "dataset.", "device", "data_dir", "mirror", "loader.batch_size"
    return Run(job, changed(config, overrides, allowed), None, trust)


def predict(trained: Trained, pairs: Any, top: int, examples: bool) -> Columns:
    if pairs is not None and trained.task != "link":
        raise UserError(f"Only a model of task=link scores given pairs, and this one is of task={trained.task}.")
    if top < 1:
        raise UserError("top must be at least 1.")
    if examples and trained.is_new:
        raise UserError("The examples behind a run's scores need the data that it was trained on.")
    if trained.task == "forecast":
        return (forecasts.forecast_examples if examples else forecasts.next_steps)(trained)
    if trained.task != "link":
        return labels.predict_labels(trained)
    if pairs is None:
        return links.link_examples(trained) if examples else links.new_links(trained, top)
    pairs = np.asarray(pairs, np.int64)
    if (
        pairs.ndim != 2
        or len(pairs) != 2
        or not pairs.size
        or not 0 <= pairs.min() <= pairs.max() < trained.data.num_nodes
    ):
        raise UserError(
            f"pairs must be [2, P], with at least one pair, of nodes from 0 to {trained.data.num_nodes - 1}."
        )
    return links.score_pairs(trained, np.ascontiguousarray(pairs.T))


def _note_printer() -> Listener:
    """A caller must learn, as a user of the command does, of a column that was left out or a split that was drawn."""
    printed = set()

    def listen(message: Epoch | Note | Finished) -> None:
        if isinstance(message, Note) and message.text not in printed:
            printed.add(message.text)
            print(message.text, file=sys.stderr)

    return listen
