"""The layout of a job's folder. A job is one config; it has a run for each seed.

config.yaml     the resolved config, written before the job starts
data.json       the fingerprint of the data that it started on
code.json       and of the user's code, if it runs any
log.txt
result.json     written last: no file, no result
seed0/          weights.safetensors, fitted.json, roster.safetensors, curves.json, TensorBoard events, and
                run.json once finished, error.txt if failed, checkpoint.safetensors while under way
"""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from gnnbench.errors import UserError
from gnnbench.runs.files import damaged, read_json, write_json
from gnnbench.runs.migrations import FORMAT, migrate
from gnnbench.runs.records import Curves, Result
from gnnbench.tree import Tree

log = logging.getLogger(__name__)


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

    def stored_config(self) -> Tree:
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

    def check_same_data(self, fingerprint: str) -> None:
        """Refuse to go on with other data than the job started on."""
        path = self.path / "data.json"
        if not path.exists() or not self.has_trained:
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
        if self.has_trained and self.code() is not None:
            raise UserError(f"Your code has changed since {self.path} started. Put it back, or start a new run.")
        write_json(self.path / "code.json", fingerprint)

    @property
    def has_trained(self) -> bool:
        """Whether any run has left weights or a checkpoint."""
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
