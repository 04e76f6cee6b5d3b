"""The layout of a job's folder. A job is one config; it has a run for each seed.

config.yaml     the resolved config, written before the job starts
data.json       the fingerprint of the data that it started on
code.json       and of the user's code, if it runs any
log.txt
result.json     written last: no file, no result
seed0/          weights.safetensors, fitted.json, curves.json, TensorBoard events, and
                run.json once finished, error.txt if failed, checkpoint.safetensors while under way
"""

import json
import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import yaml

from gnnbench.atomic import write_text
from gnnbench.errors import UserError
from gnnbench.runs.migrations import FORMAT, migrate

log = logging.getLogger(__name__)

RESUME = "then run: python -m gnnbench resume"

Scores = dict[str, float | None]  # None where a metric is undefined, such as ROC AUC on one class
Curves = dict[str, list[float]]  # "loss/train", "loss/val", "accuracy/test", ...: a value per epoch


class Run(TypedDict):
    seed: int
    epochs: int
    best_epoch: int  # counted from 1
    train: Scores
    val: Scores
    test: Scores
    seconds: float
    split: str  # fingerprint of this run's split
    sizes: dict[str, int]  # items in each split
    pruned: NotRequired[bool]  # stopped by a search for being behind
    baselines: NotRequired[dict[str, dict[str, Scores]]]  # by name, then by split


class Result(TypedDict):
    format: int
    dataset: str
    model: str
    task: str
    metric: str
    runs: list[Run]
    seconds: dict[str, float]
    fingerprint: dict[str, str]  # "data" before transforms, and "split" over all the runs
    settings: dict[str, Any]  # what bears on the scores, apart from seeds: {"model": "gat", "optimizer.lr": ...}
    versions: dict[str, str]
    device: str
    threads: int
    commit: str | None
    code: NotRequired[str | None]  # fingerprint of the user's own code


def lower_is_better(metric: str) -> bool:
    return metric in ("rmse", "mae", "loss")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {_remedy(path)}") from error
    except ValueError as error:
        raise damaged(path) from error


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged, or was cut short. {_remedy(path)}")


def _remedy(path: Path) -> str:
    folder = path.parent
    if path.name in ("result.json", "data.json", "code.json", "study.db"):
        return f"Delete it, {RESUME} {folder}"
    if path.name == "checkpoint.safetensors":
        return f"Delete it to train this seed from the start, {RESUME} {folder.parent}"
    if folder.name.startswith("seed"):
        return f"Put back a copy, or delete {folder} and {folder.parent / 'result.json'}, {RESUME} {folder.parent}"
    return "Put back a copy of it, or start the job again."


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, indent=indent) + "\n")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def finished(self) -> bool:
        return (self.path / "run.json").exists()

    def curves(self) -> Curves:
        return read_json(self.path / "curves.json")


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def finished(self) -> bool:
        return (self.path / "result.json").exists()

    def run(self, seed: int) -> RunFolder:
        return RunFolder(self.path / f"seed{seed}")

    def config(self) -> dict[str, Any]:
        path = self.path / "config.yaml"
        try:
            text = path.read_bytes()
            config = yaml.load(text, yaml.CSafeLoader)
        except (OSError, yaml.YAMLError) as error:
            raise damaged(path) from error
        is_whole = isinstance(config, dict) and "cwd" in config and text.endswith(b"\n")  # `cwd` is written last
        if not is_whole:
            raise damaged(path)
        self._check_format(config.get("format", 1))
        return migrate(config)

    def result(self) -> Result:
        result = read_json(self.path / "result.json")
        self._check_format(result["format"])
        return result

    def _check_format(self, number: int) -> None:
        if number > FORMAT:
            raise UserError(f"{self.path} was written by a newer gnnbench. Upgrade to open it.")

    def hold_to(self, fingerprint: str) -> None:
        """Refuse to go on with other data than the job started on."""
        path = self.path / "data.json"
        if not path.exists() or not self._has_trained():
            write_json(path, fingerprint)
        elif read_json(path) != fingerprint:
            raise UserError(f"The data has changed since {self.path} started. Put it back, or start a new run.")

    def code(self) -> str | None:
        path = self.path / "code.json"
        return read_json(path) if path.exists() else None

    def check_same_code(self, fingerprint: str | None) -> None:
        """Refuse to mix runs of different code. Until something is trained, the code is free to be mended."""
        if fingerprint == self.code():
            return
        if self._has_trained() and self.code() is not None:
            raise UserError(f"Your code has changed since {self.path} started. Put it back, or start a new run.")
        write_json(self.path / "code.json", fingerprint)

    def _has_trained(self) -> bool:
        return any(self.path.glob("seed*/*.safetensors"))

    def errors(self) -> list[str]:
        """Why each failed run failed. An unfinished job with no errors was stopped, or is still running."""
        return [path.read_text("utf-8").strip() for path in sorted(self.path.glob("seed*/error.txt"))]


def is_job(folder: Path) -> bool:
    has_plan = (folder / "config.yaml").exists() and (folder / "log.txt").exists()
    return has_plan or (folder / "result.json").exists()


def is_study(folder: Path) -> bool:
    return (folder / "study.json").exists()


def find_jobs(root: Path) -> Iterator[JobFolder]:
    """The jobs in `root` or anywhere below it, finished or not. A study's trials are jobs too."""
    return map(JobFolder, _find(root, is_job))


def find_jobs_and_studies(root: Path) -> tuple[list[JobFolder], list[Path]]:
    """The jobs that belong to no study, and the studies."""
    found = list(_find(root, lambda folder: is_study(folder) or is_job(folder)))
    return [JobFolder(path) for path in found if not is_study(path)], [path for path in found if is_study(path)]


def _find(root: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    for folder, children, _ in os.walk(root):
        children[:] = sorted(child for child in children if not child.startswith("."))
        if is_wanted(Path(folder)):
            children.clear()
            yield Path(folder)


def finished_job(folder: Path) -> JobFolder:
    """The one finished job in `folder`. A study stands for its winner."""
    jobs, studies = find_jobs_and_studies(folder)
    jobs += [JobFolder(study / "winner") for study in studies]
    finished = [job for job in jobs if job.finished]
    if not jobs:
        raise UserError(f"There is no run in {folder}.")
    if not finished:
        raise UserError(f"The run in {folder} has not finished. Try: python -m gnnbench resume {folder}")
    if len(finished) > 1:
        raise UserError(
            f"{folder} is not the folder of one run: it holds {len(finished)}. Choose one, such as {finished[-1].path}"
        )
    if len(jobs) > 1:
        log.info("Of the %d runs in %s, only this one has finished: %s", len(jobs), folder, finished[0].path)
    return finished[0]
