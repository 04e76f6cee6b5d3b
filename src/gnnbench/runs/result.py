"""Gather a job's finished runs into its `result.json`."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from typing import Any

import xxhash

from gnnbench.runs.folder import JobFolder, Result, read_json, write_json
from gnnbench.runs.settings import settings


def seeds(config: dict[str, Any]) -> range:
    return range(config["seed"], config["seed"] + config["runs"])


def write_result(job: JobFolder, config: dict[str, Any]) -> None:
    records = [read_json(job.run(seed).path / "run.json") for seed in seeds(config)]
    runs, first, names = [record["run"] for record in records], records[0], config["names"]
    splits = " ".join(sorted({run["split"] for run in runs}))
    result = Result(
        format=config["format"],
        dataset=names["dataset"],
        model=names["model"],
        task=names["task"],
        metric=first["metric"],
        runs=runs,
        seconds={"train": sum(run["seconds"] for run in runs)},
        fingerprint={"data": first["data"], "split": xxhash.xxh3_64_hexdigest(splits.encode())},
        settings=settings(config),
        versions=_versions(),
        device=first["device"],
        threads=first["threads"],
        commit=_commit(),
        code=job.code(),
    )
    write_json(job.path / "result.json", result, indent=1)


@cache
def _versions() -> dict[str, str]:
    packages = ("gnnbench", "torch", "torch-geometric", "numpy", "numba")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}


@cache
def _commit() -> str | None:
    """That of the repository around the current folder, if there is one."""
    try:
        found = subprocess.run(["git", "rev-parse", "--verify", "-q", "HEAD"], capture_output=True, text=True)
    except OSError:
        return None
    return found.stdout.strip() or None
