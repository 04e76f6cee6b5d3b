"""A table's columns as features, by the encodings that were chosen for them."""

import logging
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.features.date_columns import encode_dates
from gnnbench.data.files.features.feature_matrix import FeatureMatrix, side_by_side
from gnnbench.data.files.features.text_columns import encode_text
from gnnbench.data.files.features.vector_columns import encode_vector
from gnnbench.data.files.reading.table import Table, recode
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import GAPS, first_few, matching
from gnnbench.errors import UserError, did_you_mean

log = logging.getLogger(__name__)


def encode_columns(
    table: Table, encodings: Sequence[ColumnEncoding], request: Request, dense: bool = False
) -> FeatureMatrix | None:
    """Return the features that `encodings` describe, with a row for each row of the table."""
    unused_by_model = set(request.saved.get("left_out", []))
    matrices = []
    for encoding in encodings:
        name = encoding["name"]
        column = table.get(name)
        matrix = _encode(table, column, encoding)
        if column is None and not unused_by_model.issuperset(matrix.names):
            hint = did_you_mean(name, table.names)
            raise UserError(f"{table.file} lacks the column '{name}' that the model was trained on.{hint}")
        matrices.append(matrix)
    return side_by_side(matrices, dense)


def _encode(table: Table, column: int | None, encoding: ColumnEncoding) -> FeatureMatrix:
    """With no `column`, return a blank of the right width."""
    if encoding["type"] == "date":
        return encode_dates(table, column, encoding)
    if encoding["type"] == "vector":
        return encode_vector(table, column, encoding)
    if column is None:
        width = len(encoding["categories"]) if "categories" in encoding else 1
        return FeatureMatrix.of_flags(sp.csr_array((table.num_rows, width), dtype=np.float32), encoding["name"])
    if encoding["type"] == "text":
        return encode_text(table, column, encoding)
    if encoding["type"] == "category":
        return _encode_categories(table, column, encoding)
    return _encode_numbers(table, column, encoding)


def _encode_categories(table: Table, column: int, encoding: ColumnEncoding) -> FeatureMatrix:
    codes, values = table.categories(column, gaps=[""])
    position = {value: number for number, value in enumerate(encoding["categories"])}
    unseen = [value for value in values if value not in position and value.lower() not in GAPS]
    if unseen:
        log.info("%s: new in '%s', and read as no category: %s", table.name, encoding["name"], first_few(unseen))
    positions = recode(codes, [position.get(value, -1) for value in values])
    is_filled = positions >= 0
    row_starts = np.concatenate([[0], is_filled.cumsum()])
    x = sp.csr_array(
        (np.ones(row_starts[-1], np.float32), positions[is_filled], row_starts), (len(codes), len(position))
    )
    return FeatureMatrix.of_flags(x, encoding["name"])


def _encode_numbers(table: Table, column: int, encoding: ColumnEncoding) -> FeatureMatrix:
    if "decimal" in encoding:
        table.number_reader.trained_marks[column] = encoding["decimal"]
    numbers = table.numbers(column)[:, None]
    if encoding["type"] == "binary":
        return FeatureMatrix.of_flags(np.nan_to_num(numbers), encoding["name"])
    return FeatureMatrix(numbers, np.ones(1, bool), [encoding["name"]])


def check_names(tables: Sequence[Table], other_names: Sequence[str], settings: FileSettings) -> None:
    """Refuse a misspelt column in the lists, which would otherwise let a leak through."""
    lists = {"columns": settings.chosen_columns, "ignore": settings.ignored_columns, **settings.typed_columns}
    for key, names in lists.items():
        for name in names:
            if key not in settings.typed_columns and matching(other_names, [name]):
                continue
            if not any(table.match([name]) for table in tables):
                hint = did_you_mean(name, [known for table in tables for known in table.names])
                files = " or ".join(dict.fromkeys(table.file for table in tables))
                raise UserError(f"There is no column '{name}' (dataset.{key}) in {files}.{hint}")
