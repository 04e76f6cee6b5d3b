"""GraphML, GML and NumPy archives, turned into tables of nodes and edges."""

import logging
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np

from gnnbench.data.files import limits
from gnnbench.data.files.features.feature_matrix import FeatureMatrix
from gnnbench.data.files.graphs.archives import read_archive
from gnnbench.data.files.reading.layout import open_text
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.reading.table_files import GRAPH_SUFFIXES, reading
from gnnbench.data.files.request import Request
from gnnbench.data.files.words import fold
from gnnbench.errors import UserError

if TYPE_CHECKING:
    import networkx as nx

log = logging.getLogger(__name__)


class GraphFile(NamedTuple):
    nodes: Table  # its first column holds the ids
    edges: Table  # its first two columns hold the ends
    features: FeatureMatrix | None = None  # of the nodes, if they came as an array
    splits: np.ndarray | None = None  # as `Labels.splits`, for the nodes
    mask_names: tuple[str, ...] = ()


def read_graph(request: Request) -> GraphFile:
    """Read the file that `dataset.graph` names."""
    if "graph" in request.frames:
        return _from_networkx(request.frames["graph"], "the NetworkX graph", request)
    path = request.settings.paths["graph"]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in GRAPH_SUFFIXES:
        raise UserError(f"{path}: dataset.graph takes .graphml, .gml, .mtx or .npz. Give a table as dataset.edges.")
    is_archive = suffix == ".npz"
    limits.check_file(path, "dataset.graph", limits.TABLE_BYTES if is_archive else limits.DOCUMENT_BYTES)
    try:
        with reading(path):
            graph = _from_archive(path, request) if is_archive else _from_markup(path, suffix, request)
    except (ValueError, KeyError, TypeError, ParseError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be read as {suffix[1:]}: {error}") from None
    if not graph.edges.num_rows:
        raise UserError(f"{path} has no edges.")
    return graph


def _from_archive(path: Path, request: Request) -> GraphFile:
    archive = read_archive(path, request)
    nodes = Table.of(f"{path} (nodes)", archive.node_columns)
    edges = Table.of(f"{path} (edges)", archive.edge_columns)
    return GraphFile(nodes, edges, archive.features, archive.splits, archive.mask_names)


def _from_markup(path: Path, suffix: str, request: Request) -> GraphFile:
    import networkx as nx  # slow to import, and only these files need it

    try:
        if suffix == ".graphml":
            graph = nx.read_graphml(path, force_multigraph=True)
        else:
            with open_text(path) as file:
                # NetworkX refuses an edge that is listed twice unless the file allows for it.
                text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", file.read(), count=1)
            graph = nx.parse_gml(text, label=None)
    except nx.NetworkXError as error:
        raise ValueError(error) from None
    return _from_networkx(graph, str(path), request)


def _from_networkx(graph: "nx.Graph", name: str, request: Request) -> GraphFile:
    if not graph.number_of_edges():
        raise UserError(f"{name} has no edges.")
    if graph.is_directed() and not request.settings.directed:
        log.warning("%s is directed, but is read as undirected unless dataset.directed=true.", name)

    node_ids = {"id": [str(node) for node in graph.nodes]}
    node_rows = [attributes for _, attributes in graph.nodes(data=True)]
    edges = list(graph.edges(data=True))
    ends = {"source": [str(source) for source, _, _ in edges], "target": [str(target) for _, target, _ in edges]}
    edge_rows = [attributes for _, _, attributes in edges]
    return GraphFile(
        _table(f"{name} (nodes)", node_ids, node_rows, graph.graph.get("node_default", {})),
        _table(f"{name} (edges)", ends, edge_rows, graph.graph.get("edge_default", {})),
    )


def _table(
    file: str, id_columns: Mapping[str, list[str]], rows: Sequence[dict[str, object]], defaults: dict[str, object]
) -> Table:
    """Make a table of the ids and then the attributes. A column of ids is renamed if an attribute has its name."""
    names = dict.fromkeys(name for row in [*rows, defaults] for name in row)
    folded_names = {fold(str(name)) for name in names}
    columns = {}
    for name, ids in id_columns.items():
        columns[f"graph_{name}" if name in folded_names else name] = ids
    for name in names:
        cells = [row.get(name, defaults.get(name)) for row in rows]
        if any(isinstance(cell, dict) for cell in cells):
            log.info("%s: left out (nested): %s", file, name)
        else:
            columns[str(name)] = list(map(_as_text, cells))
    return Table.of(file, columns)


def _as_text(cell: object) -> str:
    if hasattr(cell, "tolist"):  # an array or tensor would print only its ends
        cell = cell.tolist()
    elif isinstance(cell, list | tuple):
        cell = [item.item() if isinstance(item, np.generic) else item for item in cell]
    return "" if cell is None else str(cell)
