"""The layout of a job's folder. A job is one config; it has a run for each seed.

config.yaml     the resolved config, written before the job starts
data.json       the fingerprint of the data that it started on
log.txt
result.json     written last: no file, no result
seed0/          weights.safetensors, fitted.json, curves.json, TensorBoard events, and
                run.json once finished, error.txt if failed, checkpoint.safetensors while under way
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import yaml

from gnnbench.atomic import write_text
from gnnbench.errors import UserError

FORMAT = 1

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


def lower_is_better(metric: str) -> bool:
    return metric in ("rmse", "mae", "loss")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {path}: {error}") from error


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
        return yaml.load((self.path / "config.yaml").read_bytes(), yaml.CSafeLoader)

    def result(self) -> Result:
        result = read_json(self.path / "result.json")
        if result["format"] > FORMAT:
            raise UserError(f"{self.path} was written by a newer gnnbench. Upgrade to open it.")
        return result

    def hold_to(self, fingerprint: str) -> None:
        """Refuse to go on with other data than the job started on."""
        if not (path := self.path / "data.json").exists():
            write_json(path, fingerprint)
        elif read_json(path) != fingerprint:
            raise UserError(f"The data has changed since {self.path} started. Put it back, or start a new run.")

    def errors(self) -> list[str]:
        """Why each failed run failed. An unfinished job with no errors was stopped, or is still running."""
        return [path.read_text("utf-8").strip() for path in sorted(self.path.glob("seed*/error.txt"))]


def find_jobs(root: Path) -> Iterator[JobFolder]:
    """The jobs in `root` or anywhere below it, finished or not."""
    for folder, children, files in os.walk(root):
        children[:] = sorted(child for child in children if not child.startswith("."))
        if "result.json" in files or {"config.yaml", "log.txt"} <= set(files):
            children.clear()
            yield JobFolder(Path(folder))


def finished_job(folder: Path) -> JobFolder:
    """The one job that the user means by `folder`. In a study that is the winner."""
    jobs = list(find_jobs(folder / "winner" if (folder / "study.json").exists() else folder))
    if len(jobs) != 1:
        choice = f" Choose one, such as {jobs[-1].path}" if jobs else ""
        raise UserError(f"{folder} is not the folder of one run: it holds {len(jobs)}.{choice}")
    if not jobs[0].finished:
        raise UserError(f"The run in {folder} has not finished. Try: python -m gnnbench resume {folder}")
    return jobs[0]
