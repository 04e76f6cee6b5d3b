"""The columns of a table as features: which to use, and how each becomes numbers."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from gnnbench.data.files import limits
from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.feature_matrix import FeatureMatrix, side_by_side
from gnnbench.data.files.request import Request
from gnnbench.data.files.splits import mask_columns
from gnnbench.data.files.table import Table, recode
from gnnbench.data.files.words import NAMES, first_few, fold, is_id_name, matching
from gnnbench.data.settings import FileSettings
from gnnbench.errors import UserError, did_you_mean

log = logging.getLogger(__name__)

# Text with up to FEW_CATEGORIES values is a category. With more, each must come up twice on average.
FEW_CATEGORIES = 10
MOST_CATEGORIES = 100  # unless the user asks for the column
GEPHI_DRAWING = ("r", "g", "b", "x", "y", "size")  # colours there often give the class away


def fit_columns(table: Table, request: Request) -> list[ColumnEncoding]:
    """Choose the features among the columns that have no other role, and log the choice."""
    settings = request.settings
    ignored = set(table.match(settings.ignored_columns))
    categories = set(table.match(settings.typed_columns["categories"]))
    asked_for = categories.union(table.match(settings.chosen_columns))
    takes_only_asked_for = bool(settings.chosen_columns)
    unread_targets = table.match(settings.target_columns) if request.needs.labels_on is None else []
    drawing = table.match(GEPHI_DRAWING)
    is_from_gephi = len(drawing) == len(GEPHI_DRAWING)
    masks = mask_columns(table)

    encodings = []
    report = defaultdict(list)
    for column, name in enumerate(table.names):
        if column in table.used:
            continue
        is_asked_for = column in asked_for
        outcome: ColumnEncoding | str  # or the reason for leaving the column out
        if column in unread_targets:
            outcome = "the target"
        elif not is_asked_for and (fold(name) == "split" or column in masks):
            outcome = "a split"
        elif column in ignored or (takes_only_asked_for and not is_asked_for):
            outcome = "not asked for"
        elif not name or (not is_asked_for and _names_rows(name)):
            outcome = "ids or names"
        elif not is_asked_for and is_from_gephi and column in drawing:
            outcome = "Gephi's drawing"
        elif column not in categories and table.holds_numbers(column):
            outcome = _fit_numbers(table, column, is_asked_for)
        else:
            outcome = _fit_categories(table, column, is_asked_for)
        if isinstance(outcome, str):
            report[f"left out ({outcome})"].append(name)
        else:
            report[f"{outcome['type']} features"].append(name)
            encodings.append(outcome)
    for heading, names in report.items():
        log.info("%s: %s: %s", table.name, heading, first_few(names))
    return encodings


def _names_rows(name: str) -> bool:
    return is_id_name(name) or fold(name) in (*NAMES, "index", "#")


def _fit_numbers(table: Table, column: int, is_asked_for: bool) -> ColumnEncoding | str:
    """Return how to encode a column of numbers, or the reason for leaving it out."""
    name = table.names[column]
    numbers = table.numbers(column, advice=f" Or use dataset.categories=[{name}] or dataset.ignore=[{name}].")
    if ((numbers == 0) | (numbers == 1)).all():
        return ColumnEncoding(name=name, type="binary")
    if np.isnan(numbers).all():
        return "empty"
    if not is_asked_for and (numbers == numbers[0]).all():
        return "constant"
    return ColumnEncoding(name=name, type="number")


def _fit_categories(table: Table, column: int, is_asked_for: bool) -> ColumnEncoding | str:
    """Return how to encode a column of text, or the reason for leaving it out."""
    name = table.names[column]
    codes, values = table.categories(column)
    if not is_asked_for:
        num_filled = int((codes >= 0).sum())
        if len(values) == 1 and num_filled == len(codes):
            return "constant"
        max_values = min(MOST_CATEGORIES, max(num_filled // 2, FEW_CATEGORIES))
        if len(values) == num_filled or len(values) > max_values:
            return "names or free text, unless in dataset.categories"
    limits.check(f"{table.file}, column '{name}',", len(values), limits.CATEGORIES, "categories")
    warn_of_lookalikes(table, column, values)
    return ColumnEncoding(name=name, type="category", categories=values)


def warn_of_lookalikes(table: Table, column: int, values: Sequence[str]) -> None:
    """Warn of two values that differ only in spelling. They are not merged, as Co and CO can be different things."""
    first_spelling: dict[str, str] = {}
    for value in values:
        other = first_spelling.setdefault(fold(value).rstrip(".\0"), value)
        if other != value:
            where = f"{table.file}, column '{table.names[column]}'"
            log.warning("%s: '%s' and '%s' are taken to be different values.", where, other, value)
            return


def encode_columns(
    table: Table, encodings: Sequence[ColumnEncoding], request: Request, dense: bool = False
) -> FeatureMatrix | None:
    """Return the features that `encodings` describe, with a row for each row of the table."""
    unused_by_model = request.saved.get("left_out", [])
    matrices = []
    for encoding in encodings:
        name = encoding["name"]
        column = table.get(name)
        if column is None and name in unused_by_model:
            matrices.append(_zeros(table.num_rows, encoding))
        elif column is None:
            hint = did_you_mean(name, table.names)
            raise UserError(f"{table.file} lacks the column '{name}' that the model was trained on.{hint}")
        elif encoding["type"] == "category":
            matrices.append(_encode_categories(table, column, encoding))
        else:
            matrices.append(_encode_numbers(table, column, encoding))
    return side_by_side(matrices, dense)


def _zeros(num_rows: int, encoding: ColumnEncoding) -> FeatureMatrix:
    width = len(encoding["categories"]) if encoding["type"] == "category" else 1
    x = sp.csr_array((num_rows, width), dtype=np.float32)
    return FeatureMatrix(x, np.zeros(width, bool), [encoding["name"]] * width)


def _encode_categories(table: Table, column: int, encoding: ColumnEncoding) -> FeatureMatrix:
    codes, values = table.categories(column)
    position = {value: number for number, value in enumerate(encoding["categories"])}
    unseen = [value for value in values if value not in position]
    if unseen:
        log.info("%s: new in '%s', and read as no category: %s", table.name, encoding["name"], first_few(unseen))
    positions = recode(codes, [position.get(value, -1) for value in values])
    rows = np.flatnonzero(positions >= 0)
    width = len(position)
    x = sp.csr_array((np.ones(len(rows), np.float32), (rows, positions[rows])), (table.num_rows, width))
    return FeatureMatrix(x, np.zeros(width, bool), [encoding["name"]] * width)


def _encode_numbers(table: Table, column: int, encoding: ColumnEncoding) -> FeatureMatrix:
    numbers = table.numbers(column)[:, None]
    if encoding["type"] == "binary":
        return FeatureMatrix(np.nan_to_num(numbers), np.zeros(1, bool), [encoding["name"]])
    return FeatureMatrix(numbers, np.ones(1, bool), [encoding["name"]])


def check_names(tables: Sequence[Table], other_names: Sequence[str], settings: FileSettings) -> None:
    """Refuse a misspelt column in the lists, which would otherwise let a leak through."""
    lists = {
        "columns": settings.chosen_columns,
        "ignore": settings.ignored_columns,
        **settings.typed_columns,
    }
    for key, names in lists.items():
        for name in names:
            if key != "categories" and matching(other_names, [name]):
                continue
            if not any(table.match([name]) for table in tables):
                hint = did_you_mean(name, [known for table in tables for known in table.names])
                files = " or ".join(dict.fromkeys(table.file for table in tables))
                raise UserError(f"There is no column '{name}' (dataset.{key}) in {files}.{hint}")
