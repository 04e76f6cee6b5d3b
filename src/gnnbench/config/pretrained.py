"""With `init_from`, a job's model takes its shape from the job that it starts from."""

from collections.abc import Collection
from pathlib import Path

from gnnbench.config.job import JobConfig
from gnnbench.errors import UserError
from gnnbench.runs.folder import JobFolder, finished_job
from gnnbench.runs.settings import flatten
from gnnbench.settings import targets_in
from gnnbench.tree import Tree

ADOPTED = "(init_from)"  # in `derived`, for a setting that came from that job


def source_job(folder: Path) -> tuple[JobFolder, JobConfig]:
    """Only its settings and its weights are ever read. No code that it names is run."""
    try:
        job = finished_job(folder)
    except UserError as error:
        raise UserError(f"Cannot use init_from. {error}") from error
    config = JobConfig.of(job)
    if not config.model.is_network:
        raise UserError(f"init_from needs a network's weights, and {folder} holds model={config.names.model}.")
    return job, config


def shape_of(config: JobConfig) -> Tree:
    """The model's settings, apart from those that only regularise it."""
    settings = flatten({"model": config.model.model_dump()})
    return {key: value for key, value in settings.items() if "dropout" not in key and not key.endswith("_partial_")}


def adopted_settings(config: JobConfig, source: JobConfig, typed: Collection[str]) -> Tree:
    """The values that `config` takes from `source`. What the user has `typed` stays."""
    ours, theirs = shape_of(config), shape_of(source)
    kind = "model.conv._target_" if "model.conv._target_" in ours else "model._target_"
    if ours[kind] != theirs.get(kind):
        return {}
    channels = source.task.state_channels(source.model.width)
    if channels and "channels" in type(config.task).model_fields:
        ours["task.channels"] = None
        theirs["task.channels"] = channels
    if config.names.dataset == source.names.dataset:
        ours["normalize_features"] = config.normalize_features
        theirs["normalize_features"] = source.normalize_features
    differing = {key: value for key, value in theirs.items() if key in ours and key not in typed and value != ours[key]}
    return {key: value for key, value in differing.items() if "_target_" not in key and not any(targets_in(value))}
