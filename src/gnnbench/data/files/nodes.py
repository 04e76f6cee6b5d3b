"""Which nodes there are, and the way from the ids in any table to their positions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.words import IDS, NAMES, is_id_name, is_number, some
from gnnbench.errors import UserError, did_you_mean

log = logging.getLogger(__name__)


@dataclass
class NodeIndex:
    """Ids in the order of their nodes. `unknown` is what to do with others: add, drop, or None to refuse."""

    ids: np.ndarray  # object [N]
    origin: str  # where they came from, for messages
    unknown: str | None = None
    advice: str = ""

    def __len__(self) -> int:
        return len(self.ids)

    def locate(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Int32 [C, R]: the node that each cell names, or -1 where it is to be dropped."""
        found = self._join(table, columns, "{}")
        if found.min() >= 0:
            return found
        # Cleaning ten million cells takes longer than reading them, so it waits until it is needed.
        clean = "nfc_normalize(trim({}))"
        if len(self):
            found = self._join(table, columns, clean)
        if found.min() >= 0:
            return found
        strangers = self._strangers(table, columns)
        if self.unknown == "add":
            if len(self):
                log.info("%s: added nodes that are not in %s: %s", table.name, self.origin, some(strangers))
            self.ids = np.concatenate([self.ids, np.array(strangers, dtype=object)])
            found = self._join(table, columns, "{}")
            return found if found.min() >= 0 else self._join(table, columns, clean)
        lost = (found < 0).any(axis=0)
        if self.unknown == "drop" and not lost.all():
            log.info("%s: dropped %d rows with unknown nodes: %s", table.name, lost.sum(), some(strangers))
            return found
        row = int(lost.argmax())
        column = columns[int(found[:, row].argmin())]
        cell = table.cell(column, row)
        hint = did_you_mean(cell, self.ids) if len(self) < 10_000 and not is_number(cell) else ""
        raise UserError(
            f"{table.at(column, row)}: '{cell}' is not in {self.origin}.{hint} "
            f"Rows like this: {lost.sum():,} of {table.num_rows:,}.{self.advice}"
        )

    def _join(self, table: Table, columns: Sequence[int], key: str) -> np.ndarray:
        found = np.full((len(columns), table.num_rows), -1, np.int32)
        if not len(self):
            return found
        table.db.register("given", {"id": self.ids, "node": np.arange(len(self), dtype=np.int32)})
        table.rows("CREATE OR REPLACE TABLE known AS SELECT nfc_normalize(id::VARCHAR) AS id, node FROM given")
        lookup = _lookup_table(table) if key == "{}" else None
        for nodes, column in zip(found, columns, strict=True):
            if lookup is not None:
                lookup.take(table.array(_slot(f"c{column}")), mode="clip", out=nodes)
                continue
            query = f"SELECT t.rowid::INT AS i, node FROM t JOIN known ON id = {key.format(f'c{column}')}"
            matches = table.db.execute(query).fetchnumpy()
            nodes[matches["i"]] = matches["node"]
        return found

    def _strangers(self, table: Table, columns: Sequence[int]) -> list[str]:
        """The unknown ids, sorted so that the order of the rows does not change the graph."""
        cells = " UNION ".join(f"SELECT DISTINCT c{column} AS cell FROM t" for column in columns)
        known = "SELECT id FROM known" if len(self) else "SELECT NULL::VARCHAR WHERE false"
        query = f"""SELECT min(typed) AS id FROM (SELECT coalesce(trim(cell), '') AS typed FROM ({cells}))
            WHERE nfc_normalize(typed) NOT IN ({known})
            GROUP BY nfc_normalize(typed) ORDER BY try_cast(id AS DOUBLE), id"""
        strangers = [row[0] for row in table.rows(query)]
        if "" in strangers:
            for column in columns:
                refuse_blanks(table, column, table.text(column))
        return strangers


def _slot(cell: str) -> str:
    """SQL for one more than the integer in a cell, or 0 unless it is spelt plainly: 7, not 007 or 7.0."""
    number = f"try_cast({cell} AS BIGINT)"  # outside CASE and coalesce, DuckDB works it out only once
    return f"greatest((least({number}, {2**62}) + 1) * ({number}::VARCHAR = {cell})::INT, 0)"


def _lookup_table(table: Table) -> np.ndarray | None:
    """The node in each slot, or -1, if the known ids are small integers. It is faster than a join."""
    known = table.db.execute(f"SELECT {_slot('id')} AS slot, node FROM known").fetchnumpy()
    slots, nodes = np.asarray(known["slot"]), np.asarray(known["node"])
    if slots.min() == 0 or slots.max() > 100 * len(slots):
        return None
    lookup = np.full(int(slots.max()) + 2, -1, np.int32)
    lookup[slots] = nodes
    return lookup


def refuse_blanks(table: Table, column: int, ids: np.ndarray) -> None:
    if (blank := ids == "").any():
        raise UserError(f"{table.at(column, int(blank.argmax()))} is empty. Fill in the id, or delete the row.")


def first_repeat(table: Table, column: int) -> tuple[int, int] | None:
    """Two rows that have the same id."""
    query = f"""SELECT min(rowid), max(rowid) FROM t GROUP BY nfc_normalize(trim(c{column}))
        HAVING count(*) > 1 ORDER BY 1 LIMIT 1"""
    return next(iter(table.rows(query)), None)


def unique_ids(table: Table, column: int, key: str = "id") -> np.ndarray:
    """Object [R]: the ids in a column that must name each row once."""
    ids = table.text(column)
    refuse_blanks(table, column, ids)
    if repeat := first_repeat(table, column):
        raise UserError(
            f"{table.at(column, repeat[1])}: the id '{ids[repeat[1]]}' is also in data row {repeat[0] + 1}. "
            f"Delete one of the rows, or name the column of ids with dataset.{key}=COLUMN."
        )
    return ids


def refuse_totals(table: Table, ids: np.ndarray, ends: np.ndarray) -> None:
    """A spreadsheet's last row would be a node with no edges, whose numbers upset the scaling of all the others."""
    if ids[-1].casefold() in ("total", "totals", "grand total", "sum") and not (ends == len(ids) - 1).any():
        raise UserError(f"{table.file} ends in a row '{ids[-1]}'. Delete it, or if it is a node, move it up.")


def id_column(table: Table, options: Options, mentioned: Sequence[str]) -> int:
    """The column of node ids: of the likely ones, that which holds the ids `mentioned` by the edges."""
    if options.id is not None:
        return table.find(options.id, "id")[0]
    taken = {*table.used, *table.match(options.target)}
    free = [column for column in range(len(table.names)) if column not in taken]
    if not free:
        raise UserError(f"{table.file} needs a column of node ids beside the target. Name it with dataset.id.")
    usual = [c for c in [*table.match(IDS), *free] if c in free and is_id_name(table.names[c])]
    # A nameless first column is more often row numbers than ids.
    first = next((column for column in free if table.names[column]), free[0])
    likely = [c for c in dict.fromkeys([*usual, first, *table.match(NAMES), free[0]]) if c in free]
    if len(likely) == 1:
        return likely[0]
    query = "SELECT count(DISTINCT trim(c{0})) FROM t WHERE trim(c{0}) IN (SELECT unnest(?::VARCHAR[]))"
    hits = {column: table.rows(query.format(column), list(mentioned))[0][0] for column in likely}
    if not any(hits.values()):
        return likely[0]
    best = [column for column in likely if hits[column] >= 0.9 * max(hits.values())]
    best = [column for column in best if column in usual] or best
    best = [column for column in best if not first_repeat(table, column)] or best[:1]
    if any((table.text(column) != table.text(best[0])).any() for column in best[1:]):
        names = some([table.names[column] for column in best])
        raise UserError(f"{table.file}: the ids could be any of {names}. Choose with dataset.id=COLUMN.")
    return best[0]
