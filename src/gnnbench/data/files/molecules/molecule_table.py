"""A table with a SMILES string in each row, read as a set of graphs."""

import logging
import re
from dataclasses import replace

import numpy as np

from gnnbench.data.dataset import Dataset
from gnnbench.data.file_settings import ColumnName, FileSettings
from gnnbench.data.files import limits
from gnnbench.data.files.choices import with_choices
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.files.features.columns import check_names
from gnnbench.data.files.features.graph_features import add_graph_features, asked_for_columns
from gnnbench.data.files.labels import labels_in_rows, read_labels
from gnnbench.data.files.molecules.molecule_graphs import FEATURE_NAMES, MoleculeGraphs
from gnnbench.data.files.molecules.smiles import InvalidSmiles, is_molecule, parse, quiet_rdkit, require_rdkit
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import open_table
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import first_few, fold, is_id_name
from gnnbench.errors import UserError

log = logging.getLogger(__name__)

MAX_ATOMS = 10_000_000  # whose features and bonds take 3 GB
QUOTED_CHARACTERS = 60  # of a SMILES string, in a message
MOST_ROWS_NAMED = 20
SETTINGS_FOR_EDGE_TABLES = (
    *("directed", "source", "destination", "weight", "graph_id"),
    *("id_case", "unknown_nodes", "repeated_edges"),
)


def read_molecules(request: Request) -> Dataset:
    """Read `dataset.graphs`. Each row is a graph, with atoms for nodes and bonds for edges."""
    settings = request.settings
    require_rdkit("dataset.smiles")
    _refuse_idle_settings(settings)
    table = _open(request)
    smiles_column = _one_column(table, settings.smiles, "smiles")
    table.used.add(smiles_column)
    id_column = _id_column(table, smiles_column, settings)
    table.used.add(id_column)
    message = "%s: the molecules are in '%s', and their ids in '%s' (dataset.id)"
    log.info(message, table.name, table.names[smiles_column], table.names[id_column])

    # The molecules take longest, so the labels and the settings are checked first.
    encoding: Encoding = {"id": table.names[id_column]}
    labels, encoding["target"] = read_labels(table, "graph", request)
    if not request.saved:
        check_names([table], [], settings)
        _refuse_listed_roles(table, settings)
        _set_aside_unlisted_columns(table, settings)

    data, rows = _molecules(table, smiles_column, settings)
    data = replace(
        data,
        labels=labels_in_rows(labels, rows),
        smiles=table.text(smiles_column)[rows],
        graph_ids=table.text(id_column)[rows],
    )
    graph_of_row = np.full(table.num_rows, -1)
    graph_of_row[rows] = np.arange(len(rows))
    data = add_graph_features(data, table, graph_of_row, request, encoding)
    data = with_choices(data, encoding, request)
    # These come from the structure alone, so none is a copy of the target, however well it predicts it.
    return replace(data, requested_features=data.requested_features + FEATURE_NAMES)


def _refuse_idle_settings(settings: FileSettings) -> None:
    for key in SETTINGS_FOR_EDGE_TABLES:
        if getattr(settings, key) != FileSettings.model_fields[key].default:
            raise UserError(f"dataset.{key} is for tables of nodes and edges, so it does not go with dataset.smiles.")


def _open(request: Request) -> Table:
    """Open the table. The first row of a .smi file is all text like a header, but it holds a molecule."""
    table = open_table("graphs", request)
    name = str(request.settings.smiles)
    if not table.has_header or table.get(name) is not None:
        return table
    position = int(name) if re.fullmatch(r"-?\d+", name) else 0
    is_in_table = -len(table.names) <= position < len(table.names)
    if is_in_table and is_molecule(table.names[position]):
        return open_table("graphs", request, has_header=lambda layout: False)
    return table


def _one_column(table: Table, name: ColumnName | None, key: str) -> int:
    columns = table.find(name, key)
    if len(columns) > 1:
        names = first_few([table.names[column] for column in columns])
        raise UserError(f"{table.file}: dataset.{key} takes one column, and '{name}' fits {names}.")
    return columns[0]


def _id_column(table: Table, smiles_column: int, settings: FileSettings) -> int:
    """Return the column that names the rows of predictions. Ids may repeat, as a molecule may be measured twice."""
    if settings.id is not None:
        return _one_column(table, settings.id, "id")
    named_otherwise = table.match(settings.named_columns)
    free = [column for column in table.unused_columns if column not in named_otherwise]
    called_id = [column for column in free if is_id_name(table.names[column])]
    called_name = [column for column in free if fold(table.names[column]).split("_")[-1] == "name"]
    for column in called_id + called_name:
        if (table.text(column) != "").all():
            return column
    return smiles_column


def _refuse_listed_roles(table: Table, settings: FileSettings) -> None:
    for key, names in {"columns": settings.chosen_columns, **settings.typed_columns}.items():
        for name in names:
            if table.get(name) in table.used:
                raise UserError(
                    f"{table.file}: '{name}' holds the molecules, their ids, the target or the split, "
                    f"so it is no feature. Take it out of dataset.{key}."
                )


def _set_aside_unlisted_columns(table: Table, settings: FileSettings) -> None:
    """Further columns are often other measurements, which would flatter the score and which new molecules lack."""
    listed = {*asked_for_columns(table, settings), *table.match(settings.ignored_columns)}
    unlisted = [column for column in table.unused_columns if column not in listed]
    if unlisted:
        names = first_few([table.names[column] for column in unlisted], most=12)
        log.info("%s: left out (unless in dataset.columns): %s", table.name, names)
    table.used.update(unlisted)


def _molecules(table: Table, column: int, settings: FileSettings) -> tuple[Dataset, np.ndarray]:
    """Return the graphs, and the row of each."""
    graphs = MoleculeGraphs()
    rows = []
    reasons = {}  # by row, why it holds no molecule
    with quiet_rdkit():
        for row, smiles in enumerate(table.text(column)):
            try:
                molecule = parse(smiles)
            except InvalidSmiles as error:
                reasons[row] = str(error)
                continue
            graphs.add(molecule)
            rows.append(row)
            limits.check(f"{table.file}, up to data row {row + 1:,},", graphs.num_atoms, MAX_ATOMS, "atoms")
    if reasons:
        _report_invalid(table, column, reasons, settings)
    return graphs.dataset(), np.array(rows)


def _report_invalid(table: Table, column: int, reasons: dict[int, str], settings: FileSettings) -> None:
    """Refuse the rows that hold no molecule, or warn that they are dropped."""
    first_row = min(reasons)
    cell = table.cell(column, first_row)
    if len(cell) > QUOTED_CHARACTERS:
        cell = cell[:QUOTED_CHARACTERS] + "..."
    first = f"{table.at(column, first_row)}: '{cell}' is not a molecule ({reasons[first_row]})."
    if len(reasons) == table.num_rows:
        raise UserError(f"{first} No row of this column is one. Check dataset.smiles.")
    numbers = first_few([str(row + 1) for row in reasons], MOST_ROWS_NAMED)
    count = f"{len(reasons):,} of {table.num_rows:,} (data rows: {numbers})"
    if settings.invalid_smiles != "drop":
        raise UserError(
            f"{first} Rows like this: {count}. Correct them, or go on without them: dataset.invalid_smiles=drop"
        )
    log.warning("%s Rows like this are dropped: %s.", first, count)
