"""Rebuild a job's networks from its folder, on the data that they were trained on or on new data."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.torch

from gnnbench.data.dataset import Dataset, Labels, fingerprint
from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.jobs.code import code_fingerprint
from gnnbench.runs.folder import JobFolder, read_json
from gnnbench.tasks.batch import Network
from gnnbench.tasks.task import Task

log = logging.getLogger(__name__)


class Trained:
    def __init__(self, job: JobFolder, config: build.Config, data: Dataset | None, seed: int | None) -> None:
        """With no `data`, the config's data set is read through the saved encoding. `seed` picks one run."""
        self.job, self.config, result = job, config, job.result()
        self.seeds = [run["seed"] for run in result["runs"] if seed in (None, run["seed"])]
        if not self.seeds:
            raise UserError(f"{job.path} has no run with seed {seed}, only {[run['seed'] for run in result['runs']]}.")
        about = read_json(job.run(self.seeds[0]).path / "fitted.json")["data"]
        encoding = about["encoding"] and about["encoding"] | {"left_out": self._left_out_by_every_run()}
        data = data or build.dataset(config, encoding)
        if job.code() not in (None, code_fingerprint(config)):
            log.warning("Your code has changed since this model was trained, so its predictions may have too.")
        self.is_new = fingerprint(data) != result["fingerprint"]["data"]
        self.data = _as_new(data, about, config) if self.is_new else data
        self.task = config["names"]["task"]

    def _left_out_by_every_run(self) -> list[str]:
        leaks = [read_json(self.job.run(seed).path / "fitted.json").get("leaks", []) for seed in self.seeds]
        return sorted(set.intersection(*({leak["name"] for leak in found} for found in leaks)))

    def runs(self, split: bool = True) -> Iterator[tuple[Task, Network]]:
        """Without `split`, or on new data, nothing is held out."""
        for seed in self.seeds:
            folder = self.job.run(seed).path
            task = build.task(
                self.config, self.data, seed, read_json(folder / "fitted.json"), split and not self.is_new
            )
            network = build.network(self.config, task)
            try:
                network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
            except (RuntimeError, safetensors.SafetensorError) as error:
                raise UserError(
                    f"The weights in {folder} are damaged, or this data has other features: {error}"
                ) from error
            yield task, network.eval()

    @property
    def node_ids(self) -> np.ndarray:
        return np.arange(self.data.num_nodes) if self.data.node_ids is None else self.data.node_ids


def _as_new(data: Dataset, about: dict[str, Any], config: build.Config) -> Dataset:
    """The data with the trained model's kind of labels, all of them missing."""
    log.info("This is not the data that the model was trained on, so no row belongs to a split.")
    knows_ids = data.batch is None and (about["default_ids"] or "one_hot_id" in config["transforms"])
    if knows_ids and about["nodes"] != build.node_fingerprint(data):
        raise UserError(
            "This model tells nodes apart by their ids, so it needs the same nodes in the same order. "
            "Add the new rows to the old files with an empty target, train again on the new data, "
            "or train with features or transforms=[degree,...] that any node has."
        )
    if config["names"]["task"] in ("link", "forecast"):
        return data
    level, kind, names = about["labels"]
    labels = data.labels or Labels(level, kind, np.zeros(0), names, pairs=data.edge_index, pair_attr=data.edge_attr)
    size = {"node": data.num_nodes, "graph": data.num_graphs}.get(level) or np.shape(labels.pairs)[1]  # type: ignore[arg-type]
    y = np.full(size, -1) if kind == "classes" else np.full((size, len(names)), np.nan, np.float32)
    batch = np.zeros(data.num_nodes, np.int64) if level == "graph" and data.batch is None else data.batch
    return replace(data, batch=batch, labels=replace(labels, level=level, kind=kind, y=y, names=names, splits=None))
