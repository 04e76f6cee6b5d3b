"""The features of the nodes, gathered from every file that has some."""

import logging
from dataclasses import replace
from typing import cast

import numpy as np

from gnnbench.data.files.encoding import LongEncoding, WideEncoding
from gnnbench.data.files.features.column_types import fit_columns
from gnnbench.data.files.features.columns import encode_columns
from gnnbench.data.files.features.feature_matrix import FeatureMatrix, side_by_side
from gnnbench.data.files.features.long_tables import encode_long
from gnnbench.data.files.graphs.sources import NodeRows, Sources
from gnnbench.data.files.request import Request
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


def node_features(
    sources: Sources, request: Request
) -> tuple[FeatureMatrix | None, dict[str, WideEncoding | LongEncoding]]:
    """Return the features [N, F], and the encoding of each file that gave any."""
    saved = request.saved.get("node_features")
    matrices = {}
    encodings = {}
    for key in sources.about_nodes if saved is None else saved:
        if key not in sources.about_nodes:
            raise UserError(f"The model was trained with features from dataset.{key}. Give that file too.")
        matrix, encoding = _encode(sources.about_nodes[key], sources.num_nodes, saved[key] if saved else None, request)
        if matrix is not None:
            matrices[key] = matrix
            encodings[key] = encoding
    # A run folder may store the encoding with its keys sorted, so the order cannot come from there.
    in_order = [matrices[key] for key in ("nodes", "graph", "features") if key in matrices]
    return side_by_side(in_order), encodings


def _encode(
    rows: NodeRows, num_nodes: int, saved: WideEncoding | LongEncoding | None, request: Request
) -> tuple[FeatureMatrix | None, WideEncoding | LongEncoding]:
    # A table is read as long or as wide according to its saved encoding, so the two always agree.
    if rows.is_long:
        return encode_long(rows.table, rows.nodes, num_nodes, cast(LongEncoding | None, saved), request.settings)
    return encode_wide(rows, num_nodes, cast(WideEncoding | None, saved), request)


def encode_wide(
    rows: NodeRows, num_nodes: int, saved: WideEncoding | None, request: Request
) -> tuple[FeatureMatrix | None, WideEncoding]:
    table = rows.table
    from_array = rows.array_features
    array_unscaled = [] if from_array is None else from_array.unscaled.tolist()
    encoding = saved or WideEncoding(columns=fit_columns(table, request), array=array_unscaled)
    if len(array_unscaled) != len(encoding["array"]):
        raise UserError(
            f"{table.file} has {len(array_unscaled)} features; the model was trained on {len(encoding['array'])}."
        )
    matrix = encode_columns(table, encoding["columns"], request)
    if from_array is not None:
        if saved:
            from_array = _with_unscaled(from_array, np.array(saved["array"], bool))
        matrix = side_by_side([from_array] if matrix is None else [matrix, from_array])
    if matrix is None:
        return None, encoding
    num_without_row = num_nodes - int((rows.nodes >= 0).sum())
    if num_without_row:
        log.info("%s: %d nodes have no row, so their features are gaps", table.name, num_without_row)
    return matrix.by_node(rows.nodes, num_nodes), encoding


def _with_unscaled(matrix: FeatureMatrix, unscaled: np.ndarray) -> FeatureMatrix:
    """Mark other columns as unscaled. Only those may have gaps, so a gap elsewhere becomes zero."""
    x = matrix.x
    if isinstance(x, np.ndarray):
        x = np.where(unscaled, x, np.nan_to_num(x))
    return replace(matrix, x=x, unscaled=unscaled)
