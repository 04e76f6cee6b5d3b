"""What only the user's own tables can say: a cell as it was typed, and the columns that became no feature."""

import numpy as np

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.graphs.sources import Sources, open_sources
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import open_table
from gnnbench.data.files.request import Request
from gnnbench.data.settings import Needs
from gnnbench.explain.probe import without_notes
from gnnbench.predict.trained import Trained

NO_FEATURE = "not read as a feature"


class UserTables:
    """The tables, opened again. Data from any other source has none, and nor has a table for each type."""

    def __init__(self, trained: Trained) -> None:
        self._data = trained.data
        self._settings = trained.config.dataset
        self._sources: Sources | None = None
        self._tables: list[Table] = []
        config = trained.config
        if not isinstance(self._settings, FileSettings) or not self._data.encoding or "tables" in self._data.encoding:
            return
        encoding = self._data.encoding
        needs = Needs(config.names.task, config.task.labels_on, config.task.is_temporal, is_format_1=config.format == 1)
        request = Request(self._settings, needs, encoding, trained.frames)  # type: ignore[arg-type]
        with without_notes():
            if self._settings.smiles is None:
                self._sources = open_sources(request, encoding.get("series", {}).get("nodes"))
                self._tables += [*self._sources.wide_tables, self._sources.edges]
            if self._settings.graphs is not None:
                self._tables.append(open_table("graphs", request))

    def node_cell(self, name: str, node: int) -> str | None:
        """None if no table of nodes has that column and node."""
        if self._sources is None:
            return None
        for rows in self._sources.about_nodes.values():
            [found] = np.nonzero(rows.nodes == node)
            if not rows.is_long and name in rows.table.names and len(found):
                return rows.table.cell(rows.table.names.index(name), int(found[0]))
        return None

    def unread_columns(self) -> dict[str, str]:
        """The columns that are no feature and have no other role, each with the reason."""
        in_use = self._names_in_use()
        unread = [
            table.names[column]
            for table in self._tables
            if table.has_header
            for column in table.unused_columns
            if table.names[column] not in in_use
        ]
        return dict.fromkeys(filter(None, unread), NO_FEATURE)

    def _names_in_use(self) -> set[object]:
        encoding = self._data.encoding
        features = [*encoding.get("edge_features", []), *encoding.get("graph_features", [])]
        for of_file in encoding.get("node_features", {}).values():
            features += of_file.get("columns", [])
        roles = [encoding.get("id"), encoding.get("weight"), "split", *encoding.get("target", {}).get("columns", [])]
        roles += [getattr(self._settings, key, None) for key in ("smiles", "graph_id", "split")]
        return {*(feature["name"] for feature in features), *map(str, roles)}
