"""Which columns of a table are features, and of what type."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gnnbench.data.files import limits
from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.features.date_columns import fit_dates
from gnnbench.data.files.features.text_columns import MOST_PIECES, fit_text
from gnnbench.data.files.features.vector_columns import fit_vector
from gnnbench.data.files.reading.cells import TALL_ROWS
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.splits import mask_columns
from gnnbench.data.files.words import GAPS, NAMES, first_few, fold, is_id_name, lookalike_code
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

# Text with up to FEW_CATEGORIES values is a category. With more, each must come up twice on average.
FEW_CATEGORIES = 10
ALWAYS_ALLOWED_WIDTH = 100  # also the most categories that a job of format 1 took unasked
MOST_DENSE_WIDTH = 256  # of one column, where features cannot be sparse
MOST_DENSE_CELLS = 50_000_000
GEPHI_DRAWING = ("r", "g", "b", "x", "y", "size")  # colours there often give the class away
CELLS_JUDGED = 2000

Outcome = ColumnEncoding | str  # or the reason for leaving the column out


def fit_columns(
    table: Table, request: Request, dense: bool = False, repeats_rows: bool = False
) -> list[ColumnEncoding]:
    """Choose the features among the columns that have no other role, and log the choice.

    `dense` features cannot be wide. `repeats_rows` says that a row's features go to many nodes.
    """
    settings = request.settings
    ignored = set(table.match(settings.ignored_columns))
    stated_types = _stated_types(table, request)
    asked_for = {*stated_types, *table.match(settings.chosen_columns)}
    takes_only_asked_for = bool(settings.chosen_columns)
    unread_targets = table.match(settings.target_columns) if request.needs.labels_on is None else []
    drawing = table.match(GEPHI_DRAWING)
    is_from_gephi = len(drawing) == len(GEPHI_DRAWING)
    masks = mask_columns(table)
    dense_width = max(min(MOST_DENSE_CELLS // table.num_rows, MOST_DENSE_WIDTH), ALWAYS_ALLOWED_WIDTH)
    max_width = dense_width if dense else MOST_PIECES

    encodings = []
    report = defaultdict(list)
    for column, name in enumerate(table.names):
        if column in table.used:
            continue
        is_asked_for = column in asked_for
        outcome: Outcome
        if column in unread_targets:
            outcome = "the target"
        elif not is_asked_for and (fold(name) == "split" or column in masks):
            outcome = "a split"
        elif column in ignored or (takes_only_asked_for and not is_asked_for):
            outcome = "not asked for"
        elif not name or (not is_asked_for and _has_name_of_ids(name, request)):
            outcome = "ids"
        elif not is_asked_for and is_from_gephi and column in drawing:
            outcome = "Gephi's drawing"
        elif column in stated_types:
            outcome = _fit_as_stated(table, column, stated_types[column], request, max_width)
        elif request.needs.is_format_1:
            outcome = _fit_as_in_format_1(table, column, is_asked_for)
        else:
            outcome = _fit(table, column, request, is_asked_for, max_width)
        if repeats_rows and not is_asked_for and not isinstance(outcome, str) and outcome["type"] == "text":
            outcome = "text that every node would repeat, unless in dataset.text"
        if isinstance(outcome, str):
            report[f"left out ({outcome})"].append(name)
        else:
            report[f"{outcome['type']} features"].append(_described(outcome))
            encodings.append(outcome)
    for heading, names in report.items():
        log.info("%s: %s: %s", table.name, heading, first_few(names))
    return encodings


def _stated_types(table: Table, request: Request) -> dict[int, str]:
    """Return the key of the list that names each column."""
    types: dict[int, str] = {}
    for key, names in request.settings.typed_columns.items():
        for column in table.match(names):
            if types.setdefault(column, key) != key:
                raise UserError(f"'{table.names[column]}' is in both dataset.{types[column]} and dataset.{key}.")
    return types


def _has_name_of_ids(name: str, request: Request) -> bool:
    if request.needs.is_format_1 and fold(name) in NAMES:
        return True
    return is_id_name(name) or fold(name) in ("index", "#")


def _described(encoding: ColumnEncoding) -> str:
    name = encoding["name"]
    if encoding["type"] == "text":
        pieces = "words" if encoding["pieces"] == "words" else "runs of letters"
        return f"{name} ({len(encoding['categories']):,} {pieces})"
    if encoding["type"] == "category":
        return f"{name} ({len(encoding['categories']):,} values)"
    if encoding["type"] == "vector":
        return f"{name} ({encoding['size']} numbers)"
    return f"{name} (with a decimal comma)" if encoding.get("decimal") == "comma" else name


def _fit_as_stated(table: Table, column: int, key: str, request: Request, max_width: int) -> Outcome:
    if key == "numbers":
        return _fit_numbers(table, column, is_asked_for=True)
    if key == "dates":
        return fit_dates(table, column, request, is_stated=True) or "empty"
    if key == "text":
        return _fit_free_text(table, column, True, max_width)
    gaps = GAPS if request.needs.is_format_1 else _gaps_among_categories(table, column)
    return _as_category(table, column, table.categories(column, gaps)[1])


def _fit(table: Table, column: int, request: Request, is_asked_for: bool, max_width: int) -> Outcome:
    dates = fit_dates(table, column, request, is_stated=False)
    if dates is not None:
        return dates
    if table.holds_numbers(column):
        if not is_asked_for and fold(table.names[column]) in NAMES:
            return "ids"
        # Many of the colours 255,128,100 and 12,5,80 look like numbers with their thousands grouped.
        vector = fit_vector(table, column) if table.number_reader.read(column).num_words else None
        return vector if vector and vector["size"] > 2 else _fit_numbers(table, column, is_asked_for)
    vector = fit_vector(table, column)
    if vector is not None:
        return vector

    return _fit_words(table, column, is_asked_for, max_width)


def _fit_words(table: Table, column: int, is_asked_for: bool, max_width: int) -> Outcome:
    """Choose between a category and free text."""
    most_values = min(max_width, limits.CATEGORIES)
    if table.num_rows >= TALL_ROWS:  # where listing the values of free text would take seconds
        query = f"SELECT approx_count_distinct(c{column}), count(c{column}) FROM t"
        [(num_values, num_filled)] = table.rows(query)
        if num_values > 2 * most_values:
            return _fit_free_text(table, column, is_asked_for or _repeats_enough(num_values, num_filled), max_width)

    codes, values = table.categories(column, _gaps_among_categories(table, column))
    num_filled = int((codes >= 0).sum())
    if not is_asked_for and len(values) == 1 and num_filled == len(codes):
        return "constant"
    repeats = _repeats_enough(len(values), num_filled)
    if repeats and len(values) <= most_values:
        return _as_category(table, column, values)
    outcome = _fit_free_text(table, column, is_asked_for or repeats, max_width)
    return _as_category(table, column, values) if is_asked_for and isinstance(outcome, str) else outcome


def _fit_free_text(table: Table, column: int, is_no_id: bool, max_width: int) -> Outcome:
    if not is_no_id and _are_serial_numbers(table.cells.spread(column, CELLS_JUDGED)):
        return "ids"
    return fit_text(table, column, max_width) or "no word is in two rows"


def _fit_as_in_format_1(table: Table, column: int, is_asked_for: bool) -> Outcome:
    """Such a job took plain numbers and small categories, and nothing else."""
    if table.holds_numbers(column) and not table.number_reader.read(column).unit:
        return _fit_numbers(table, column, is_asked_for)
    codes, values = table.categories(column)
    num_filled = int((codes >= 0).sum())
    is_constant = len(values) == 1 and num_filled == len(codes)
    is_small = _repeats_enough(len(values), num_filled) and len(values) <= ALWAYS_ALLOWED_WIDTH
    return _as_category(table, column, values) if is_asked_for or (is_small and not is_constant) else "text"


def _repeats_enough(num_values: int, num_filled: int) -> bool:
    return num_values < num_filled and num_values <= max(num_filled // 2, FEW_CATEGORIES)


def _are_serial_numbers(cells: list[str]) -> bool:
    """Return whether cells differ mostly in their digits, like P001. Those may give away an order."""
    sample = set(cells) - {""}
    if len(sample) <= FEW_CATEGORIES:
        return False
    is_hash = all(re.fullmatch(r"[\da-fA-F-]{16,}", cell) for cell in sample)
    return is_hash or len({re.sub(r"\d+", "", cell) for cell in sample}) <= len(sample) / 10


def _gaps_among_categories(table: Table, column: int) -> set[str]:
    """Beside EU and AS, NA is a value."""
    return GAPS - {"na"} if lookalike_code("NA", table.cells.head(column)) else GAPS


def _fit_numbers(table: Table, column: int, is_asked_for: bool) -> Outcome:
    name = table.names[column]
    numbers = table.numbers(column, advice=f" Or use dataset.categories=[{name}] or dataset.ignore=[{name}].")
    if ((numbers == 0) | (numbers == 1)).all():
        return ColumnEncoding(name=name, type="binary")
    if np.isnan(numbers).all():
        return "empty"
    if not is_asked_for and (numbers == numbers[0]).all():
        return "constant"
    encoding = ColumnEncoding(name=name, type="number")
    if mark := table.number_reader.read(column).mark:
        encoding["decimal"] = mark
    return encoding


def _as_category(table: Table, column: int, values: list[str]) -> ColumnEncoding:
    name = table.names[column]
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
