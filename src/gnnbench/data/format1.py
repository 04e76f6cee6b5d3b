"""The data as a job of format 1 saw it, so that the job keeps its fingerprint and its splits."""

from dataclasses import replace

from gnnbench.data.dataset import Dataset

THREE_MASKS = {"train_mask", "val_mask", "test_mask"}


def as_in_format_1(data: Dataset) -> Dataset:
    """Such a job took its split from a column of words or from all three masks, and from a file only the first."""
    labels = data.labels
    if labels is None or labels.splits is None or not labels.mask_names:
        return data
    if not set(labels.mask_names) >= THREE_MASKS:
        return replace(data, labels=replace(labels, splits=None))
    is_from_files = bool(data.encoding)
    if is_from_files:
        return replace(data, labels=replace(labels, splits=labels.splits[:1]))
    return data
