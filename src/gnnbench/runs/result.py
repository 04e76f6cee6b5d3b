"""Gather a job's finished runs into its `result.json`."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version

import xxhash

from gnnbench.runs.files import read_json, write_json
from gnnbench.runs.folder import JobFolder
from gnnbench.runs.records import Result, lower_is_better
from gnnbench.runs.settings import scored_settings
from gnnbench.runs.verdict import verdict_of
from gnnbench.tree import Tree


def write_result(job: JobFolder, config: Tree) -> None:
    seeds = range(config["seed"], config["seed"] + config["runs"])
    run_files = [read_json(job.run(seed).path / "run.json") for seed in seeds]
    runs = [file["run"] for file in run_files]
    first = run_files[0]
    splits = " ".join(sorted({run["split"] for run in runs}))
    result = Result(
        format=config["format"],
        dataset=config["names"]["dataset"],
        model=config["names"]["model"],
        task=config["names"]["task"],
        metric=first["metric"],
        lower_is_better=lower_is_better(first),
        runs=runs,
        seconds={"train": sum(run["seconds"] for run in runs)},
        fingerprint={"data": first["data"], "split": xxhash.xxh3_64_hexdigest(splits.encode())},
        settings=scored_settings(config),
        versions=versions(),
        device=first["device"],
        threads=first["threads"],
        commit=_commit(),
        code=job.code(),
    )
    if verdict := verdict_of(runs, result):
        result["verdict"] = verdict
    write_json(job.path / "result.json", result, indent=1)


@cache
def versions() -> dict[str, str]:
    packages = ("gnnbench", "torch", "torch-geometric", "numpy", "numba")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}


@cache
def _commit() -> str | None:
    """The commit of the repository around the current folder, if there is one."""
    try:
        git = subprocess.run(["git", "rev-parse", "--verify", "-q", "HEAD"], capture_output=True, text=True)
    except OSError:
        return None
    return git.stdout.strip() or None
