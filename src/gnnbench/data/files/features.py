"""The file of node features: a wide table, a long table or JSON lists of ids."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnbench.data.files import limits
from gnnbench.data.files.columns import Block
from gnnbench.data.files.layout import open_text
from gnnbench.data.files.merging import differ
from gnnbench.data.files.nodes import refuse_blanks
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import reading
from gnnbench.data.files.words import matching, some
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

FEATURE_NAMES = ("feature", "feature_id", "word", "term", "tag", "attribute", "variable")


def is_json(path: Path) -> bool:
    return path.name.lower().endswith((".json", ".json.gz"))


def read_json(path: Path) -> Table:
    """`{"node": [feature, ...]}` as a long table. A node with an empty list has a row with no feature."""
    limits.check_file(path, "dataset.features", limits.DOCUMENT_BYTES)
    with reading(path), open_text(path) as file:
        try:
            # Numbers stay as typed, and pairs keep a key that occurs twice.
            lists = json.load(file, parse_int=str, object_pairs_hook=tuple)
        except json.JSONDecodeError as error:
            raise UserError(f"{path} is not valid JSON: {error}.") from None
    form = 'dataset.features takes JSON like {"node": [3, 17]}; put measurements in a table.'
    if not isinstance(lists, tuple) or not lists:
        raise UserError(f"{path} has no lists of feature ids. {form}")
    seen = set()
    for node, ids in lists:
        if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
            raise UserError(f"{path}: node '{node}' has something other than a list of ids. {form}")
        if node in seen:
            raise UserError(f"{path}: node '{node}' occurs twice. Join its lists.")
        seen.add(node)
    nodes = [node for node, ids in lists for _ in ids or [""]]
    return Table.of(str(path), {"id": nodes, "feature": [id for _, ids in lists for id in ids or [""]]})


def is_long(table: Table, id: int) -> bool:
    """Whether rows are (node, feature) or (node, feature, value). A stray repeated id is not enough."""
    if len(table.names) - len(table.used) not in (1, 2):
        return False
    [(nodes,)] = table.rows(f"SELECT count(DISTINCT c{id}) FROM t")
    return table.num_rows >= 1.5 * nodes or (table.get(*FEATURE_NAMES) is not None and nodes < table.num_rows)


def listed_features(table: Table) -> list[str]:
    """The distinct features of a long table, in order."""
    # Words such as "null" and "na" are features here, so only an empty cell is a gap.
    query = f"SELECT DISTINCT nfc_normalize(trim(c{_long_columns(table)[0]})) AS id FROM t WHERE id <> ''"
    return [row[0] for row in table.rows(f"{query} ORDER BY try_cast(id AS DOUBLE), id")]


def _long_columns(table: Table) -> tuple[int, int | None]:
    """The column of features, and that of their values if there is one."""
    rest = [column for column in range(len(table.names)) if column not in table.used]
    if len(rest) not in (1, 2):
        raise UserError(f"{table.file} needs the columns node, feature and, if there are any, value.")
    usual = table.get(*FEATURE_NAMES)
    feature = usual if usual is not None and usual in rest else rest[0]
    rest.remove(feature)
    return feature, rest[0] if rest else None


def _chosen(features: list[str], table: Table, options: Options) -> list[str]:
    """`dataset.ignore` and `dataset.columns` name the features of a long table as they do columns."""
    ignored = set(matching(features, options.ignore))
    chosen = [name for name in matching(features, options.columns) or features if name not in ignored]
    if len(chosen) < len(features):
        log.info("%s: left out (not asked for): %s", table.name, some(sorted(set(features) - set(chosen))))
    return chosen


def encode_long(
    table: Table, nodes: np.ndarray, num_nodes: int, saved: dict[str, Any] | None, options: Options
) -> tuple[Block, dict[str, Any]]:
    """Features [N, F] from the rows of `nodes` [R], and their vocabulary. Unlisted ones are zero."""
    feature, value_column = _long_columns(table)
    values = np.ones(table.num_rows, np.float32) if value_column is None else table.numbers(value_column)
    present = listed_features(table)
    vocabulary = saved["vocabulary"] if saved else _chosen(present, table, options)
    position = {id: i for i, id in enumerate(vocabulary)}
    if saved and (unseen := sum(id not in position for id in present)):
        log.info("%s: left out %d features that the model was not trained on", table.name, unseen)
    ids = table.array(f"coalesce(nfc_normalize(trim(c{feature})), '')")
    if value_column is not None:
        refuse_blanks(table, feature, ids)
    codes = np.fromiter((position.get(id, -1) for id in ids), np.int64, len(ids))
    rows = np.flatnonzero((nodes >= 0) & (codes >= 0))
    _, first, group = np.unique(
        nodes[rows].astype(np.int64) << 32 | codes[rows], return_index=True, return_inverse=True
    )
    if (conflict := differ(values[rows], values[rows[first[group]]])).any():
        row = rows[conflict][0]
        raise UserError(f"{table.at(feature, row)}: this node already has another value for '{ids[row]}'.")
    rows = rows[first]
    values, nodes, codes = values[rows], nodes[rows], codes[rows]
    unscaled = np.zeros(len(vocabulary), bool)
    unscaled[saved["unscaled"] if saved else codes[(values != 0) & (values != 1)]] = True
    values = np.where(unscaled[codes], values, np.nan_to_num(values))
    x = sp.csr_array((values, (nodes, codes)), shape=(num_nodes, len(vocabulary)))
    x.eliminate_zeros()
    log.info("%s: %d features, listed by id", table.name, len(vocabulary))
    return Block(x, unscaled, vocabulary), {"vocabulary": vocabulary, "unscaled": np.flatnonzero(unscaled).tolist()}
