"""Which two columns of a table hold the ends of its edges."""

import logging
import re
from collections.abc import Sequence
from itertools import combinations

from gnnbench.data.files.graphs.nodes import NodeIndex
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import ENDS, fold, is_id_name
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

ROW_ID = re.compile(r"unnamed:_\d+|index|level_0|#|(edge|link|row|rel|relation|relationship)_?(id|no|nr|num|number)")
MOST_COLUMNS_COMPARED = 8
ROWS_COMPARED = 100_000
MIN_ROWS_TO_JUDGE = 10
MIN_SHARED = 0.3  # of the values in two columns, if they list the same kind of thing


def end_columns(table: Table, index: NodeIndex, request: Request | None = None) -> list[int]:
    """Find the columns of sources and destinations: as named, as in training, by usual names, or by their values."""
    named: list[int | None] = [None, None]
    trained_on: list[str] = []
    taken = set(table.used)
    if request is not None:
        settings = request.settings
        if settings.source is not None:
            named[0] = table.find(settings.source, "source")[0]
        if settings.destination is not None:
            named[1] = table.find(settings.destination, "destination")[0]
        trained_on = request.saved.get("ends", [])
        if request.needs.labels_on == "edge":
            taken.update(table.match(settings.target_columns))
        if settings.time is not None and not request.needs.series and table.has_header:
            taken.update(table.match([str(settings.time)]))

    usual = _first_pair(table, [trained_on, *ENDS])
    with_names = [column for column, name in enumerate(table.names) if name]
    free = [column for column in dict.fromkeys(usual + with_names) if column not in taken and column not in named]
    is_format_1 = request is not None and request.needs.is_format_1
    has_choice = len(free) > named.count(None) > 0 and not set(usual).intersection(free)
    if has_choice and not is_format_1:
        ignored = [] if request is None else table.match(request.settings.ignored_columns)
        free = _likeliest_first(table, [column for column in free if column not in ignored], named.count(None), index)

    candidates = iter(free)
    source, destination = (next(candidates, None) if column is None else column for column in named)
    if source is None or destination is None or source == destination:
        raise UserError(f"{table.file} needs two columns of node ids, one for each end of an edge.")
    table.used.update((source, destination))
    return [source, destination]


def _first_pair(table: Table, pairs_of_names: Sequence[Sequence[str]]) -> list[int]:
    """Return the columns of the first pair that the table has in full, or no columns."""
    for names in pairs_of_names:
        columns = table.match(names)
        if len(columns) == 2:
            return columns
    return []


def _likeliest_first(table: Table, columns: list[int], num_wanted: int, index: NodeIndex) -> list[int]:
    """Leave out the columns that cannot be ends, and ask if the first of the others look like something else."""

    def narrowed(kept: list[int]) -> list[int]:
        return kept if len(kept) >= num_wanted else columns

    columns = narrowed([column for column in columns if not ROW_ID.fullmatch(fold(table.names[column]))])
    columns = columns[:MOST_COLUMNS_COMPARED]
    if len(index):
        known = set(index.ids)
        columns = narrowed([column for column in columns if _mostly_names_nodes(table, column, known)])
    if num_wanted == 1 or len(columns) <= 2 or table.num_rows < MIN_ROWS_TO_JUDGE:
        return columns

    values = {column: _first_values(table, column) for column in columns}
    pairs = [pair for pair in combinations(columns, 2) if _shared(values[pair[0]], values[pair[1]]) >= MIN_SHARED]
    first, second, third = columns[:3]
    others = next((pair for pair in pairs if first not in pair), None)
    first_never_repeats = len(values[first]) == min(table.num_rows, ROWS_COMPARED)
    if (first, second) in pairs and not (first_never_repeats and others):
        return columns
    if first_never_repeats and others and (first, second) not in pairs and _may_be_row_id(table, first):
        log.info("%s: '%s' is different in every row, so it is no end of an edge", table.name, table.names[first])
        table.used.add(first)
        return list(others)
    if others and (first_never_repeats or not values[first] & values[second]):
        raise _question(table, (first, second), others)
    if first_never_repeats and table.has_header and fold(table.names[first]) == "id":
        is_tree = fold(table.names[second]).startswith("parent")
        if not is_tree:
            raise _question(table, (first, second), (second, third))
    return columns


def _may_be_row_id(table: Table, column: int) -> bool:
    return is_id_name(table.names[column]) or not table.has_header


def _mostly_names_nodes(table: Table, column: int, known: set[str]) -> bool:
    cells = table.cells.head(column)
    return sum(cell in known or cell.removesuffix(".0") in known for cell in cells) > len(cells) / 2


def _first_values(table: Table, column: int) -> set[str]:
    query = f"SELECT DISTINCT trim(c{column}) FROM t WHERE rowid < {ROWS_COMPARED}"
    return {row[0] for row in table.rows(query)}


def _shared(a: set[str], b: set[str]) -> float:
    """Return the share of all their values that two columns have in common. Two columns of flags share none."""
    return len(a & b) / len(a | b) if len(a | b) > 3 else 0


def _question(table: Table, *readings: tuple[int, int]) -> UserError:
    options = [f"dataset.source={table.names[a]} dataset.destination={table.names[b]}" for a, b in readings]
    return UserError(f"{table.file}: which columns are the ends of an edge? Give {', or '.join(options)}.")
