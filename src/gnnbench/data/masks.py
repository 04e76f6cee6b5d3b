"""The split that comes with the data, from masks such as `train_mask`."""

import re
from collections.abc import Mapping

import numpy as np

from gnnbench.data.dataset import SPLITS
from gnnbench.errors import UserError

PART_OF_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
MASK_NAME = re.compile(rf"({'|'.join(PART_OF_WORD)})_?(masks?|idx|index|indices)")


def part_of_mask(name: str) -> str | None:
    """Return `train` for `train_mask`, `train_masks` or `train_idx`, and likewise for `val` and `test`."""
    match = MASK_NAME.fullmatch(name.lower())
    return PART_OF_WORD[match[1]] if match else None


def splits_of_masks(masks: Mapping[str, np.ndarray], size: int) -> np.ndarray | None:
    """Return `Labels.splits` for `size` items, from arrays whose names `part_of_mask` knows.

    With no training mask, every item that the other masks leave is for training.
    """
    if not masks:
        return None
    by_part: dict[str | None, np.ndarray] = {}
    for name, array in masks.items():
        part = part_of_mask(name)
        rows = _mask_rows(name, np.asarray(array), size)
        if part in by_part and not np.array_equal(by_part[part], rows):
            raise UserError(f"The data has two different {part} masks, of which one is {name}.")
        by_part[part] = rows
    split_counts = {len(rows) for rows in by_part.values()}
    if len(split_counts - {1}) > 1:  # a single mask serves every split
        raise UserError(f"{', '.join(masks)} hold different numbers of splits.")

    splits = np.full((max(split_counts), size), -1, np.int8)
    for position, part in enumerate(SPLITS):
        if part not in by_part:
            continue
        members = np.broadcast_to(by_part[part], splits.shape)
        if (splits[members] >= 0).any():
            raise UserError(f"{', '.join(masks)} overlap, so the scores would not be honest.")
        splits[members] = position
    if "train" not in by_part:
        splits[splits < 0] = SPLITS.index("train")
    return splits


def _mask_rows(name: str, array: np.ndarray, size: int) -> np.ndarray:
    """Return bool [S, size], from a mask [size], [size, S] or [S, size], or from a list of positions."""
    if "mask" not in name.lower():
        is_list = array.ndim == 1 and array.dtype.kind in "iu"
        if not is_list or ((array < 0) | (array >= size)).any():
            raise UserError(f"{name} must be a list of positions from 0 to {size - 1}.")
        return np.isin(np.arange(size), array)[None]
    has_right_shape = array.ndim in (1, 2) and size in array.shape
    if not has_right_shape or not np.isin(array, (0, 1)).all():
        raise UserError(f"{name} must be boolean, with a row for each of {size} labels.")
    has_row_per_item = len(array) == size
    if has_row_per_item:
        array = array.reshape(size, -1).T
    return array != 0
