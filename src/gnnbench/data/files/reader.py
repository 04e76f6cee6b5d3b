"""The entry point of `dataset=files`."""

from collections.abc import Mapping
from pathlib import Path

from gnnbench.data.dataset import Dataset
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.assembly import assemble
from gnnbench.data.files.encoding import Encoding
from gnnbench.data.files.molecules.molecule_table import read_molecules
from gnnbench.data.files.request import Request
from gnnbench.data.files.typed_tables import read_typed_tables, tables_for_types
from gnnbench.data.settings import Needs
from gnnbench.data.table_settings import Tables


def read_files(
    settings: FileSettings,
    *,
    needs: Needs | None = None,
    encoding: Encoding | None = None,
    frames: Mapping[str, object] | None = None,
) -> Dataset:
    """Read a user's files.

    `needs` says which table holds the target; without it, the settings decide. With the `encoding` of an earlier
    data set, features and classes come out as they did there, and the target may be absent. `frames` stand in
    for the files of their keys.
    """
    request = Request(settings, needs or _implied_needs(settings), encoding or {}, frames or {})
    if settings.smiles is not None:
        return read_molecules(request)
    tables = settings.with_absolute_paths(Path.cwd()).tables or tables_for_types(request)
    return read_typed_tables(tables, request) if isinstance(tables, Tables) else assemble(request)


def _implied_needs(settings: FileSettings) -> Needs:
    if settings.has_series:
        return Needs("forecast", labels_on=None, series=True)
    if settings.graph_id is not None or settings.smiles is not None:
        return Needs("graph", labels_on="graph", series=False)
    return Needs("node", labels_on="node", series=False)
