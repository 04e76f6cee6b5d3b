"""Make the folders of a command's jobs before any of them starts.

In a folder that the user names, a job that is already there is kept, and gets any further runs that are asked for.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from gnnbench.atomic import write_text
from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder, find_jobs, is_job, is_study
from gnnbench.runs.naming import draft_in, job_name, job_number, new_folder
from gnnbench.runs.protect import OWN_FILES
from gnnbench.runs.result import versions
from gnnbench.runs.settings import scored_settings
from gnnbench.tree import Tree

Check = Callable[[JobFolder], None]  # raises if a job's data or the user's code has changed since it was trained


def plan_job(config: Tree, made_for_it: Path | None = None) -> JobFolder:
    """A job in a new folder. Hydra makes one beforehand, which a command in the same second may have taken."""
    if made_for_it is not None and _claim(made_for_it):
        _write_job(made_for_it, config)
        return JobFolder(made_for_it)
    title = f"{config['names']['dataset']}_{config['names']['model']}"
    return JobFolder(new_folder(config["output_dir"], title, lambda draft: _write_job(draft, config)))


def plan_job_in(folder: Path, config: Tree, check_unchanged: Check) -> JobFolder:
    """A job in the folder that the user has named, or the same job if it is there already."""
    _check_place(folder, config, check_unchanged)
    return _place(folder, config)


def add_job(folder: Path, config: Tree) -> None:
    """A job in a folder that does not exist yet."""
    with draft_in(folder.parent) as draft:
        _write_job(draft, config)
        draft.rename(folder)


def plan_sweep(configs: Sequence[Tree], title: str = "sweep") -> tuple[Path, list[JobFolder]]:
    """A new folder under `output_dir`, with a job for each config."""
    names = [job_name(number, len(configs), swept) for number, swept in enumerate(swept_overrides(configs))]

    def fill(draft: Path) -> None:
        for name, config in zip(names, configs, strict=True):
            _write_job(draft / name, config)

    root = new_folder(configs[0]["output_dir"], title, fill)
    return root, [JobFolder(root / name) for name in names]


def plan_sweep_in(
    root: Path, configs: Sequence[Tree], names: Sequence[str] | None, check_unchanged: Check
) -> list[JobFolder]:
    """Find each config's job in `root`, or add it. Nothing is written unless all of them can be."""
    if is_job(root) or is_study(root):
        raise UserError(f"{root} is the folder of a single job or a study. Choose another for a sweep.")
    if names is not None and len(set(names)) < len(names):
        raise UserError("hydra.sweep.subdir gives several jobs the same folder. Put a swept setting into it.")
    folders = _matching_or_new(root, configs) if names is None else [root / name for name in names]
    for folder, config in zip(folders, configs, strict=True):
        _check_place(folder, config, check_unchanged)
    return [_place(folder, config) for folder, config in zip(folders, configs, strict=True)]


def _matching_or_new(root: Path, configs: Sequence[Tree]) -> list[Path]:
    """For each config, the folder of the same job, or else a new name that is numbered on from the last."""
    present = _numbered_jobs(root)
    by_identity = {_identity(job.stored_config()): job.path for job in present.values() if _is_of_this_release(job)}
    next_number = max(present, default=-1) + 1
    total = max(next_number, len(configs))
    for config, swept in zip(configs, swept_overrides(configs), strict=True):
        if _identity(config) not in by_identity:
            by_identity[_identity(config)] = root / job_name(next_number, total, swept)
            next_number += 1
    return [by_identity[_identity(config)] for config in configs]


def _check_place(folder: Path, config: Tree, check_unchanged: Check) -> None:
    job = JobFolder(folder)
    if not is_job(folder):
        if any((folder / name).exists() for name in OWN_FILES) or any(find_jobs(folder)):
            raise UserError(f"{folder} holds files or runs that a new job would replace or hide. Choose another.")
    elif not _failed_at_once(job):
        if difference := _difference(job, config):
            raise UserError(f"{folder} holds another job, which differs in {difference}. Choose another folder.")
        if job.has_trained:
            check_unchanged(job)


def _place(folder: Path, config: Tree) -> JobFolder:
    job = JobFolder(folder)
    if not folder.exists():
        add_job(folder, config)
    elif is_job(folder) and not _failed_at_once(job):
        _add_runs(job, config)
    else:
        _write_job(folder, config)
    return job


def _failed_at_once(job: JobFolder) -> bool:
    """Such a job, as after a misspelt file name, holds nothing to keep, and the corrected one may take its place."""
    return bool(job.errors()) and not job.has_trained


def is_sweep(folder: Path) -> bool:
    return not is_study(folder) and bool(_numbered_jobs(folder))


def swept_overrides(configs: Sequence[Tree]) -> list[list[str]]:
    """For each config, the overrides that not all of them share."""
    shared = set.intersection(*(set(config["overrides"]) for config in configs))
    return [[override for override in config["overrides"] if override not in shared] for config in configs]


def _numbered_jobs(root: Path) -> dict[int, JobFolder]:
    children = sorted(root.iterdir()) if root.is_dir() else []
    numbered = ((job_number(child.name), child) for child in children)
    return {number: JobFolder(child) for number, child in numbered if number is not None and is_job(child)}


def _claim(folder: Path) -> bool:
    """Of two commands that try, only one gets True."""
    try:
        (folder / "log.txt").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _write_job(folder: Path, config: Tree) -> None:
    folder.mkdir(exist_ok=True)
    write_text(folder / "config.yaml", yaml.dump(config, Dumper=yaml.CSafeDumper, sort_keys=False))
    (folder / "log.txt").touch()


def _add_runs(job: JobFolder, config: Tree) -> None:
    """The finished runs stay. Only the summary of them goes, to be written again."""
    if config["runs"] < job.stored_config()["runs"]:
        return
    if config["runs"] > job.stored_config()["runs"]:
        (job.path / "result.json").unlink(missing_ok=True)
    if not job.finished:  # it may go on with another device, say
        _write_job(job.path, config)


def _defining_settings(config: Tree) -> Tree:
    return scored_settings(config) | {"seed": config["seed"], "format": config["format"]}


def _identity(config: Tree) -> str:
    return repr(sorted(_defining_settings(config).items()))


def _is_of_this_release(job: JobFolder) -> bool:
    return not job.finished or job.result()["versions"]["gnnbench"] == versions()["gnnbench"]


def _difference(job: JobFolder, config: Tree) -> str | None:
    """The first thing that keeps `config` from being that job."""
    if not _is_of_this_release(job):
        return "the release of gnnbench"
    stored = _defining_settings(job.stored_config())
    wanted = _defining_settings(config)
    return next((key for key in stored | wanted if stored.get(key) != wanted.get(key)), None)
