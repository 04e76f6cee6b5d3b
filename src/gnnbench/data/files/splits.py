"""The split in a table: one column of words such as `train`, or a column of true and false for each part."""

import logging
import re
from collections import defaultdict

import numpy as np

from gnnbench.data.dataset import SPLITS
from gnnbench.data.files.reading.table import Table, recode
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import first_few, fold
from gnnbench.data.masks import PART_OF_WORD, splits_of_masks
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

# Such as train_mask, trainMask, is_train, train, and train_mask_3 for one of several splits.
MASK_COLUMN = re.compile(rf"(?:is_?|in_)?(?P<word>{'|'.join(PART_OF_WORD)})(?P<mask>[_.-]?masks?)?(?:[_.]?\d+)?")


def read_splits(table: Table, request: Request) -> tuple[np.ndarray | None, list[str]]:
    """Return `Labels.splits` for the table's rows, and the names of any mask columns that gave them."""
    splits = _from_words(table, request)
    if splits is not None:
        return splits, []
    named_otherwise = {*table.used, *table.match(request.settings.listed_columns)}
    parts = {column: part for column, part in mask_columns(table).items() if column not in named_otherwise}
    if not parts:
        return None, []
    names = [table.names[column] for column in parts]
    try:
        splits = splits_of_masks(_masks(table, parts), table.num_rows)
    except UserError as error:
        remedy = f"Correct them, or go without this split: dataset.ignore=[{','.join(names)}]"
        raise UserError(f"{table.file}: {error} {remedy}") from error
    table.used.update(parts)
    log.info("%s: the split is in %s", table.name, first_few(names))
    return splits, names


def mask_columns(table: Table) -> dict[int, str]:
    """Return the columns that are masks, each with its part: train, val or test."""
    parts = {}
    called_mask = {}
    for column, name in enumerate(table.names):
        match = MASK_COLUMN.fullmatch(fold(name))
        if match is None:
            continue
        parts[column] = PART_OF_WORD[match["word"]]
        if match["mask"]:
            called_mask[column] = parts[column]
    if called_mask:
        return called_mask

    # A column such as `is_valid` or `train` may be a feature, unless it divides the rows with the others.
    parts = {column: part for column, part in parts.items() if _is_boolean(table, column)}
    if [fold(table.names[column]) for column in parts] == ["is_train"]:
        return parts
    if "train" not in parts.values() or len(set(parts.values())) < 2:
        return {}
    first_column_of_part = {part: column for column, part in reversed(parts.items())}
    num_parts_of_row = np.nansum([table.numbers(column) for column in first_column_of_part.values()], axis=0)
    return parts if num_parts_of_row.max() <= 1 else {}


def _is_boolean(table: Table, column: int) -> bool:
    numbers, strays = table.try_numbers(column)
    return not strays and bool(np.isin(np.nan_to_num(numbers), (0, 1)).all())


def _masks(table: Table, parts: dict[int, str]) -> dict[str, np.ndarray]:
    """Return each part's columns side by side, [R, S]. An empty cell is false."""
    columns = defaultdict(list)
    for column, part in parts.items():
        columns[f"{part}_mask"].append(np.nan_to_num(table.numbers(column)))
    return {name: np.stack(masks, axis=1) for name, masks in columns.items()}


def _from_words(table: Table, request: Request) -> np.ndarray | None:
    """Return int8 [1, R], from the column that is named or that is called `split`."""
    settings = request.settings
    is_named = settings.split is not None
    name = str(settings.split) if is_named else "split"
    is_required = is_named and not request.saved
    found = table.find(name, "split") if is_required else table.match([name])
    if not found:
        return None
    column = found[0]
    if not is_named and (column in table.used or column in table.match(settings.ignored_columns)):
        return None
    table.used.add(column)
    codes, values = table.categories(column)
    for code, value in enumerate(values):
        if value.lower() not in PART_OF_WORD:
            raise UserError(
                f"{table.at(column, int(np.argmax(codes == code)))}: '{value}' is not train, val or test. "
                f"Correct it, or go without this split: dataset.split=null dataset.ignore=[{name}]."
            )
    log.info("%s: the split is in '%s'", table.name, table.names[column])
    positions = [SPLITS.index(PART_OF_WORD[value.lower()]) for value in values]
    return recode(codes, positions).astype(np.int8)[None]
