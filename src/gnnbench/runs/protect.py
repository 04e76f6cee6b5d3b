"""The one check before a command writes a file that the user named: it must not replace an input or a run."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder, is_job, is_study

OWN_FILES = {"config.yaml", "data.json", "code.json", "log.txt", "result.json", "study.json", "study.db"}


def check_outputs(
    outputs: Iterable[Path | None],
    jobs: Iterable[JobFolder] = (),
    configs: Iterable[dict[str, Any]] = (),
    inputs: Iterable[Path | None] = (),
) -> None:
    """Refuse the `outputs` if any would replace one of the `inputs`, or a file that the `jobs` or `configs` read."""
    named = [path for path in outputs if path is not None]
    if len({path.resolve() for path in named}) < len(named):
        raise UserError(f"{named[0]} is named twice. Give each output a name of its own.")
    existing = [path for path in named if path.exists()]
    if not existing:
        return
    for path in existing:
        if path.is_dir():
            raise UserError(f"{path} is a folder. Give the name of a file.")
        if _belongs_to_a_run(path.resolve()):
            raise UserError(f"{path} is one of a run's own files. Choose another name.")
    for source, first_read in _sources(jobs, configs, inputs):
        for path in existing:
            if _is_read_from(path, source, first_read):
                raise UserError(f"{path} is one of the input files, and would be lost. Choose another name.")


def _belongs_to_a_run(path: Path) -> bool:
    folder = path.parent
    if path.name in OWN_FILES:
        return is_job(folder) or is_study(folder)
    return folder.name.startswith("seed") and is_job(folder.parent)


def _sources(
    jobs: Iterable[JobFolder], configs: Iterable[dict[str, Any]], inputs: Iterable[Path | None]
) -> Iterator[tuple[Path, float]]:
    """Every file or folder that may be an input, with the time at which it was first read."""
    now = float("inf")
    yield from ((path, now) for path in inputs if path is not None)
    for config in configs:
        yield from ((path, now) for path in _paths_in(config))
    for job in jobs:
        try:
            config = job.stored_config()
        except UserError:  # its result still names its files
            config = {"cwd": ".", "settings": _stored_settings(job)}
        started = min(path.stat().st_mtime for path in job.path.iterdir())
        yield from ((path, started) for path in _paths_in(config))


def _stored_settings(job: JobFolder) -> dict[str, Any]:
    try:
        return job.result()["settings"]
    except (UserError, LookupError):
        return {}


def _paths_in(config: dict[str, Any]) -> set[Path]:
    """Any text among the settings may be a path, since a user's own code may take one under any name."""
    settings = {key: value for key, value in config.items() if key not in ("cwd", "output_dir", "names", "overrides")}
    return {Path(config["cwd"], text).expanduser() for text in _texts(settings)}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield str(Path(value).expanduser()) if value.startswith("~/") else value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)


def _is_read_from(path: Path, source: Path, first_read: float) -> bool:
    """In a folder of inputs, a file that appeared after the run started is an output of ours, not an input."""
    try:
        if source.is_dir():
            return path.resolve().is_relative_to(source.resolve()) and path.stat().st_mtime <= first_read
        return path.samefile(source)
    except (OSError, ValueError):  # the text was no path
        return False
