"""The target and split columns of a table."""

import logging
from dataclasses import replace

import numpy as np

from gnnbench.data.dataset import Labels
from gnnbench.data.files import limits
from gnnbench.data.files.encoding import TargetEncoding
from gnnbench.data.files.features.column_types import warn_of_lookalikes
from gnnbench.data.files.reading.table import Table, recode
from gnnbench.data.files.request import Request
from gnnbench.data.files.splits import read_splits
from gnnbench.data.files.words import GAPS, first_few, is_number, lookalike_code
from gnnbench.data.settings import Kind, Level
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

# Whole numbers are classes if they are few or run without a break, and each comes up several times on average.
FEW_CLASSES = 20
MOST_CONSECUTIVE_CLASSES = 200
MIN_ROWS_PER_CLASS = 3


def read_labels(
    table: Table, level: Level, request: Request, usual_kind: Kind | None = None
) -> tuple[Labels, TargetEncoding]:
    """Return a label for each row, and the encoding by which to read other files in the same way."""
    saved = request.saved.get("target")
    columns: list[int | None]  # None for one that new files lack
    if saved:
        column_names = saved["columns"]
        columns = [table.get(name) for name in column_names]
        kind = saved["kind"]
        _blank_stated_gaps(table, [column for column in columns if column is not None], request)
    else:
        found = _target_columns(table, request.settings.target_columns)
        column_names = [table.names[column] for column in found]
        _blank_stated_gaps(table, found, request)
        columns = list(found)
        kind = request.settings.kind or usual_kind or _guess_kind(table, found)
    table.used.update(column for column in columns if column is not None)

    if kind != "classes":
        y = np.stack([_values(table, column, kind) for column in columns], axis=1)
        names = column_names
    elif len(columns) > 1:
        raise UserError("dataset.kind=classes takes one column as dataset.target; several are labels or values.")
    else:
        y, names = _classes(table, columns[0], saved["names"] if saved else None, request)
    splits, mask_columns = read_splits(table, request)
    labels = Labels(level, kind, y, names, splits, mask_names=tuple(f"column {name}" for name in mask_columns))
    if not saved:
        _report(table, labels, column_names)
    return labels, TargetEncoding(columns=column_names, kind=kind, names=names)


def labels_in_rows(labels: Labels, rows: np.ndarray) -> Labels:
    """Return the labels in `rows`, with a missing one for -1."""
    gap = -1 if labels.kind == "classes" else np.nan
    gap_row = np.full((1, *labels.y.shape[1:]), gap, labels.y.dtype)
    y = np.concatenate([labels.y, gap_row])[rows]
    if labels.splits is None:
        return replace(labels, y=y)
    splits = np.pad(labels.splits, ((0, 0), (0, 1)), constant_values=-1)[:, rows]
    return replace(labels, y=y, splits=splits)


def _target_columns(table: Table, patterns: list[str]) -> list[int]:
    columns = []
    for pattern in patterns:
        columns += table.find(pattern, "target")
    id_columns = table.used.intersection(columns)
    if id_columns:
        raise UserError(f"{table.file}: '{table.names[min(id_columns)]}' holds ids, so it is no dataset.target.")
    return list(dict.fromkeys(columns))


def _blank_stated_gaps(table: Table, columns: list[int], request: Request) -> None:
    """Empty the cells that the user calls gaps, which may be numbers such as -1."""
    words = request.settings.gap_words
    if words:
        for column in columns:
            table.cells.rewrite(column, f"if(list_contains(?, trim(c{column})), NULL, c{column})", words)
        table.number_reader.forget()


def _report(table: Table, labels: Labels, column_names: list[str]) -> None:
    """Log how the target was read, or refuse one that is empty."""
    num_known = len(labels.known)
    if not num_known:
        raise UserError(f"{table.file}: the column {first_few(column_names)} (dataset.target) has no values.")
    read_as = f"{len(labels.names)} classes ({first_few(labels.names)})" if labels.kind == "classes" else labels.kind
    message = "%s: the target %s is read as %s (dataset.kind); %d of %d rows have none"
    log.info(message, table.name, first_few(column_names), read_as, len(labels.y) - num_known, len(labels.y))


def _guess_kind(table: Table, columns: list[int]) -> Kind:
    if len(columns) > 1:
        numbers = np.stack([table.numbers(column) for column in columns])
        is_binary = np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
        return "labels" if is_binary else "values"
    if not table.holds_numbers(columns[0]):
        return "classes"
    numbers = table.numbers(columns[0], advice=" If the column holds classes, use dataset.kind=classes.")
    numbers = numbers[~np.isnan(numbers)]
    distinct = np.unique(numbers)
    count = len(distinct)
    are_whole = (distinct % 1 == 0).all()
    are_few = count <= FEW_CLASSES or (count <= MOST_CONSECUTIVE_CLASSES and np.ptp(distinct) == count - 1)
    are_repeated = count <= max(len(numbers) // MIN_ROWS_PER_CLASS, 2)
    return "classes" if are_whole and are_few and are_repeated else "values"


def _values(table: Table, column: int | None, kind: Kind) -> np.ndarray:
    if column is None:
        return np.full(table.num_rows, np.nan, np.float32)
    numbers = table.numbers(column)
    if kind == "labels":
        is_wrong = (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)
        if is_wrong.any():
            where = table.at(column, int(is_wrong.argmax()))
            raise UserError(f"{where}: a label is 0 or 1. For other numbers use dataset.kind=values.")
    return numbers


def _class_key(name: str) -> tuple[int, float, str]:
    """Return a key that sorts numbers by size, and makes one class of 1 and 1.0, or of True and TRUE."""
    whole = name.removesuffix(".0")
    if is_number(whole):
        return 0, float(whole.replace(",", ".")), whole
    is_boolean = name.lower() in ("true", "false", "yes", "no")
    return 1, 0, name.lower() if is_boolean else name


def _classes(
    table: Table, column: int | None, names: list[str] | None, request: Request
) -> tuple[np.ndarray, list[str]]:
    """Return each row's class, and the names of the classes: `names` if given, or else those in the column."""
    if column is None:
        return np.full(table.num_rows, -1), names or []
    where = f"{table.file}, column '{table.names[column]}'"
    codes, cells = table.categories(column, gaps=[""])
    gaps = _gaps(where, cells, request)
    values = [cell for cell in cells if cell not in gaps]
    position_of_value = {value: number for number, value in enumerate(values)}
    codes = recode(codes, [position_of_value.get(cell, -1) for cell in cells])
    if names is None:
        first_spelling = {_class_key(value): value for value in reversed(values)}
        names = [first_spelling[key] for key in sorted(first_spelling)]
        _check_classes(where, names, num_labelled=int((codes >= 0).sum()))
        warn_of_lookalikes(table, column, names)
        if gaps:
            log.info("%s: read as no label: %s", where, first_few(gaps))
    position = {_class_key(name): number for number, name in enumerate(names)}
    unseen = [value for value in values if _class_key(value) not in position]
    if unseen:
        log.warning("%s: classes that the model does not know are read as no label: %s", where, first_few(unseen))
    return recode(codes, [position.get(_class_key(value), -1) for value in values]), names


def _gaps(where: str, cells: list[str], request: Request) -> list[str]:
    """Return those of a target's distinct cells that stand for no label."""
    if request.settings.gap_words is not None:  # those are blank by now
        return []
    gaps = [cell for cell in cells if cell.lower() in GAPS]
    for gap in gaps:
        other = lookalike_code(gap, cells) if gap.lower() == "na" else None
        if other is not None and not request.needs.is_format_1:
            raise UserError(
                f"{where}: is '{gap}' a class like '{other}', or a missing label? "
                f"For a class, give dataset.gaps=[]; for a missing label, dataset.gaps=[{gap}]."
            )
    return gaps


def _check_classes(where: str, names: list[str], num_labelled: int) -> None:
    limits.check(f"{where} (dataset.target),", len(names), limits.CATEGORIES, "classes")
    if len(names) == 1:
        raise UserError(f"{where} (dataset.target) has only the class '{names[0]}'. It needs two or more.")
    if len(names) == num_labelled and len(names) > FEW_CLASSES:
        raise UserError(f"{where} (dataset.target) is different in every row, so it holds no classes.")
