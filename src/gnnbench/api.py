"""Train, load and predict from Python."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnbench.config.compose import Composer
from gnnbench.config.job import JobConfig
from gnnbench.config.overrides import is_about_hydra, key_of
from gnnbench.config.resolve import with_changes
from gnnbench.config.search import ConfigSearch
from gnnbench.data.dataset import Dataset
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_nodes, read_pairs
from gnnbench.data.files.reading.frames import is_frame
from gnnbench.errors import UserError
from gnnbench.jobs.attempt import DataReader
from gnnbench.jobs.build import DataCache, as_dataset
from gnnbench.jobs.finish import check_unchanged, finish, in_this_process, runs_left
from gnnbench.jobs.guest import callers_state_kept
from gnnbench.jobs.trust import check_allowed, no_unpickling_unless
from gnnbench.notebook.inputs import Inputs, dataset_overrides, gather, implied_task
from gnnbench.predict.embeddings import embeddings
from gnnbench.predict.request import Request
from gnnbench.predict.scores import new_label_scores
from gnnbench.predict.table import prediction_table
from gnnbench.predict.trained import Columns, Trained
from gnnbench.runs.folder import JobFolder, finished_job
from gnnbench.runs.locks import locked
from gnnbench.runs.messages import Listener, Message, Note
from gnnbench.runs.migrations import FORMAT
from gnnbench.runs.plan import plan_job, plan_job_in
from gnnbench.runs.records import Result
from gnnbench.tasks.settings import task_for

if TYPE_CHECKING:
    from gnnbench.explain.prediction import Explanation
    from gnnbench.explain.ranking import Ranking

CHANGEABLE_AFTER_TRAINING = "dataset.", "device", "data_dir", "mirror", "loader.batch_size"

Frames = Mapping[str, Any]
PathLike = str | os.PathLike[str]


class Run:
    """A finished job. Its methods take new data as `train` does; tables that are not given stay those of training."""

    def __init__(
        self, job: JobFolder, config: JobConfig, data: Dataset | None, trust: bool, frames: Frames | None = None
    ) -> None:
        self._job = job
        self._config = config
        self._data = data
        self._trust = trust
        self._frames = frames or {}

    @property
    def folder(self) -> Path:
        return self._job.path

    @property
    def result(self) -> Result:
        """The contents of `result.json`."""
        return self._job.result()

    @callers_state_kept()
    def predict(
        self,
        data: object = None,
        *,
        pairs: Any = None,
        top: int = 10,
        only: Iterable[object] | None = None,
        examples: bool = False,
        seed: int | None = None,
        **tables: object,
    ) -> Any:
        """The table that the `predict` command writes: a frame if the data came in frames, or else NumPy arrays.

        `pairs` is a frame of pairs of ids, or [2, P] node positions. `only` has the ids to list new links for.
        """
        trained = self.trained(data, seed, **tables)
        if is_frame(pairs) or (pairs is not None and trained.given.types and trained.given.node_ids is None):
            pairs = read_pairs(pairs, trained.given)
        nodes = None if only is None else read_nodes(list(only), trained.given)
        return self._as_given(prediction_table(trained, Request(pairs, top, nodes, examples)), trained)

    @callers_state_kept()
    def embeddings(self, data: object = None, *, seed: int | None = None, **tables: object) -> Any:
        trained = self.trained(data, seed, **tables)
        return self._as_given(embeddings(trained), trained)

    @callers_state_kept()
    def score(self, data: object = None, *, seed: int | None = None, **tables: object) -> dict[str, float]:
        """`rows`, the number of labelled rows whose label training did not have, and their scores if there are any."""
        return new_label_scores(self.trained(data, seed, **tables))

    @callers_state_kept()
    def explain(
        self, data: object = None, *, seed: int | None = None, passes: int | None = None, **tables: object
    ) -> "Ranking":
        """Rank the columns and the edges by how much the validation score falls without them."""
        from gnnbench.explain.ranking import rank  # which imports Matplotlib

        return rank(self.trained(data, seed, **tables), passes)

    @callers_state_kept()
    def explain_prediction(
        self,
        id: object,
        data: object = None,
        *,
        target: str | None = None,
        seed: int | None = None,
        passes: int | None = None,
        **tables: object,
    ) -> "Explanation":
        """The columns and neighbours that moved one prediction. For an edge or a link, `id` is a pair."""
        from gnnbench.explain.prediction import explain_prediction

        return explain_prediction(self.trained(data, seed, **tables), id, target, passes)

    def trained(self, data: object = None, seed: int | None = None, **tables: object) -> Trained:
        config = self._config
        inputs = gather(data, tables, holds_molecules=getattr(config.dataset, "smiles", None) is not None)
        if inputs and not isinstance(config.dataset, FileSettings):
            raise UserError("This model was not trained on tables, so it cannot take any. Give it PyG data.")
        if inputs:
            config = with_changes(config, inputs.overrides, CHANGEABLE_AFTER_TRAINING)
            dataset = None
        else:
            dataset = self._data if data is None else as_dataset(data, config.format)
        frames = {key: frame for key, frame in {**self._frames, **inputs.frames}.items() if key not in inputs.paths}
        check_allowed(config.changed(mirror=None), self._trust)  # only the caller can have set a mirror
        with no_unpickling_unless(self._trust):
            return Trained(self._job, config, dataset, seed, frames if inputs or data is None else {})

    def _as_given(self, columns: Columns, trained: Trained) -> Any:
        if not trained.frames:
            return columns
        from gnnbench.notebook.outputs import as_given  # which imports Narwhals

        return as_given(columns, trained, trained.frames, self._frames)


@callers_state_kept()
def train(
    data: object = None, *overrides: str, target: object = None, config_dirs: Sequence[PathLike] = (), **tables: object
) -> Run:
    """Train in this process, on PyG data, a NetworkX graph, or `tables` such as `nodes=` and `edges=`.

    `overrides` are those of the command line. With no data, they name the data set.
    """
    if isinstance(data, str):
        overrides = (data, *overrides)
        data = None
    inputs = gather(data, tables, holds_molecules="dataset.smiles" in map(key_of, overrides))
    if target is not None and not inputs:
        raise UserError("target= names a column of a frame or an attribute of a NetworkX graph, and there is none.")
    composer = Composer(ConfigSearch(tuple(map(Path, config_dirs))))
    if inputs:
        dataset = None
        config = _config_for_tables(inputs, target, overrides, composer)
    else:
        dataset = None if data is None else as_dataset(data, FORMAT)
        config = _config_for(dataset, overrides, composer)
    if config.tune:
        raise UserError("train() makes one job. Run a search from the command line.")

    read_data = DataCache(inputs.frames) if dataset is None else lambda config: dataset
    job = _plan(config, overrides, composer, read_data)
    with locked(job.path):
        failures = finish(runs_left([job]), partial(in_this_process, read_data=read_data), _note_printer())
    if failures:
        raise UserError(failures[job])
    return Run(job, config, dataset, trust=True, frames=inputs.frames)


@callers_state_kept()
def load(folder: PathLike, *overrides: str, trust: bool = False) -> Run:
    """`overrides` may name new files or another device. `trust` lets the folder name code of its own."""
    job = finished_job(Path(folder))
    config = JobConfig.of(job).changed(device="auto", mirror=None)
    check_allowed(config, trust)
    if "dataset.target" in map(key_of, overrides):
        raise UserError("A model predicts the target that it was trained on. For another, train again.")
    return Run(job, with_changes(config, overrides, CHANGEABLE_AFTER_TRAINING), None, trust)


def _config_for(data: Dataset | None, overrides: Sequence[str], composer: Composer) -> JobConfig:
    if data is None:
        return composer.compose(overrides)
    config = composer.compose([*_implied_by(data, overrides, composer), *overrides])
    if config.names.dataset != "memory":
        raise UserError("Give either the data or dataset=NAME, not both.")
    return config


def _config_for_tables(inputs: Inputs, target: object, overrides: Sequence[str], composer: Composer) -> JobConfig:
    arguments = [*dataset_overrides(inputs, target, overrides), *overrides]
    if "task" not in map(key_of, overrides) and not composer.chooses_task(arguments):
        arguments.insert(0, f"task={implied_task(inputs, arguments)}")
    config = composer.compose(arguments)
    if not isinstance(config.dataset, FileSettings):
        raise UserError("Give either the data or dataset=NAME, not both.")
    return config


def _implied_by(data: Dataset, overrides: Sequence[str], composer: Composer) -> list[str]:
    """The task follows from the labels, unless a model or an experiment has chosen another than the default."""
    if composer.chooses_task(["dataset=memory", *overrides]):
        return ["dataset=memory"]
    task = task_for(data.labels.level if data.labels else None, has_series=data.series is not None)
    return ["dataset=memory", f"task={task}"]


def _plan(config: JobConfig, overrides: Sequence[str], composer: Composer, read_data: DataReader) -> JobFolder:
    about_hydra = list(filter(is_about_hydra, overrides))
    for override in about_hydra:
        if key_of(override) != "hydra.run.dir":
            raise UserError(f"train() is no Hydra application, so it cannot take {override}. Use the command line.")
    if not about_hydra:
        return plan_job(config.as_tree())
    folder = composer.load([*config.overrides, *about_hydra]).hydra.run.dir
    return plan_job_in(Path(folder), config.as_tree(), partial(check_unchanged, read_data=read_data))


def _note_printer() -> Listener:
    """A caller must learn, as a user of the command does, of a column that was left out or a split that was drawn."""
    printed = set()

    def listen(message: Message) -> None:
        if isinstance(message, Note) and message.text not in printed:
            printed.add(message.text)
            print(message.text, file=sys.stderr)

    return listen
