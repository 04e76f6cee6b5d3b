"""Which nodes there are, and the way from the ids in any table to their positions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gnnbench.data.files.table import Table
from gnnbench.data.files.words import IDS, NAMES, first_few, is_id_name, is_number
from gnnbench.data.settings import FileSettings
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

    def __len__(self) -> int:
        return len(self.ids)

    def locate(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Return int32 [C, R]: the node that each cell names, or -1 where it is to be dropped."""
        found = self._join(table, columns, clean=False)
        if found.min() >= 0:
            return found
        # Cleaning ten million cells takes longer than reading them, so it waits until it is needed.
        if len(self):
            found = self._join(table, columns, clean=True)
        if found.min() >= 0:
            return found
        unknown_ids = self._unknown_ids(table, columns)
        if self.unknown == "add":
            if len(self):
                log.info("%s: added nodes that are not in %s: %s", table.name, self.origin, first_few(unknown_ids))
            self.ids = np.concatenate([self.ids, np.array(unknown_ids, dtype=object)])
            found = self._join(table, columns, clean=False)
            return found if found.min() >= 0 else self._join(table, columns, clean=True)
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

    def _join(self, table: Table, columns: Sequence[int], clean: bool) -> np.ndarray:
        """Look the cells up, with -1 for unknown ids. `clean` first trims them and normalises their accents."""
        found = np.full((len(columns), table.num_rows), -1, np.int32)
        if not len(self):
            return found
        table.db.register("given", {"id": self.ids, "node": np.arange(len(self), dtype=np.int32)})
        table.rows("CREATE OR REPLACE TABLE known AS SELECT nfc_normalize(id::VARCHAR) AS id, node FROM given")
        lookup = None if clean else _lookup_table(table)
        for nodes, column in zip(found, columns, strict=True):
            if lookup is not None:
                lookup.take(table.array(_slot(f"c{column}")), mode="clip", out=nodes)
                continue
            cell = f"nfc_normalize(trim(c{column}))" if clean else f"c{column}"
            query = f"SELECT t.rowid::INT AS i, node FROM t JOIN known ON id = {cell}"
            matches = table.db.execute(query).fetchnumpy()
            nodes[matches["i"]] = matches["node"]
        return found

    def _unknown_ids(self, table: Table, columns: Sequence[int]) -> list[str]:
        """Return the unknown ids, sorted so that the order of the rows does not change the graph."""
        cells = " UNION ".join(f"SELECT DISTINCT c{column} AS cell FROM t" for column in columns)
        known = "SELECT id FROM known" if len(self) else "SELECT NULL::VARCHAR WHERE false"
        query = f"""SELECT min(typed) AS id FROM (SELECT coalesce(trim(cell), '') AS typed FROM ({cells}))
            WHERE nfc_normalize(typed) NOT IN ({known})
            GROUP BY nfc_normalize(typed) ORDER BY try_cast(id AS DOUBLE), id"""
        unknown_ids = [row[0] for row in table.rows(query)]
        if "" in unknown_ids:
            for column in columns:
                refuse_blanks(table, column, table.text(column))
        return unknown_ids


def _slot(cell: str) -> str:
    """Return SQL for one more than the integer in a cell, or 0 unless it is spelt plainly: 7, not 007 or 7.0."""
    number = f"try_cast({cell} AS BIGINT)"  # outside CASE and coalesce, DuckDB works it out only once
    return f"greatest((least({number}, {2**62}) + 1) * ({number}::VARCHAR = {cell})::INT, 0)"


def _lookup_table(table: Table) -> np.ndarray | None:
    """Return the node in each slot, or -1, if the known ids are small integers. That is faster than a join."""
    known = table.db.execute(f"SELECT {_slot('id')} AS slot, node FROM known").fetchnumpy()
    slots = np.asarray(known["slot"])
    nodes = np.asarray(known["node"])
    if slots.min() == 0 or slots.max() > SLOTS_PER_ID * len(slots):
        return None
    lookup = np.full(int(slots.max()) + 2, -1, np.int32)
    lookup[slots] = nodes
    return lookup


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
    repeat = first_repeat(table, column)
    if repeat is not None:
        earlier, later = repeat
        raise UserError(
            f"{table.at(column, later)}: the id '{ids[later]}' is also in data row {earlier + 1}. "
            f"Delete one of the rows, or name the column of ids with dataset.{key}=COLUMN."
        )
    return ids


def refuse_totals(table: Table, ids: np.ndarray, ends: np.ndarray) -> None:
    """Refuse a spreadsheet's row of totals: a node with no edges, whose numbers upset the scaling of the others."""
    is_called_total = ids[-1].casefold() in ("total", "totals", "grand total", "sum")
    if is_called_total and not (ends == len(ids) - 1).any():
        raise UserError(f"{table.file} ends in a row '{ids[-1]}'. Delete it, or if it is a node, move it up.")


def id_column(table: Table, settings: FileSettings, mentioned: Sequence[str]) -> int:
    """Find the column of node ids: of the likely ones, that which holds the ids `mentioned` by the edges."""
    if settings.id is not None:
        return table.find(settings.id, "id")[0]
    likely = _likely_id_columns(table, settings)
    if len(likely) == 1:
        return likely[0]
    query = "SELECT count(DISTINCT trim(c{0})) FROM t WHERE trim(c{0}) IN (SELECT unnest(?::VARCHAR[]))"
    hits = {column: table.count(query.format(column), list(mentioned)) for column in likely}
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
