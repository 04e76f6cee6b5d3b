"""GraphML, GML and NumPy archives, turned into tables of nodes and edges."""

import logging
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
import scipy.sparse as sp

from gnnbench.data.files import limits
from gnnbench.data.files.columns import Block
from gnnbench.data.files.layout import open_text
from gnnbench.data.files.options import Options
from gnnbench.data.files.table import Table
from gnnbench.data.files.table_files import reading
from gnnbench.data.files.words import fold, some
from gnnbench.data.masks import part_of_mask, splits_of_masks
from gnnbench.errors import UserError

log = logging.getLogger(__name__)


class GraphFile(NamedTuple):
    nodes: Table  # its first column holds the ids
    edges: Table  # its first two columns hold the ends
    x: Block | None = None
    splits: np.ndarray | None = None  # as `Labels.splits`, for the nodes
    mask_names: tuple[str, ...] = ()


def read_graph(options: Options) -> GraphFile:
    path = options.paths["graph"]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in (".graphml", ".gml", ".npz"):
        raise UserError(f"{path}: dataset.graph takes .graphml, .gml or .npz. Give a table as dataset.edges.")
    limits.check_file(path, "dataset.graph", limits.TABLE_BYTES if suffix == ".npz" else limits.DOCUMENT_BYTES)
    try:
        with reading(path):
            graph = _archive(path, options) if suffix == ".npz" else _markup(path, suffix, options)
    except (ValueError, KeyError, TypeError, ParseError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be read as {suffix[1:]}: {error}") from None
    if not graph.edges.num_rows:
        raise UserError(f"{path} has no edges.")
    return graph


def _markup(path: Path, suffix: str, options: Options) -> GraphFile:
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
    if graph.is_directed() and not options.directed:
        log.warning("%s is directed, but is read as undirected unless dataset.directed=true.", path)
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    ids = {"id": [str(node) for node, _ in nodes]}
    ends = {"source": [str(edge[0]) for edge in edges], "target": [str(edge[1]) for edge in edges]}
    return GraphFile(
        _table(f"{path} (nodes)", ids, [data for _, data in nodes], graph.graph.get("node_default", {})),
        _table(f"{path} (edges)", ends, [edge[2] for edge in edges], graph.graph.get("edge_default", {})),
    )


def _table(file: str, ids: Mapping[str, list[str]], rows: Sequence[dict[str, Any]], defaults: dict[str, Any]) -> Table:
    names = list(dict.fromkeys([*(name for row in rows for name in row), *defaults]))
    taken = set(map(fold, names))
    columns: dict[str, Any] = {f"graph_{name}" if name in taken else name: ids[name] for name in ids}
    for name in names:
        cells = [row.get(name, defaults.get(name)) for row in rows]
        if any(isinstance(cell, dict | list) for cell in cells):
            log.info("%s: left out (nested): %s", file, name)
        else:
            columns[name] = ["" if cell is None else str(cell) for cell in cells]
    return Table.of(file, columns)


def _archive(path: Path, options: Options) -> GraphFile:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check(str(path), size, limits.TABLE_BYTES, "bytes when unpacked")
    with np.load(path, allow_pickle=False) as arrays:
        unread = list(arrays)

        def take(*names: str) -> Any:
            name = next((name for name in names if name in unread), None)
            return None if name is None else arrays[unread.pop(unread.index(name))]

        def sparse(prefix: str) -> sp.csr_array | None:
            if f"{prefix}_indptr" not in unread:
                return None
            data, indices, indptr, shape = (take(f"{prefix}_{p}") for p in ("data", "indices", "indptr", "shape"))
            matrix = sp.csr_array((data, indices, indptr), shape=tuple(shape), dtype=np.float32)
            matrix.check_format()
            return matrix

        if (adjacency := sparse("adj")) is not None:
            entries = adjacency.tocoo()
            ends, weight = np.stack(entries.coords), entries.data
        else:
            by_row = "edge_index" not in unread
            ends, weight = take("edge_index", "edges"), take("edge_weight")
            ends = ends.T if ends is not None and by_row and ends.shape[-1:] == (2,) else ends
        if ends is None or ends.ndim != 2 or len(ends) != 2 or ends.dtype.kind not in "iu":
            raise ValueError(f"it needs integer edge_index [2, E] or edges [E, 2], and has {some(list(arrays))}")
        x = sparse("attr") if "attr_indptr" in unread else take("x", "node_features")
        y = take("y", "node_labels", "labels") if options.target else None
        edges = {"source": ends[0], "target": ends[1], **_columns("weight", weight)}
        edges |= _columns("edge_attr", take("edge_attr"))
        per_node = [part for part in (x, y, adjacency) if part is not None]
        num_nodes = per_node[0].shape[0] if per_node else int(ends.max(initial=0)) + 1
        limits.check(str(path), num_nodes, limits.NODES, "nodes")
        nodes = {"id": np.arange(num_nodes)}
        if y is not None:  # -1 is the usual mark of a node with no class
            nodes |= _columns("y", np.where(y == -1, "", y.astype(str)) if y.dtype.kind == "i" else y)
        mask_names = tuple(name for name in unread if part_of_mask(name) and options.task == "node")
        splits = splits_of_masks({name: take(name) for name in mask_names}, num_nodes)
    for table, length in ((nodes, num_nodes), (edges, ends.shape[1])):
        if wrong := [name for name, column in table.items() if column.shape != (length,)]:
            raise ValueError(f"{some(wrong)} should have {length} rows")
    if unread:
        log.info("%s: left out: %s", path.name, some(unread))
    tables = Table.of(f"{path} (nodes)", nodes), Table.of(f"{path} (edges)", edges)
    return GraphFile(*tables, None if x is None else _block(x), splits, mask_names)


def _columns(name: str, array: np.ndarray | None) -> dict[str, np.ndarray]:
    """An array [R] or [R, K] as the columns `name` or `name_0`, `name_1`, ..."""
    if array is None:
        return {}
    array = array.astype(str).astype(object).reshape(len(array), -1)
    return {name if array.shape[1] == 1 else f"{name}_{i}": column.copy() for i, column in enumerate(array.T)}


def _block(x: np.ndarray | sp.csr_array) -> Block:
    x = x.astype(np.float32)
    if x.ndim != 2 or np.isinf(x if isinstance(x, np.ndarray) else x.data).any():
        raise ValueError("its node features should be finite numbers [N, F]")
    names = [f"x_{column}" for column in range(x.shape[1])]
    if isinstance(x, np.ndarray):
        return Block(x, ((x != 0) & (x != 1)).any(axis=0), names)
    return Block(x, np.isin(np.arange(x.shape[1]), x.indices[(x.data != 0) & (x.data != 1)]), names)
