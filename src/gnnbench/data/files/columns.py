"""The columns of a table as features: which to use, and how each becomes numbers."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnbench.data.dataset import Features
from gnnbench.data.files import limits
from gnnbench.data.files.options import Options
from gnnbench.data.files.splits import mask_columns
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import NAMES, fold, is_id_name, matching, some
from gnnbench.errors import UserError, did_you_mean

log = logging.getLogger(__name__)

SPARSE_BELOW = 0.2  # the share of cells that are not zero
MOST_CATEGORIES = 100  # unless the user asks for the column
GEPHI_DRAWING = ("r", "g", "b", "x", "y", "size")  # colours there often give the class away

Spec = dict[str, Any]  # a column's name, its type (number, binary or category) and any categories


@dataclass(frozen=True)
class Block:
    """Some features."""

    x: Features  # float32 [R, F]
    unscaled: np.ndarray  # bool [F]
    names: list[str]  # [F]: the user's column behind each

    def spread(self, nodes: np.ndarray, num_nodes: int) -> "Block":
        """Moves row i to `nodes[i]`, or drops it for -1. Nodes with no row get gaps, or zeros."""
        if np.array_equal(nodes, np.arange(num_nodes)):
            return self
        rows = np.full(num_nodes, len(nodes))
        rows[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
        gap = np.where(self.unscaled, np.nan, 0).astype(np.float32)[None]
        if isinstance(self.x, np.ndarray):
            return Block(np.vstack([self.x, gap])[rows], self.unscaled, self.names)
        return Block(sp.vstack([self.x, sp.csr_array(gap)], format="csr")[rows], self.unscaled, self.names)


def join(blocks: Sequence[Block | None], dense: bool = False) -> Block | None:
    """Blocks side by side, sparse if they are mostly zeros."""
    parts = [block.x for block in blocks if block is not None and block.x.shape[1]]
    if not parts:
        return None
    unscaled = np.concatenate([block.unscaled for block in blocks if block is not None])
    names = [name for block in blocks if block is not None for name in block.names]
    cells = parts[0].shape[0] * len(unscaled)
    filled = sum(np.count_nonzero(x != 0) if isinstance(x, np.ndarray) else x.nnz for x in parts)
    if filled < SPARSE_BELOW * cells and not dense:
        return Block(sp.hstack([sp.csc_array(x) for x in parts], format="csc").tocsr(), unscaled, names)
    limits.check("The table of features", cells, limits.CELLS, "cells")
    arrays = [x if isinstance(x, np.ndarray) else x.toarray() for x in parts]
    if len(arrays) == 1:
        return Block(np.ascontiguousarray(arrays[0]), unscaled, names)
    x = np.empty((len(arrays[0]), len(unscaled)), np.float32)
    for start in range(0, len(x), 8192):  # in pieces that fit the cache, which is several times faster
        np.concatenate([a[start : start + 8192] for a in arrays], axis=1, out=x[start : start + 8192])
    return Block(x, unscaled, names)


def fit_columns(table: Table, options: Options) -> list[Spec]:
    """Chooses the features among the columns that have no other role, and logs the choice."""
    ignored, chosen = set(table.match(options.ignore)), set(table.match(options.columns))
    categories, targets = set(table.match(options.categories)), set(table.match(options.target))
    drawing = table.match(GEPHI_DRAWING)
    masks = mask_columns(table)
    specs, report = [], defaultdict(list)
    for column, name in enumerate(table.names):
        asked = column in chosen or column in categories
        outcome: Spec | str
        if column in table.used:
            continue
        if column in targets and options.task in ("link", "forecast"):
            outcome = "the target"
        elif not asked and (fold(name) == "split" or column in masks):
            outcome = "a split"
        elif column in ignored or (options.columns and not asked):
            outcome = "not asked for"
        elif not name or (not asked and (is_id_name(name) or fold(name) in (*NAMES, "index", "#"))):
            outcome = "ids or names"
        elif not asked and len(drawing) == len(GEPHI_DRAWING) and column in drawing:
            outcome = "Gephi's drawing"
        else:
            outcome = _fit_column(table, column, asked, column in categories)
        if isinstance(outcome, str):
            report[f"left out ({outcome})"].append(name)
        else:
            report[f"{outcome['type']} features"].append(name)
            specs.append({"name": name, **outcome})
    for what, names in report.items():
        log.info("%s: %s: %s", table.name, what, some(names))
    return specs


def _fit_column(table: Table, column: int, asked: bool, as_category: bool) -> Spec | str:
    """How to encode a column, or why not to."""
    if not as_category and table.holds_numbers(column):
        name = table.names[column]
        advice = f" Or use dataset.categories=[{name}] or dataset.ignore=[{name}]."
        numbers = table.numbers(column, advice)
        if ((numbers == 0) | (numbers == 1)).all():
            return {"type": "binary"}
        if np.isnan(numbers).all():
            return "empty"
        return "constant" if not asked and (numbers == numbers[0]).all() else {"type": "number"}
    codes, values = table.categories(column)
    filled = int((codes >= 0).sum())
    if not asked and len(values) == 1 and filled == len(codes):
        return "constant"
    if not asked and (len(values) == filled or len(values) > min(MOST_CATEGORIES, max(filled // 2, 10))):
        return "names or free text, unless in dataset.categories"
    limits.check(f"{table.file}, column '{table.names[column]}',", len(values), limits.CATEGORIES, "categories")
    warn_of_lookalikes(table, column, values)
    return {"type": "category", "categories": values}


def warn_of_lookalikes(table: Table, column: int, values: Sequence[str]) -> None:
    """They are not merged, because Co and CO can be different things."""
    seen: dict[str, str] = {}
    for value in values:
        if (other := seen.setdefault(fold(value).rstrip(".\0"), value)) != value:
            where = f"{table.file}, column '{table.names[column]}'"
            log.warning("%s: '%s' and '%s' are taken to be different values.", where, other, value)
            return


def encode_columns(table: Table, specs: Sequence[Spec], options: Options, dense: bool = False) -> Block | None:
    unused = options.saved.get("left_out", [])  # by the trained model, so new files need not have them
    blocks = [
        _blank(table, spec)
        if spec["name"] in unused and table.get(spec["name"]) is None
        else _encode_column(table, spec)
        for spec in specs
    ]
    return join(blocks, dense)


def _blank(table: Table, spec: Spec) -> Block:
    width = len(spec["categories"]) if spec["type"] == "category" else 1
    return Block(sp.csr_array((table.num_rows, width), dtype=np.float32), np.zeros(width, bool), [spec["name"]] * width)


def _encode_column(table: Table, spec: Spec) -> Block:
    column = table.get(spec["name"])
    if column is None:
        hint = did_you_mean(spec["name"], table.names)
        raise UserError(f"{table.file} lacks the column '{spec['name']}' that the model was trained on.{hint}")
    if spec["type"] == "category":
        codes, values = table.categories(column)
        position = {value: i for i, value in enumerate(spec["categories"])}
        if unseen := [value for value in values if value not in position]:
            log.info("%s: new in '%s', and read as no category: %s", table.name, spec["name"], some(unseen))
        codes = np.array([position.get(value, -1) for value in values] + [-1])[codes]
        rows = np.flatnonzero(codes >= 0)
        x = sp.csr_array((np.ones(len(rows), np.float32), (rows, codes[rows])), (len(codes), len(position)))
        return Block(x, np.zeros(len(position), bool), [spec["name"]] * len(position))
    numbers = table.numbers(column)[:, None]
    if spec["type"] == "number":
        return Block(numbers, np.ones(1, bool), [spec["name"]])
    return Block(np.nan_to_num(numbers), np.zeros(1, bool), [spec["name"]])


def check_names(tables: Sequence[Table], listed_features: Sequence[str], options: Options) -> None:
    """Refuses a misspelt column in the lists, which would otherwise let a leak through."""
    for key in ("columns", "ignore", "categories"):
        for name in getattr(options, key):
            is_listed = key != "categories" and bool(matching(listed_features, [name]))
            if not is_listed and not any(table.match([name]) for table in tables):
                hint = did_you_mean(name, [known for table in tables for known in table.names])
                files = " or ".join(dict.fromkeys(table.file for table in tables))
                raise UserError(f"There is no column '{name}' (dataset.{key}) in {files}.{hint}")
