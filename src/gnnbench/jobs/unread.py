"""Name the typed settings that a job has no use for. They are not refused: in a sweep, another job may use them."""

import logging

from gnnbench.config.default_model import only_networks_read
from gnnbench.config.given import typed_keys
from gnnbench.config.job import JobConfig
from gnnbench.config.overrides import key_of
from gnnbench.data.dataset import Dataset
from gnnbench.models.settings import EnsembleSettings
from gnnbench.tasks.settings import AutoSettings, PublicSettings
from gnnbench.tasks.timeline import splits_by_time

log = logging.getLogger(__name__)

SHARES = ("split.train", "split.val", "split.test")


def log_unread_settings(config: JobConfig, data: Dataset) -> None:
    typed = {argument: key_of(argument).split(".") for argument in config.overrides}
    if not config.model.is_network:
        _log_settings_of_networks(config)
    if "model" in config.derived:
        log.info(
            "Training model=%s because of %s. The default on your own data is otherwise model=auto.",
            config.names.model,
            config.derived["model"],
        )

    lists = {"transform": ("transforms", set(config.transform)), "augmentation": ("augment", set(config.augmentation))}
    for argument, (section, *rest) in typed.items():
        if section in lists and rest and rest[0] not in lists[section][1]:
            log.info("%s has no effect without %s=[%s].", argument, lists[section][0], rest[0])

    has_own_split = config.task.labels_on is not None and data.labels is not None and data.labels.splits is not None
    has_own_split |= config.task.holds_out_links and data.edge_split is not None
    if "time_steps" in data.encoding and not splits_by_time(config.split, data, has_own_split):
        log.info("The split is not by time, so training may see what came later. For that, give split=time.")
    if has_own_split and data.edge_split is not None and not isinstance(config.split, AutoSettings | PublicSettings):
        log.info("split=%s takes the place of the data's own split.", config.names.split)
    shares = [argument for argument in typed if key_of(argument) in SHARES]
    if shares and has_own_split and isinstance(config.split, AutoSettings):
        log.info("The data has its own split, so %s applies only to a part that it lacks.", " ".join(shares))
        log.info("Add split=random to draw all three parts by shares.")


def _log_settings_of_networks(config: JobConfig) -> None:
    is_ensemble = isinstance(config.model, EnsembleSettings)

    def is_unread(key: str) -> bool:
        return only_networks_read(key) or (key in ("device", "threads") and not is_ensemble)

    unread = [argument for argument in config.overrides if any(map(is_unread, typed_keys([argument])))]
    if unread:
        reason = "sets up its own networks" if is_ensemble else "has no network"
        log.info("model=%s %s, so it does not use %s.", config.names.model, reason, " ".join(unread))
