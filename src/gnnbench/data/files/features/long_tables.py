"""Node features with a row for each node and feature: a long table, or JSON lists of ids."""

import json
import logging
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import limits
from gnnbench.data.files.encoding import LongEncoding
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.graphs.merging import rows_differ
from gnnbench.data.files.graphs.nodes import refuse_blanks
from gnnbench.data.files.reading.layout import open_text
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import reading
from gnnbench.data.files.words import first_few, matching
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

FEATURE_NAMES = ("feature", "feature_id", "word", "term", "tag", "attribute", "variable")
MIN_ROWS_PER_NODE = 1.5  # fewer are more likely a wide table with a few ids repeated by mistake


def is_json(path: Path) -> bool:
    return path.name.lower().endswith((".json", ".json.gz"))


def read_json(path: Path) -> Table:
    """Read `{"node": [feature, ...]}` as a long table. A node with an empty list has a row with no feature."""
    limits.check_file(path, "dataset.features", limits.DOCUMENT_BYTES)
    with reading(path), open_text(path) as file:
        try:
            # Numbers stay as typed, and pairs keep a key that occurs twice.
            pairs = json.load(file, parse_int=str, object_pairs_hook=tuple)
        except json.JSONDecodeError as error:
            raise UserError(f"{path} is not valid JSON: {error}.") from None
    advice = 'dataset.features takes JSON like {"node": [3, 17]}; put measurements in a table.'
    if not isinstance(pairs, tuple) or not pairs:
        raise UserError(f"{path} has no lists of feature ids. {advice}")
    seen = set()
    node_cells: list[str] = []
    feature_cells: list[str] = []
    for node, features in pairs:
        if not isinstance(features, list) or not all(isinstance(feature, str) for feature in features):
            raise UserError(f"{path}: node '{node}' has something other than a list of ids. {advice}")
        if node in seen:
            raise UserError(f"{path}: node '{node}' occurs twice. Join its lists.")
        seen.add(node)
        cells = features or [""]
        node_cells += [node] * len(cells)
        feature_cells += cells
    return Table.of(str(path), {"id": node_cells, "feature": feature_cells})


def looks_long(table: Table, id_column: int) -> bool:
    """Return whether the rows are (node, feature) or (node, feature, value)."""
    if len(table.names) - len(table.used) not in (1, 2):
        return False
    num_nodes = table.count(f"SELECT count(DISTINCT c{id_column}) FROM t")
    has_feature_column = table.get(*FEATURE_NAMES) is not None
    if has_feature_column and table.num_rows > num_nodes:
        return True
    return table.num_rows >= MIN_ROWS_PER_NODE * num_nodes


def listed_features(table: Table) -> list[str]:
    """Return the distinct features of a long table, in order."""
    feature_column, _ = _feature_and_value_columns(table)
    # Words such as "null" and "na" are features here, so only an empty cell is a gap.
    query = f"SELECT DISTINCT nfc_normalize(trim(c{feature_column})) AS id FROM t WHERE id <> ''"
    return [row[0] for row in table.rows(f"{query} ORDER BY try_cast(id AS DOUBLE), id")]


def _feature_and_value_columns(table: Table) -> tuple[int, int | None]:
    others = table.unused_columns
    if len(others) not in (1, 2):
        raise UserError(f"{table.file} needs the columns node, feature and, if there are any, value.")
    feature_column = table.get(*FEATURE_NAMES)
    if feature_column is None or feature_column not in others:
        feature_column = others[0]
    others.remove(feature_column)
    return feature_column, others[0] if others else None


def _chosen(features: list[str], table: Table, settings: FileSettings) -> list[str]:
    """Apply `dataset.ignore` and `dataset.columns`, which name the features of a long table as they do columns."""
    ignored = set(matching(features, settings.ignored_columns))
    wanted = matching(features, settings.chosen_columns) or features
    chosen = [name for name in wanted if name not in ignored]
    if len(chosen) < len(features):
        log.info("%s: left out (not asked for): %s", table.name, first_few(sorted(set(features) - set(chosen))))
    return chosen


def encode_long(
    table: Table, nodes: np.ndarray, num_nodes: int, saved: LongEncoding | None, settings: FileSettings
) -> tuple[FeatureMatrix, LongEncoding]:
    """Return features [N, F], given each row's node in `nodes` [R], and their encoding. Unlisted ones are zero."""
    feature_column, value_column = _feature_and_value_columns(table)
    values = np.ones(table.num_rows, np.float32) if value_column is None else table.numbers(value_column)
    present = listed_features(table)
    vocabulary = saved["vocabulary"] if saved else _chosen(present, table, settings)
    position = {feature: number for number, feature in enumerate(vocabulary)}
    num_unseen = sum(feature not in position for feature in present) if saved else 0
    if num_unseen:
        log.info("%s: left out %d features that the model was not trained on", table.name, num_unseen)

    features = table.array(f"coalesce(nfc_normalize(trim(c{feature_column})), '')")
    if value_column is not None:
        refuse_blanks(table, feature_column, features)
    codes = np.fromiter((position.get(feature, -1) for feature in features), np.int64, len(features))

    rows = np.flatnonzero((nodes >= 0) & (codes >= 0))
    cell_keys = nodes[rows].astype(np.int64) << 32 | codes[rows]
    _, first_of_cell, cell_of_row = np.unique(cell_keys, return_index=True, return_inverse=True)
    distinct_rows = rows[first_of_cell]
    is_conflict = rows_differ(values[rows], values[distinct_rows[cell_of_row]])
    if is_conflict.any():
        row = rows[is_conflict][0]
        raise UserError(f"{table.at(feature_column, row)}: this node already has another value for '{features[row]}'.")
    values = values[distinct_rows]
    codes = codes[distinct_rows]

    unscaled = np.zeros(len(vocabulary), bool)
    if saved:
        unscaled[saved["unscaled"]] = True
    else:
        unscaled[codes[(values != 0) & (values != 1)]] = True
    values = np.where(unscaled[codes], values, np.nan_to_num(values))
    x = sp.csr_array((values, (nodes[distinct_rows], codes)), shape=(num_nodes, len(vocabulary)))
    x.eliminate_zeros()
    log.info("%s: %d features, listed by id", table.name, len(vocabulary))
    encoding = LongEncoding(vocabulary=vocabulary, unscaled=np.flatnonzero(unscaled).tolist())
    return FeatureMatrix(x, unscaled, vocabulary), encoding
