"""The settings of `dataset=files`."""

from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from gnnbench.data.settings import DataSettings, Kind, PathText
from gnnbench.data.table_settings import ColumnName, ColumnNames, Tables
from gnnbench.errors import MissingSetting, UserError

FileKey = Literal["edges", "nodes", "features", "graph", "graphs", "series"]
FILE_KEYS: tuple[FileKey, ...] = get_args(FileKey)
IN_MEMORY = "<in memory>"  # stands in a config for the path of a frame or graph that came from Python


class FileSettings(DataSettings):
    """Your own files: see docs/own-data.md. In a table with no header, columns are 0, 1, ... and -1 is the last."""

    target = "gnnbench.data.files.read_files"

    edges: PathText | None = None  # table with a row for each edge, or an adjacency matrix
    nodes: PathText | None = None  # table with a row for each node: id, features, target
    features: PathText | None = None  # more node features: a wide table, a long table or JSON lists of ids
    graph: PathText | None = None  # GraphML, GML, MatrixMarket or .npz, in place of edges
    graphs: PathText | None = None  # task=graph: table with a row for each graph, holding the target
    series: PathText | None = None  # task=forecast: a column for each node, or a row for each node and step
    tables: PathText | Tables | None = None  # in place of those: a YAML file with a table for each type

    # The column to predict, or a list of them. The config's key is an alias, as every component has a `target`.
    to_predict: ColumnNames | None = Field(default=None, alias="target")
    kind: Kind | None = None  # labels are yes or no; by default, what the target looks like
    types: ColumnNames | None = None  # of the two ends of an edge, such as [user,item]; [node] is one type
    directed: bool | None = None  # by default no, unless the two directions of the edges carry different values

    # Columns with a role. All but graph_id are found by their usual names.
    id: ColumnName | None = None  # node ids
    source: ColumnName | None = None  # where an edge starts
    destination: ColumnName | None = None  # where it ends
    weight: ColumnName | None = None  # edge weights
    split: ColumnName | None = None  # train, val or test, in the target's table
    graph_id: ColumnName | None = None  # in a set of graphs: the graph that a row belongs to
    smiles: ColumnName | None = None  # in the table of graphs: each one as a molecule, in place of edges
    time: ColumnName | None = None  # dates or numbers: of the series' steps, or of the nodes and edges

    # How cells are spelt, where the files leave that open.
    encoding: str | None = None  # of text files that are not UTF-8, such as cp1250
    sheets: dict[FileKey, ColumnName] | None = None  # of workbooks, such as {nodes:People,edges:Friends}
    date_format: str | None = None  # such as '%d/%m/%Y'
    decimal: Literal["point", "comma", None] = None  # the mark before decimals; the other one groups thousands
    gaps: ColumnNames | None = None  # the words that stand for no label; by default NA, null and the like
    id_case: Literal["ignore", "keep", None] = None  # whether ids such as ann and Ann are one node or two

    # Lists of columns, in which * stands for any text.
    columns: ColumnNames | None = None  # the only ones to use as features
    ignore: ColumnNames | None = None  # ones to leave out
    categories: ColumnNames | None = None  # ones to encode as categories, whatever they look like
    numbers: ColumnNames | None = None  # likewise as plain numbers, with no logarithm
    dates: ColumnNames | None = None  # likewise as dates
    text: ColumnNames | None = None  # likewise as free text

    header: FileKey | list[FileKey] | None = None  # files whose first row is a header, whatever it looks like
    no_header: FileKey | list[FileKey] | None = None  # files whose first row is data, such as [edges]
    unknown_nodes: Literal["add", "drop"] | None = None  # by default an unknown id is an error
    repeated_edges: Literal["sum", "first"] | None = None  # by default rows that repeat an edge must agree
    invalid_smiles: Literal["drop"] | None = None  # by default a row that holds no molecule is an error

    @model_validator(mode="after")
    def _check_one_source_of_edges(self) -> Self:
        advice = "Give either dataset.edges=FILE (a table) or dataset.graph=FILE (a graph file)."
        if self.tables is not None:
            return self._check_nothing_beside_tables()
        if self.smiles is not None:
            if self.given.keys() != {"graphs"}:
                raise UserError("dataset.smiles names a column of dataset.graphs=FILE, and goes with no other file.")
            return self
        if self.edges is None and self.graph is None and self.graphs is not None:
            raise MissingSetting("Give dataset.smiles=COLUMN for a table of molecules, or dataset.edges=FILE.")
        if self.edges is None and self.graph is None:
            raise MissingSetting(advice)
        if self.edges is not None and self.graph is not None:
            raise UserError(advice)
        return self

    def _check_nothing_beside_tables(self) -> Self:
        of_one_table = ("types", "id", "source", "destination", "weight", "split", "header", "no_header", "sheets")
        for key in (*FILE_KEYS, *of_one_table, "graph_id", "smiles"):
            if getattr(self, key) is not None:
                raise UserError(f"dataset.{key} does not go with dataset.tables. That file has each table's options.")
        return self

    @model_validator(mode="after")
    def _check_types(self) -> Self:
        if self.types is not None and len(_as_list(self.types)) not in (1, 2):
            raise UserError("dataset.types names the two ends of an edge. For more types, use dataset.tables=FILE.")
        if self.two_types and (self.graph_id is not None or self.smiles is not None or self.series is not None):
            raise UserError("dataset.types is for one graph, and not for a set of graphs or a series.")
        return self

    @model_validator(mode="after")
    def _check_headers(self) -> Self:
        for key in _as_list(self.header):
            if key in _as_list(self.no_header):
                raise UserError(f"{key} is in both dataset.header and dataset.no_header.")
        return self

    def with_absolute_paths(self, cwd: Path) -> Self:
        """The file of `tables` is read now, so that a job's config names every file that the job reads."""
        paths: dict[str, object] = {key: str(cwd / path) for key, path in self.paths.items()}
        if isinstance(self.tables, str):
            paths["tables"] = Tables.read(cwd / Path(self.tables).expanduser())
        elif self.tables is not None:
            paths["tables"] = self.tables.with_absolute_paths(cwd)
        return self.model_copy(update=paths)

    @property
    def two_types(self) -> list[str] | None:
        names = _as_list(self.types)
        return names if len(set(names)) == 2 else None

    @property
    def has_labels(self) -> bool:
        return bool(self.target_columns)

    @property
    def has_series(self) -> bool:
        return self.series is not None

    @property
    def given(self) -> dict[str, str]:
        """The files and frames that were given, by their keys."""
        return {key: getattr(self, key) for key in FILE_KEYS if getattr(self, key) is not None}

    @property
    def paths(self) -> dict[str, Path]:
        """Those of them that are files."""
        return {key: Path(name).expanduser() for key, name in self.given.items() if name != IN_MEMORY}

    @property
    def target_columns(self) -> list[str]:
        return _as_list(self.to_predict)

    @property
    def chosen_columns(self) -> list[str]:
        return _as_list(self.columns)

    @property
    def ignored_columns(self) -> list[str]:
        return _as_list(self.ignore)

    @property
    def typed_columns(self) -> dict[str, list[str]]:
        """The columns whose type the user has stated, by the key that lists them."""
        return {key: _as_list(getattr(self, key)) for key in ("categories", "numbers", "dates", "text")}

    @property
    def listed_columns(self) -> list[str]:
        """The columns in any of the lists. None of them is given a role for its name alone."""
        typed = [name for names in self.typed_columns.values() for name in names]
        return self.ignored_columns + self.chosen_columns + typed

    @property
    def gap_words(self) -> list[str] | None:
        return None if self.gaps is None else _as_list(self.gaps)

    @property
    def named_columns(self) -> list[str]:
        """Every column name that the user typed. A row that holds one of them is a header."""
        roles = (self.id, self.source, self.destination, self.weight, self.split, self.graph_id, self.smiles, self.time)
        return self.target_columns + self.listed_columns + [str(name) for name in roles if name is not None]

    def may_have_header(self, key: FileKey) -> bool:
        return key not in _as_list(self.no_header)

    def sheet_of(self, key: str) -> str | None:
        return next((str(sheet) for file, sheet in (self.sheets or {}).items() if file == key), None)

    def stated_header(self, key: FileKey) -> bool | None:
        """Whether a file has a header, if the user has said."""
        if key in _as_list(self.header):
            return True
        return None if self.may_have_header(key) else False


def _as_list(names: object) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in names] if isinstance(names, list) else [str(names)]
