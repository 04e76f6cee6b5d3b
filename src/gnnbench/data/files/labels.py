"""The target and split columns of a table."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from gnnbench.data.dataset import Kind, Labels, Level
from gnnbench.data.files import limits
from gnnbench.data.files.columns import warn_of_lookalikes
from gnnbench.data.files.options import Options
from gnnbench.data.files.splits import read_splits
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import GAPS, is_number, some
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def read_labels(table: Table, level: Level, options: Options) -> tuple[Labels, dict[str, Any]]:
    """A label for each row, and what it takes to read other files the same way."""
    saved = options.saved.get("target")
    if saved:
        columns = [table.get(name) for name in saved["columns"]]
        kind = saved["kind"]
    else:
        found = list(dict.fromkeys(c for name in options.target for c in table.find(name, "target")))
        if taken := table.used.intersection(found):
            raise UserError(f"{table.file}: '{table.names[min(taken)]}' holds ids, so it is no dataset.target.")
        columns, kind = [*found], options.kind or _guess_kind(table, found)
    present = [column for column in columns if column is not None]
    table.used.update(present)
    headings = saved["columns"] if saved else [table.names[column] for column in present]
    if kind != "classes":
        y, names = np.stack([_values(table, column, kind) for column in columns], axis=1), headings
    elif len(columns) > 1:
        raise UserError("dataset.kind=classes takes one column as dataset.target; several are labels or values.")
    else:
        y, names = _classes(table, columns[0], saved["names"] if saved else None)
    splits, mask_columns = read_splits(table, options)
    labels = Labels(level, kind, y, names, splits, mask_names=tuple(f"column {name}" for name in mask_columns))
    if not saved:
        if not len(labels.known):
            raise UserError(f"{table.file}: the column {some(headings)} (dataset.target) has no values.")
        what = f"{len(names)} classes ({some(names)})" if kind == "classes" else kind
        message = "%s: the target %s is read as %s (dataset.kind); %d of %d rows have none"
        log.info(message, table.name, some(headings), what, len(y) - len(labels.known), len(y))
    return labels, {"columns": headings, "kind": kind, "names": names}


def take(labels: Labels, rows: np.ndarray) -> Labels:
    """The labels in `rows`, with a missing one for -1."""
    gap = np.full((1, *labels.y.shape[1:]), -1 if labels.kind == "classes" else np.nan, labels.y.dtype)
    splits = None if labels.splits is None else np.pad(labels.splits, ((0, 0), (0, 1)), constant_values=-1)[:, rows]
    return replace(labels, y=np.concatenate([labels.y, gap])[rows], splits=splits)


def _guess_kind(table: Table, columns: list[int]) -> Kind:
    if len(columns) > 1:
        numbers = np.stack([table.numbers(column) for column in columns])
        return "labels" if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all() else "values"
    if not table.holds_numbers(columns[0]):
        return "classes"
    numbers = table.numbers(columns[0], " If the column holds classes, use dataset.kind=classes.")
    numbers = numbers[~np.isnan(numbers)]
    distinct = np.unique(numbers)
    # Class numbers are few, or else run without a break; and each comes up several times.
    few = len(distinct) <= 20 or (len(distinct) <= 200 and np.ptp(distinct) == len(distinct) - 1)
    repeated = len(distinct) <= max(len(numbers) // 3, 2)
    return "classes" if few and repeated and (distinct % 1 == 0).all() else "values"


def _values(table: Table, column: int | None, kind: str) -> np.ndarray:
    if column is None:
        return np.full(table.num_rows, np.nan, np.float32)
    numbers = table.numbers(column)
    if kind == "labels" and (wrong := (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)).any():
        where = table.at(column, int(wrong.argmax()))
        raise UserError(f"{where}: a label is 0 or 1. For other numbers use dataset.kind=values.")
    return numbers


def _class_key(name: str) -> tuple[int, float, str]:
    """Sorts numbers by size, and makes one class of 1 and 1.0, or of True and TRUE."""
    whole = name.removesuffix(".0")
    if is_number(whole):
        return 0, float(whole.replace(",", ".")), whole
    return 1, 0, name.lower() if name.lower() in ("true", "false", "yes", "no") else name


def _classes(table: Table, column: int | None, names: list[str] | None) -> tuple[np.ndarray, list[str]]:
    if column is None:
        return np.full(table.num_rows, -1), names or []
    codes, values = table.categories(column)
    where = f"{table.file}, column '{table.names[column]}'"
    if names is None:
        spelling = {_class_key(value): value for value in reversed(values)}
        names = [spelling[key] for key in sorted(spelling)]
        limits.check(f"{where} (dataset.target),", len(names), limits.CATEGORIES, "classes")
        if len(names) == 1:
            raise UserError(f"{where} (dataset.target) has only the class '{names[0]}'. It needs two or more.")
        if len(names) == (codes >= 0).sum() > 20:
            raise UserError(f"{where} (dataset.target) is different in every row, so it holds no classes.")
        warn_of_lookalikes(table, column, names)
        query = f"SELECT DISTINCT trim(c{column}) AS v FROM t WHERE v <> '' AND list_contains(?, lower(v))"
        if gaps := table.rows(query, list(GAPS)):
            log.info("%s: read as no label: %s", where, some(sorted(row[0] for row in gaps)))
    position = {_class_key(name): i for i, name in enumerate(names)}
    if unseen := [value for value in values if _class_key(value) not in position]:
        log.warning("%s: classes that the model does not know are read as no label: %s", where, some(unseen))
    return np.array([position.get(_class_key(value), -1) for value in values] + [-1])[codes], names
