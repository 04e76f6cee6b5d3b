"""Read run folders into checked records. One bad folder is listed, and spoils no other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from gnnbench.errors import UserError
from gnnbench.report.differences import RELEASE, FlatConfig
from gnnbench.report.spelling import printable
from gnnbench.runs.folder import JobFolder, find_jobs
from gnnbench.runs.records import Result, Scores, lower_is_better

MALFORMED_JSON_ERRORS = (LookupError, TypeError, ValueError, AttributeError)  # what JSON of the wrong shape causes
FINGERPRINT_DIGITS = 8  # enough to tell fingerprints apart by eye


class BaselineScores(NamedTuple):
    name: str
    val: float | None
    test: float | None


@dataclass(frozen=True)
class RunScores:
    """One run's scores on its job's metric. A score is None where the metric is undefined."""

    seed: int
    split: str  # fingerprint
    val: float | None
    test: float | None
    seconds: float
    test_ratio: float  # test rows per row that took part in fitting, validation included; 0 if unknown
    baselines: list[BaselineScores]
    folder: JobFolder


@dataclass(frozen=True)
class JobScores:
    """The runs of one finished job, and what they were scored on."""

    dataset: str
    task: str
    metric: str
    data_fingerprint: str
    config: FlatConfig
    runs: list[RunScores]
    lower_is_better: bool


@dataclass(frozen=True)
class JobWithoutResult:
    status: Literal["failed", "unfinished", "unreadable"]
    path: Path
    name: str
    reason: str

    @property
    def description(self) -> str:
        return printable(f"{self.status}: {self.name} in {self.path}: {self.reason}")


def read_jobs(paths: Sequence[Path]) -> tuple[list[JobScores], list[JobWithoutResult]]:
    """Read every job in and below `paths`, and return those that have a result apart from those that have none."""
    jobs = []
    without_result = []
    for folder in _job_folders(paths):
        if not folder.finished:
            without_result.append(_failed_or_unfinished(folder))
            continue
        try:
            jobs.append(_read_job(folder))
        except UserError as error:
            without_result.append(JobWithoutResult("unreadable", folder.path, _job_name(folder), str(error)))
        except MALFORMED_JSON_ERRORS as error:
            reason = f"result.json is not a gnnbench result ({type(error).__name__}: {error})."
            without_result.append(JobWithoutResult("unreadable", folder.path, _job_name(folder), reason))
    if not jobs and not without_result:
        places = ", ".join(map(str, paths))
        raise UserError(f"Found no runs in {places}. Give the folder that training wrote to (output_dir).")
    return jobs, without_result


def _job_folders(paths: Sequence[Path]) -> Iterator[JobFolder]:
    """Yield each job once, even if the paths overlap."""
    seen = set()
    for path in paths:
        if not path.is_dir():
            raise UserError(f"{path} is not a folder. Give a run's folder, a sweep's, or one above them.")
        root = path.resolve()
        for folder in find_jobs(path):
            absolute_path = root / folder.path.relative_to(path)
            if absolute_path not in seen:
                seen.add(absolute_path)
                yield folder


def _read_job(folder: JobFolder) -> JobScores:
    result = folder.result()
    runs = list(_read_runs(result, folder))
    if not runs:
        raise ValueError("it has no runs")
    config: FlatConfig = {"model": result["model"], **result["settings"]}
    # The release and the user's code count as settings, so that runs of different code are never pooled.
    release = result.get("versions", {}).get("gnnbench")
    config[RELEASE] = None if release is None else str(release)
    if result.get("code"):
        config["code"] = str(result["code"])[:FINGERPRINT_DIGITS]
    return JobScores(
        dataset=str(result["dataset"]),
        task=str(result["task"]),
        metric=result["metric"],
        data_fingerprint=str(result["fingerprint"]["data"]),
        config=config,
        runs=runs,
        lower_is_better=lower_is_better(result),
    )


def _read_runs(result: Result, folder: JobFolder) -> Iterator[RunScores]:
    metric = result["metric"]
    for run in result["runs"]:
        sizes = run.get("sizes", {})
        num_fitted = sizes.get("train", 0) + sizes.get("val", 0)
        baselines = [
            BaselineScores(name, _score(by_split.get("val", {}), metric), _score(by_split.get("test", {}), metric))
            for name, by_split in run.get("baselines", {}).items()
        ]
        yield RunScores(
            seed=int(run["seed"]),
            split=str(run["split"]),
            val=_score(run.get("val", {}), metric),
            test=_score(run.get("test", {}), metric),
            seconds=float(run["seconds"]),
            test_ratio=sizes["test"] / num_fitted if num_fitted else 0.0,
            baselines=baselines,
            folder=folder,
        )


def _score(scores: Scores, metric: str) -> float | None:
    value = scores.get(metric)
    if value is None or not math.isfinite(value):
        return None
    return float(value)


def _failed_or_unfinished(folder: JobFolder) -> JobWithoutResult:
    try:
        errors = folder.errors()
    except (OSError, ValueError):  # a run failed, but its reason cannot be read
        errors = [""]
    if not errors:
        return JobWithoutResult("unfinished", folder.path, _job_name(folder), "Stopped, or still running.")
    lines = errors[0].splitlines() or ["See log.txt."]
    reason = lines[-1] if lines[0].startswith("Traceback") else lines[0]
    if len(errors) > 1:
        reason += f" ({len(errors)} runs failed)"
    return JobWithoutResult("failed", folder.path, _job_name(folder), reason)


def _job_name(folder: JobFolder) -> str:
    """Name a job as its user would type it, or by its folder if its config cannot be read."""
    try:
        config = folder.stored_config()
        words = [f"{key}={config['names'][key]}" for key in ("dataset", "model") if key in config["names"]]
        words += [word for word in config["overrides"] if not word.startswith(("output_dir=", "data_dir="))]
    except (UserError, *MALFORMED_JSON_ERRORS):
        return folder.path.name
    return " ".join(dict.fromkeys(words))
