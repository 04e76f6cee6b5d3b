"""An item's value in a column, as text."""

from collections import Counter

import numpy as np
from numpy import ndarray

from gnnbench.data.cycles import as_datetimes
from gnnbench.data.dataset import Dataset
from gnnbench.data.files.features.date_columns import YEAR
from gnnbench.data.files.molecules.molecule_graphs import ATOM_FEATURES, BOND_FEATURES
from gnnbench.data.files.words import first_few
from gnnbench.explain.changes import units, values_of
from gnnbench.explain.columns import Column, Group, user_columns
from gnnbench.explain.sources import UserTables
from gnnbench.tasks.features import dense

GAP = "(empty)"
MOST_SHOWN = 4
MOST_ROWS_READ = 1000
MOLECULE_VALUES = {feature.name: feature.values for feature in (*ATOM_FEATURES, *BOND_FEATURES)}


def describe(data: Dataset, group: Group, rows: ndarray, tables: UserTables) -> str:
    """A node's cell is as the user typed it. Others are worked back from the features, and several are summed up."""
    if len(group.columns) > 1:
        return ""
    [column] = group.columns
    if column.owner == "node" and column.encoding is not None and len(rows) == 1:
        typed = tables.node_cell(column.name, rows[0])
        if typed is not None:
            return typed or GAP

    unit_of_row, _ = units(data, group)
    _, firsts = np.unique(unit_of_row[rows], return_index=True)
    features = dense(values_of(data, group)[rows[firsts[:MOST_ROWS_READ]]])
    texts = Counter(_decoded(column, row) for row in features)
    if len(texts) == 1:
        return next(iter(texts))
    is_number = column.encoding is None or column.encoding["type"] == "number"
    if is_number and features.shape[1] == 1 and len(texts) > MOST_SHOWN:
        return f"{np.nanmin(features):.4g} to {np.nanmax(features):.4g}"
    return first_few([f"{text} ({count})" for text, count in texts.most_common() if text], MOST_SHOWN)


def elements(data: Dataset, nodes: ndarray) -> list[str]:
    """The symbol of each node that is an atom, and otherwise nothing."""
    for column in user_columns(data):
        if column.name == "atom_element" and column.encoding is None:
            rows = dense(values_of(data, Group([column]))[nodes])
            return [_without_encoding(column, row) if row.any() else "" for row in rows]
    return [""] * len(nodes)


def _decoded(column: Column, features: ndarray) -> str:
    encoding = column.encoding
    if encoding is None:
        return _without_encoding(column, features)
    if np.isnan(features[0]):
        return GAP
    if encoding["type"] == "date":
        seconds = encoding["origin"] + features[:1].astype(np.float64) * YEAR
        half_a_minute = 30  # single precision is good for about a minute
        return str(as_datetimes(seconds + half_a_minute).astype("datetime64[m]")[0]).removesuffix("T00:00")
    if encoding.get("pieces") == "letters":  # which do not add up to the text again
        return ""
    if "categories" in encoding:
        return first_few([encoding["categories"][k] for k in np.flatnonzero(features)], MOST_SHOWN) or GAP
    return first_few([f"{value:.6g}" for value in features], MOST_SHOWN)


def _without_encoding(column: Column, features: ndarray) -> str:
    """A plain number, or a property of an atom or a bond."""
    if len(features) == 1:
        return GAP if np.isnan(features[0]) else f"{features[0]:.6g}"
    values = MOLECULE_VALUES.get(column.name, ())
    if len(values) != len(features):
        return ""
    return str(values[int(features.argmax())]) if features.any() else "none or other"
