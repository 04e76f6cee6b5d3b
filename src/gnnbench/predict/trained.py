"""Load a job's methods from its folder, on the data that they were trained on or on new data."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy import ndarray

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset, Labels, fingerprint, node_fingerprint
from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.jobs.code import code_fingerprint
from gnnbench.methods.method import Method
from gnnbench.runs.files import read_json
from gnnbench.runs.folder import JobFolder
from gnnbench.tasks.features import Fitted
from gnnbench.tree import Tree

log = logging.getLogger(__name__)

Columns = dict[str, ndarray]


class Trained:
    def __init__(self, job: JobFolder, config: JobConfig, data: Dataset | None, seed: int | None) -> None:
        """With no `data`, the config's data set is read through the saved encoding. `seed` picks one run."""
        self.job = job
        self.config = config
        result = job.result()
        all_seeds = [run["seed"] for run in result["runs"]]
        if seed is not None and seed not in all_seeds:
            raise UserError(f"{job.path} has no run with seed {seed}, only {all_seeds}.")
        self.seeds = all_seeds if seed is None else [seed]
        self._fitted = {seed: read_json(job.run(seed).path / "fitted.json") for seed in self.seeds}
        if job.code() not in (None, code_fingerprint(config)):
            log.warning("Your code has changed since this model was trained, so its predictions may have too.")

        about_data = self._fitted[self.seeds[0]]["data"]
        data = data or build.dataset(config, self._encoding(about_data))
        self.is_new_data = fingerprint(data) != result["fingerprint"]["data"]
        self.data = _without_labels(data, about_data, config) if self.is_new_data else data

    def methods(self, hold_out: bool = True) -> Iterator[Method]:
        """One for each run, with its task. Without `hold_out`, or on new data, the task has no splits."""
        for seed in self.seeds:
            fitted = Fitted(self._fitted[seed])
            task = build.task(self.config, self.data, seed, fitted, hold_out and not self.is_new_data)
            method = build.method(self.config, task)
            method.load(self.job.run(seed).path)
            yield method

    @property
    def node_ids(self) -> ndarray:
        return np.arange(self.data.num_nodes) if self.data.node_ids is None else self.data.node_ids

    def pair_ids(self, pairs: ndarray) -> Columns:
        return {"id": self.node_ids[pairs[:, 0]], "other_id": self.node_ids[pairs[:, 1]]}

    def item_ids(self) -> Columns:
        """The ids of the labelled graphs or edges, or else of the nodes."""
        labels = self.data.labels if self.config.task.labels_on else None
        if labels is not None and labels.level == "graph":
            return {"id": np.arange(len(labels.y)) if self.data.graph_ids is None else self.data.graph_ids}
        if labels is not None and labels.pairs is not None:
            return self.pair_ids((labels.pairs if labels.typed_pairs is None else labels.typed_pairs).T)
        batch = self.data.batch
        if batch is None:
            return {"id": self.node_ids}
        return {"id": self.node_ids, "graph_id": batch if self.data.graph_ids is None else self.data.graph_ids[batch]}

    def _encoding(self, about_data: Tree) -> Tree:
        """How the training files were read. New files need not have a column that every run left out."""
        if not about_data["encoding"]:
            return {}
        left_out = [{leak["name"] for leak in fitted.get("leaks", [])} for fitted in self._fitted.values()]
        return about_data["encoding"] | {"left_out": sorted(set.intersection(*left_out))}


def decoded(method: Method, items: ndarray) -> ndarray:
    """Probabilities, or values in the data's units. In double precision, so that sure ones keep their order."""
    return method.task.target.decode(method.predict(items).astype(np.float64))


def _without_labels(data: Dataset, about_data: Tree, config: JobConfig) -> Dataset:
    """New data with the trained model's kind of labels, all of them missing."""
    log.info("This is not the data that the model was trained on, so no row belongs to a split.")
    uses_ids = about_data["default_ids"] or any(transform.identifies_nodes for transform in config.transform.values())
    if uses_ids and data.batch is None and about_data["nodes"] != node_fingerprint(data):
        raise UserError(
            "This model tells nodes apart by their ids, so it needs the same nodes in the same order. "
            "Add the new rows to the old files with an empty target, train again on the new data, "
            "or train with features or transforms=[degree,...] that any node has."
        )
    if config.task.labels_on is None:
        return data

    level, kind, names = about_data["labels"]
    labels = data.labels or Labels(level, kind, np.zeros(0), names)
    if level == "edge" and labels.pairs is None:
        labels = replace(labels, pairs=data.edge_index, pair_attr=data.edge_attr)
    if level == "graph" and data.batch is None:
        data = replace(data, batch=np.zeros(data.num_nodes, np.int64))
    num_pairs = 0 if labels.pairs is None else labels.pairs.shape[1]
    size = {"node": data.num_nodes, "graph": data.num_graphs, "edge": num_pairs}[level]
    y = np.full(size, -1) if kind == "classes" else np.full((size, len(names)), np.nan, np.float32)
    return replace(data, labels=replace(labels, level=level, kind=kind, y=y, names=names, splits=None))
