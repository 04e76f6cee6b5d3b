"""The data as a job of format 1 saw it, so that the job keeps its fingerprint and its splits."""

from dataclasses import replace

from gnnbench.data.dataset import Dataset, Labels

THREE_MASKS = {"train_mask", "val_mask", "test_mask"}


def as_in_format_1(data: Dataset) -> Dataset:
    """Return the data without what such a job did not read: types, times, attributes, and some splits."""
    is_from_files = bool(data.encoding)
    return replace(
        data,
        labels=None if data.labels is None else _with_format_1_splits(data.labels, is_from_files),
        batch=None if data.came_batched else data.batch,
        came_batched=False,
        calendar=None,
        node_type=None,
        edge_type=None,
        node_time=None,
        edge_time=None,
        edge_split=None,
        node_attrs={},
        edge_attrs={},
        graph_attrs={},
    )


def _with_format_1_splits(labels: Labels, is_from_files: bool) -> Labels:
    """Such a job took its split from a column of words or from all three masks, and from a file only the first."""
    if labels.splits is None or not labels.mask_names:
        return labels
    if not THREE_MASKS.issubset(labels.mask_names):
        return replace(labels, splits=None)
    if is_from_files:
        return replace(labels, splits=labels.splits[:1])
    return labels
