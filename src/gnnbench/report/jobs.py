"""Read run folders into checked records. One bad folder is listed, and spoils no other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder, find_jobs

MALFORMED = (LookupError, TypeError, ValueError, AttributeError)  # from JSON of the wrong shape


@dataclass(frozen=True)
class Outcome:
    """One run's scores on its job's metric."""

    seed: int
    split: str
    val: float | None
    test: float | None
    seconds: float
    test_ratio: float  # test rows per row that took part in fitting, validation included; 0 if unknown
    baselines: dict[str, tuple[float | None, float | None]]  # validation and test, by name
    folder: JobFolder


@dataclass(frozen=True)
class Job:
    dataset: str
    task: str
    metric: str
    data: str  # fingerprint
    settings: dict[str, Any]
    runs: list[Outcome]


@dataclass(frozen=True)
class Problem:
    """A job with no result to show."""

    status: str  # failed, unfinished or unreadable
    path: Path
    name: str
    reason: str


def read_jobs(paths: Sequence[Path]) -> tuple[list[Job], list[Problem]]:
    jobs, problems = [], []
    for folder in _folders(paths):
        if not folder.finished:
            problems.append(_without_result(folder))
            continue
        try:
            jobs.append(_job(folder))
        except UserError as error:
            problems.append(Problem("unreadable", folder.path, _name(folder), str(error)))
        except MALFORMED as error:
            reason = f"result.json is not a gnnbench result ({type(error).__name__}: {error})."
            problems.append(Problem("unreadable", folder.path, _name(folder), reason))
    if not jobs and not problems:
        places = ", ".join(map(str, paths))
        raise UserError(f"Found no runs in {places}. Give the folder that training wrote to (output_dir).")
    return jobs, problems


def _folders(paths: Sequence[Path]) -> Iterator[JobFolder]:
    """Each job once, even if the paths overlap."""
    seen = set()
    for path in paths:
        if not path.is_dir():
            raise UserError(f"{path} is not a folder. Give a run's folder, a sweep's, or one above them.")
        root = path.resolve()
        for folder in find_jobs(path):
            place = root / folder.path.relative_to(path)
            if place not in seen:
                seen.add(place)
                yield folder


def _job(folder: JobFolder) -> Job:
    result = folder.result()
    metric = result["metric"]
    runs = [_outcome(run, metric, folder) for run in result["runs"]]
    if not runs:
        raise ValueError("it has no runs")
    settings = {"model": result["model"], **result["settings"]}
    settings["release"] = result.get("versions", {}).get("gnnbench")  # runs of different code are never pooled
    if result.get("code"):
        settings["code"] = str(result["code"])[:8]
    data = str(result["fingerprint"]["data"])
    return Job(str(result["dataset"]), str(result["task"]), metric, data, settings, runs)


def _outcome(run: Any, metric: str, folder: JobFolder) -> Outcome:
    def score(scores: Any, split: str) -> float | None:
        value = scores.get(split, {}).get(metric)
        return float(value) if value is not None and math.isfinite(value) else None

    sizes = run.get("sizes", {})
    fitted = sizes.get("train", 0) + sizes.get("val", 0)
    return Outcome(
        seed=int(run["seed"]),
        split=str(run["split"]),
        val=score(run, "val"),
        test=score(run, "test"),
        seconds=float(run["seconds"]),
        test_ratio=sizes["test"] / fitted if fitted else 0.0,
        baselines={name: (score(s, "val"), score(s, "test")) for name, s in run.get("baselines", {}).items()},
        folder=folder,
    )


def _without_result(folder: JobFolder) -> Problem:
    try:
        errors = folder.errors()
    except (OSError, ValueError):
        errors = [""]
    if not errors:
        return Problem("unfinished", folder.path, _name(folder), "Stopped, or still running.")
    lines = errors[0].splitlines() or ["See log.txt."]
    reason = lines[-1] if lines[0].startswith("Traceback") else lines[0]
    if len(errors) > 1:
        reason += f" ({len(errors)} runs failed)"
    return Problem("failed", folder.path, _name(folder), reason)


def _name(folder: JobFolder) -> str:
    """The job as its user would type it."""
    try:
        config = folder.config()
        words = [f"{key}={config['names'][key]}" for key in ("dataset", "model") if key in config["names"]]
        words += [word for word in config["overrides"] if not word.startswith(("output_dir=", "data_dir="))]
    except (UserError, *MALFORMED):
        return folder.path.name
    return " ".join(dict.fromkeys(words))
