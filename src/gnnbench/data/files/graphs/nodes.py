"""Which nodes there are, and the way from the ids in any table to their positions."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.words import IDS, NAMES, first_few, is_id_name, is_number
from gnnbench.errors import UserError, did_you_mean

log = logging.getLogger(__name__)

MOST_IDS_FOR_HINT = 10_000  # looking for a near match among more is slow
SLOTS_PER_ID = 100  # a lookup table that would be emptier than this wastes memory
NEARLY_AS_MANY = 0.9  # a column that holds this share of what the best one holds may be the ids too


@dataclass
class NodeIndex:
    """Ids in the order of their nodes. `unknown` is what to do with others: add, drop, or None to refuse."""

    ids: np.ndarray  # object [N]
    origin: str  # where they came from, for messages
    unknown: Literal["add", "drop"] | None = None
    advice: str = ""
    case: Literal["ignore", "keep", "ask"] = "keep"  # for ids that differ only in it
    takes_floats: bool = True  # whether 19.0 is the id 19, as when pandas has made a column of floats

    def __len__(self) -> int:
        return len(self.ids)

    def locate(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Return int32 [C, R]: the node that each cell names, or -1 where it is to be dropped."""
        found = self._find(table, columns)
        if found.min() >= 0:
            return found
        unknown_ids = self._unknown_ids(table, columns)
        if self.case == "ask":
            self._ask_about_case(table, unknown_ids)
        if self.unknown == "add":
            if len(self):
                log.info("%s: added nodes that are not in %s: %s", table.name, self.origin, first_few(unknown_ids))
            self.ids = np.concatenate([self.ids, np.array(unknown_ids, dtype=object)])
            return self._find(table, columns)
        has_unknown = (found < 0).any(axis=0)
        if self.unknown == "drop" and not has_unknown.all():
            log.info(
                "%s: dropped %d rows with unknown nodes: %s", table.name, has_unknown.sum(), first_few(unknown_ids)
            )
            return found
        row = int(has_unknown.argmax())
        column = columns[int(found[:, row].argmin())]
        cell = table.cell(column, row)
        may_be_misspelt = len(self) < MOST_IDS_FOR_HINT and not is_number(cell)
        hint = did_you_mean(cell, self.ids) if may_be_misspelt else ""
        raise UserError(
            f"{table.at(column, row)}: '{cell}' is not in {self.origin}.{hint} "
            f"Rows like this: {has_unknown.sum():,} of {table.num_rows:,}.{self.advice}"
        )

    def _find(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Look the cells up, with -1 for unknown ids."""
        found = np.full((len(columns), table.num_rows), -1, np.int32)
        if not len(self):
            return found
        table.db.register("given", {"id": self.ids, "node": np.arange(len(self), dtype=np.int32)})
        table.rows("CREATE OR REPLACE TABLE known AS SELECT id::VARCHAR AS id, node FROM given")
        lookup = _lookup_table(table) if self.ids[0].isdigit() else None
        for nodes, column in zip(found, columns, strict=True):
            if lookup is None or not lookup.find_all(table, column, nodes):
                nodes.fill(-1)
                _join(table, f"id = c{column}", nodes)
            # Cleaning ten million cells takes longer than reading them, so it waits until it is needed.
            for cleaned in (_tidy, self._key):
                if nodes.min() < 0:
                    _join(table, f"{cleaned('id')} = {cleaned(f'c{column}')}", nodes)
        return found

    def _key(self, cell: str) -> str:
        """Return SQL for what the spellings of one id share. `predict` puts an apostrophe before a formula."""
        key = f"regexp_replace({_tidy(cell)}, '^''([=+@-])', '\\1')"
        if self.takes_floats:
            key = f"regexp_replace({key}, '^(-?\\d+)\\.0+$', '\\1')"
        return f"lower({key})" if self.case == "ignore" else key

    def _unknown_ids(self, table: Table, columns: Sequence[int]) -> list[str]:
        """Return the unknown ids, sorted so that the order of the rows does not change the graph."""
        cells = " UNION ALL ".join(f"SELECT c{column} AS cell FROM t" for column in columns)
        known = f"SELECT {self._key('id')} FROM known" if len(self) else "SELECT NULL::VARCHAR WHERE false"
        query = f"""SELECT min(typed) AS id
            FROM (SELECT coalesce(trim(cell), '') AS typed, {self._key("typed")} AS key
                FROM (SELECT DISTINCT cell FROM ({cells})))
            WHERE key NOT IN ({known}) GROUP BY key ORDER BY try_cast(id AS DOUBLE), id"""
        unknown_ids = table.db.execute(query).fetchnumpy()["id"].tolist()
        if "" in unknown_ids:
            for column in columns:
                refuse_blanks(table, column, table.text(column))
        return unknown_ids

    def _ask_about_case(self, table: Table, unknown_ids: list[str]) -> None:
        spelling = {node_id.lower(): node_id for node_id in self.ids}
        for node_id in unknown_ids:
            other = spelling.setdefault(node_id.lower(), node_id)
            if other != node_id:
                raise UserError(
                    f"{table.file}: are '{other}' and '{node_id}' one node or two? "
                    "For one, give dataset.id_case=ignore; for two, dataset.id_case=keep."
                )


def _tidy(cell: str) -> str:
    return f"nfc_normalize(trim({cell}))"


def _join(table: Table, condition: str, nodes: np.ndarray) -> None:
    """Fill in the `nodes` [R] that are still -1 and whose cells meet the condition."""
    matches = table.db.execute(f"SELECT t.rowid::INT AS i, node FROM t JOIN known ON {condition}").fetchnumpy()
    rows = np.asarray(matches["i"])
    matched = np.asarray(matches["node"])
    if nodes.max() >= 0:
        is_open = nodes[rows] < 0
        rows = rows[is_open]
        matched = matched[is_open]
    nodes[rows] = matched


class _Lookup(NamedTuple):
    """The nodes of ids that are small whole numbers, by that number. It is several times faster than a join."""

    nodes: np.ndarray  # int32, with -1 for a number that is no id, as the last one is

    def find_all(self, table: Table, column: int, nodes: np.ndarray) -> bool:
        """Fill in `nodes` [R], and return whether every cell is an id that is spelt plainly: 7, not 007 or 6.9."""
        is_whole = "INT" in table.cells.number_types.get(column, "")
        cell = f"n{column}" if is_whole else f"c{column}"
        numbers = table.array(f"coalesce(try_cast({cell} AS UINTEGER), {len(self.nodes)}::UINTEGER)")
        self.nodes.take(numbers, mode="clip", out=nodes)
        if nodes.min() < 0 or is_whole:
            return bool(nodes.min() >= 0)
        # Other spellings are longer than the plain ones, which is quicker to check than each cell.
        num_digits = len(numbers) + sum(np.count_nonzero(numbers >= 10**power) for power in range(1, 10))
        return num_digits == table.count(f"SELECT sum(strlen(c{column})) FROM t")


def _lookup_table(table: Table) -> _Lookup | None:
    number = "try_cast(id AS INTEGER)"
    known = table.db.execute(f"SELECT if({number}::VARCHAR = id, {number}, -1) AS id, node FROM known").fetchnumpy()
    numbers = np.asarray(known["id"])
    if numbers.min() < 0 or numbers.max() > SLOTS_PER_ID * len(numbers):
        return None
    nodes = np.full(int(numbers.max()) + 2, -1, np.int32)
    nodes[numbers] = known["node"]
    return _Lookup(nodes)


def refuse_blanks(table: Table, column: int, ids: np.ndarray) -> None:
    is_blank = ids == ""
    if is_blank.any():
        raise UserError(f"{table.at(column, int(is_blank.argmax()))} is empty. Fill in the id, or delete the row.")


def first_repeat(table: Table, column: int) -> tuple[int, int] | None:
    """Return two rows that have the same id, or None if no two do."""
    query = f"""SELECT min(rowid), max(rowid) FROM t GROUP BY nfc_normalize(trim(c{column}))
        HAVING count(*) > 1 ORDER BY 1 LIMIT 1"""
    return next(iter(table.rows(query)), None)


def unique_ids(table: Table, column: int, key: str = "id") -> np.ndarray:
    """Return object [R]: the ids in a column that must name each row once."""
    ids = table.text(column)
    refuse_blanks(table, column, ids)
    repeat = None if _are_plainly_unique(table, column, ids) else first_repeat(table, column)
    if repeat is not None:
        earlier, later = repeat
        raise UserError(
            f"{table.at(column, later)}: the id '{ids[later]}' is also in data row {earlier + 1}. "
            f"Delete one of the rows, or name the column of ids with dataset.{key}=COLUMN."
        )
    return ids


def _are_plainly_unique(table: Table, column: int, ids: np.ndarray) -> bool:
    """A quick look, for ids that have only one spelling: those in ASCII with no spaces around them."""
    text = "".join(ids.tolist())
    if not text.isascii() or len(text) != table.count(f"SELECT sum(strlen(c{column})) FROM t"):
        return False
    hashes = np.sort(table.array(f"hash(c{column})"))
    return bool((hashes[1:] != hashes[:-1]).all())


def refuse_totals(table: Table, ids: np.ndarray, ends: np.ndarray) -> None:
    """Refuse a spreadsheet's row of totals: a node with no edges, whose numbers upset the scaling of the others."""
    is_called_total = ids[-1].casefold() in ("total", "totals", "grand total", "sum")
    if is_called_total and not (ends == len(ids) - 1).any():
        raise UserError(f"{table.file} ends in a row '{ids[-1]}'. Delete it, or if it is a node, move it up.")


def id_column(table: Table, settings: FileSettings, mentioned: Callable[[], list[str]]) -> int:
    """Find the column of node ids: of the likely ones, that which holds the ids `mentioned` by the edges."""
    if settings.id is not None:
        return table.find(settings.id, "id")[0]
    likely = _likely_id_columns(table, settings)
    if len(likely) == 1:
        return likely[0]
    ids = {node_id.removesuffix(".0") for node_id in mentioned()}
    spellings = ids | {f"{node_id}.0" for node_id in ids}
    hits = {column: len(spellings.intersection(table.text(column))) for column in likely}
    most_hits = max(hits.values())
    if most_hits == 0:
        return likely[0]
    best = [column for column in likely if hits[column] >= NEARLY_AS_MANY * most_hits]
    best = [column for column in best if is_id_name(table.names[column])] or best
    best = [column for column in best if first_repeat(table, column) is None] or best[:1]
    if any((table.text(column) != table.text(best[0])).any() for column in best[1:]):
        names = first_few([table.names[column] for column in best])
        raise UserError(f"{table.file}: the ids could be any of {names}. Choose with dataset.id=COLUMN.")
    return best[0]


def _likely_id_columns(table: Table, settings: FileSettings) -> list[int]:
    """Return the columns that may hold the node ids, the likeliest first."""
    targets = set(table.match(settings.target_columns))
    free = [column for column in table.unused_columns if column not in targets]
    if not free:
        raise UserError(f"{table.file} needs a column of node ids beside the target. Name it with dataset.id.")
    called_id = [column for column in [*table.match(IDS), *free] if is_id_name(table.names[column])]
    # A nameless first column is more often row numbers than ids.
    first_with_name = next((column for column in free if table.names[column]), free[0])
    candidates = dict.fromkeys([*called_id, first_with_name, *table.match(NAMES), free[0]])
    return [column for column in candidates if column in free]
