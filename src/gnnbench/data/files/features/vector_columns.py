"""A vector in each cell, such as "0.1, 0.2" or [0.1 0.2], as a feature for each of its places."""

import re

import numpy as np

from gnnbench.data.files import limits
from gnnbench.data.files.encoding import ColumnEncoding
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import GAPS
from gnnbench.errors import UserError

ELEMENT = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|null|none|\.\.\.)"
VECTOR = re.compile(rf"(?:array\(|tensor\()?[\[({{]?\s*{ELEMENT}(?:[\s,;|]+{ELEMENT})*[\s,]*[\])}}]?\)?", re.I)
AROUND_ELEMENTS = r"[\[\](){},;|]|array|tensor"
CELLS_JUDGED = 20


def fit_vector(table: Table, column: int) -> ColumnEncoding | None:
    """Return how to encode a column of vectors, or None for any other. Lists of ids differ in length, and are text."""
    top = table.cells.head(column) or [cell.strip() for cell in table.cells.typed(column) if cell]
    cells = [cell for cell in top if cell.lower() not in GAPS and cell != "[]"][:CELLS_JUDGED]
    if not cells or not all(VECTOR.fullmatch(cell) for cell in cells):
        return None
    if any(cell[0] + cell[-1] in ("(]", "[)") for cell in cells):  # intervals, which are categories
        return None
    sizes = [len(re.findall(ELEMENT, cell, re.I)) for cell in cells]
    has_fractions = any("." in cell for cell in cells)
    is_bracketed = cells[0][-1] in "])}"
    if len(set(sizes)) > 1 and not has_fractions:
        return None
    # Telephone numbers and postcodes have groups of digits too.
    is_code = not has_fractions and not is_bracketed and any(re.search(r"\b0\d|\d{3} ", cell) for cell in cells)
    return None if is_code else ColumnEncoding(name=table.names[column], type="vector", size=sizes[0])


def encode_vector(table: Table, column: int | None, encoding: ColumnEncoding) -> FeatureMatrix:
    """Return the features of a column of vectors, or gaps of that width for None."""
    size = encoding["size"]
    limits.check(f"{table.file}, column '{encoding['name']}',", table.num_rows * size, limits.CELLS, "numbers")
    x = np.full((table.num_rows, size), np.nan, np.float32)
    if column is not None:
        rows, values = _read(table, column, size)
        x[rows] = values
    return FeatureMatrix(x, np.ones(size, bool), [f"{encoding['name']}_{place}" for place in range(size)])


def _read(table: Table, column: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that hold a vector [K], and their vectors [K, size]."""
    spaced = f"trim(regexp_replace(lower(c{column}), '{AROUND_ELEMENTS}|\\s', ' ', 'g'))"
    table.rows(
        f"""CREATE OR REPLACE TABLE vectors AS
        SELECT row, list_transform(
            list_filter(string_split(cell, ' '), lambda part: part <> ''),
            lambda part: coalesce(try_cast(part AS FLOAT), if(part IN ('null', 'none'), 'nan', 'inf')::FLOAT)) AS v
        FROM (SELECT rowid AS row, {spaced} AS cell FROM t) WHERE NOT list_contains(?, cell)""",
        sorted(GAPS),
    )
    found = table.db.execute("SELECT row, len(v) AS size FROM vectors").fetchnumpy()
    rows = np.asarray(found["row"])
    is_wrong = np.asarray(found["size"]) != size
    if not is_wrong.any():
        values = np.asarray(table.db.execute("SELECT unnest(v) AS x FROM vectors").fetchnumpy()["x"]).reshape(-1, size)
        is_wrong = np.isinf(values).any(axis=1)
    table.rows("DROP TABLE vectors")
    if is_wrong.any():
        row = rows[is_wrong.argmax()]
        cell = table.cell(column, row)
        cause = "was cut short when it was saved" if "..." in cell else f"is not a vector of {size} finite numbers"
        name = table.names[column]
        raise UserError(
            f"{table.at(column, row)}: '{cell[:60]}' {cause}. Correct it, or use dataset.text=[{name}] or "
            f"dataset.ignore=[{name}]."
        )
    return rows, values
