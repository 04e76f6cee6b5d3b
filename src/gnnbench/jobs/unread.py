"""Name the typed settings that a job has no use for. They are not refused: in a sweep, another job may use them."""

import logging

from gnnbench.config.job import NETWORK_SECTIONS, JobConfig
from gnnbench.config.overrides import key_of
from gnnbench.data.dataset import Dataset
from gnnbench.tasks.settings import AutoSettings

log = logging.getLogger(__name__)

SHARES = ("split.train", "split.val", "split.test")


def log_unread_settings(config: JobConfig, data: Dataset) -> None:
    typed = {argument: key_of(argument).split(".") for argument in config.overrides}
    if not config.model.is_network:
        unread = [argument for argument, path in typed.items() if path[0] in (*NETWORK_SECTIONS, "device", "threads")]
        if unread:
            log.info("model=%s has no network, so it does not use %s.", config.names.model, " ".join(unread))

    lists = {"transform": ("transforms", config.transforms), "augmentation": ("augment", config.augment)}
    for argument, (section, *rest) in typed.items():
        if section in lists and rest and rest[0] not in lists[section][1]:
            log.info("%s has no effect without %s=[%s].", argument, lists[section][0], rest[0])

    has_own_split = config.task.labels_on is not None and data.labels is not None and data.labels.splits is not None
    shares = [argument for argument in typed if key_of(argument) in SHARES]
    if shares and has_own_split and isinstance(config.split, AutoSettings):
        log.info("The data has its own split, so %s applies only to a part that it lacks.", " ".join(shares))
        log.info("Add split=random to draw all three parts by shares.")
