"""Load a job's methods from its folder, on the data that they were trained on or on new data."""

import logging
from collections.abc import Iterator, Mapping

import numpy as np
from numpy import ndarray

from gnnbench.config.job import JobConfig
from gnnbench.data.dataset import Dataset, fingerprint, node_fingerprint
from gnnbench.data.file_settings import FileSettings
from gnnbench.errors import UserError
from gnnbench.jobs import build
from gnnbench.jobs.code import code_fingerprint
from gnnbench.jobs.roster import Roster, read_rosters, roster_of
from gnnbench.methods.method import Method
from gnnbench.predict.drift import warn_of_drift
from gnnbench.predict.new_data import NewData
from gnnbench.runs.files import read_json
from gnnbench.runs.folder import JobFolder
from gnnbench.tasks.features import Fitted
from gnnbench.tasks.link import with_relation
from gnnbench.tasks.ranges import stored_ranges
from gnnbench.tasks.task import Task
from gnnbench.tree import Tree

log = logging.getLogger(__name__)

Columns = dict[str, ndarray]


class Trained:
    given: Dataset  # in the caller's order, with its labels
    data: Dataset  # as the methods get it; new data has no labels there, and its nodes may be in another order
    node_of_row: ndarray  # where each node of `given` is in `data`
    new: NewData | None = None

    def __init__(
        self,
        job: JobFolder,
        config: JobConfig,
        data: Dataset | None,
        seed: int | None,
        frames: Mapping[str, object] | None = None,
    ) -> None:
        """With no `data`, the config's data set is read through the saved encoding. `seed` picks one run."""
        self.job = job
        self.config = config
        self.frames = frames or {}  # which stand in for the config's files
        result = job.result()
        all_seeds = [run["seed"] for run in result["runs"]]
        if seed is not None and seed not in all_seeds:
            raise UserError(f"{job.path} has no run with seed {seed}, only {all_seeds}.")
        self.seeds = all_seeds if seed is None else [seed]
        self._fitted = {seed: read_json(job.run(seed).path / "fitted.json") for seed in self.seeds}
        self._about_data = self._fitted[self.seeds[0]]["data"]
        self._fingerprint = result["fingerprint"]["data"]
        if job.code() not in (None, code_fingerprint(config)):
            log.warning("Your code has changed since this model was trained, so its predictions may have too.")

        data = data or build.dataset(config, self._encoding(), frames)
        data = with_relation(data, getattr(config.task, "relation", None))
        if self._is_training_data(data):
            self.given = data
            self.data = data
            self.node_of_row = np.arange(data.num_nodes)
            return
        rosters, ranges = self._about_training()
        self.new = NewData(data, self._about_data, config, rosters)
        self.given = self.new.given
        self.data = self.new.for_model
        self.node_of_row = self.new.node_of_row
        warn_of_drift(self.given, ranges, self._left_out(), self.new.features_of_new_rows())

    @property
    def is_new_data(self) -> bool:
        return self.new is not None

    def methods(self, hold_out: bool = True) -> Iterator[Method]:
        """One for each run, with its task. Without `hold_out`, or on new data, the task has no splits."""
        for seed in self.seeds:
            yield self.load(seed, self.task(seed, hold_out))

    def task(self, seed: int, hold_out: bool = True) -> Task:
        return build.task(self.config, self.data, seed, Fitted(self._fitted[seed]), hold_out and not self.is_new_data)

    def load(self, seed: int, task: Task) -> Method:
        return build.loaded_method(self.config, self.job.run(seed).path, task)

    @property
    def node_ids(self) -> ndarray:
        """Those of `data`."""
        return self.data.shown_ids

    @property
    def rows_to_predict(self) -> ndarray | slice:
        """Those of the labels' items. Of a typed graph's nodes, only the type that has labels."""
        types = self.given.types
        if self.config.task.labels_on != "node" or types is None or types.labelled is None:
            return slice(None)
        return np.flatnonzero(self.given.node_type == types.labelled)

    def pair_ids(self, pairs: ndarray) -> Columns:
        return {"id": self.node_ids[pairs[:, 0]], "other_id": self.node_ids[pairs[:, 1]]}

    def item_ids(self) -> Columns:
        """The ids of the labelled graphs or edges, or else of the nodes, in the caller's order."""
        labels = self.data.labels if self.config.task.labels_on else None
        if labels is not None and labels.level == "graph":
            return {"id": np.arange(len(labels.y)) if self.data.graph_ids is None else self.data.graph_ids}
        if labels is not None and labels.pairs is not None:
            return self.pair_ids((labels.pairs if labels.typed_pairs is None else labels.typed_pairs).T)
        node_ids = self.node_ids[self.node_of_row]
        batch = self.given.batch
        if batch is None:
            return {"id": node_ids}
        return {"id": node_ids, "graph_id": batch if self.data.graph_ids is None else self.data.graph_ids[batch]}

    def _is_training_data(self, data: Dataset) -> bool:
        """The fingerprint leaves out the ids, and a ring with its nodes in reverse has the same arrays."""
        compares_ids = data.node_ids is not None and self.config.format > 1
        if compares_ids and node_fingerprint(data) != self._about_data["nodes"]:
            return False
        return fingerprint(data) == self._fingerprint

    def _encoding(self) -> Tree:
        """How the training files were read. New files need not have a column that every run left out."""
        if not self._about_data["encoding"]:
            return {}
        return self._about_data["encoding"] | {"left_out": self._left_out()}

    def _left_out(self) -> list[str]:
        left_out = [{leak["name"] for leak in fitted.get("leaks", [])} for fitted in self._fitted.values()]
        return sorted(set.intersection(*left_out))

    def _about_training(self) -> tuple[list[Roster] | None, Tree]:
        """The runs' rosters, and the columns' ranges. An older folder has neither, but its files may be in place."""
        rosters = read_rosters([self.job.run(seed).path for seed in self.seeds])
        if rosters is not None:
            return rosters, self._about_data.get("ranges", {})
        data = self._training_files()
        if data is None:
            return None, {}
        tasks = (build.task(self.config, data, seed, Fitted(self._fitted[seed])) for seed in self.seeds)
        return [roster_of(data, task) for task in tasks], stored_ranges(data)

    def _training_files(self) -> Dataset | None:
        """The training data, if it came from files that are still there and unchanged."""
        config = JobConfig.of(self.job)
        if not isinstance(config.dataset, FileSettings) or config.dataset == self.config.dataset:
            return None
        log.info("This folder holds no ids or ranges, so they are taken from the training files.")
        try:
            data = build.dataset(config, self._encoding())
        except UserError as error:
            log.info("Those cannot be read: %s", error)
            return None
        if fingerprint(data) != self._fingerprint or node_fingerprint(data) != self._about_data["nodes"]:
            log.info("Those have changed, so they are of no use.")
            return None
        return data


def decoded(method: Method, items: ndarray) -> ndarray:
    """Probabilities, or values in the data's units. In double precision, so that sure ones keep their order."""
    return method.task.target.decode(method.predict(items).astype(np.float64))
