"""The entry point of `dataset=files`."""

from pathlib import Path
from typing import Any

from gnnbench.data.dataset import Dataset
from gnnbench.data.files.assembly import assemble
from gnnbench.data.files.options import PATH_OPTIONS, File, Name, Names, Options, as_list


def read_files(
    *,
    edges: File = None,
    nodes: File = None,
    features: File = None,
    graph: File = None,
    graphs: File = None,
    series: File = None,
    target: Names = None,
    kind: str | None = None,
    directed: bool = False,
    id: Name = None,
    source: Name = None,
    destination: Name = None,
    weight: Name = None,
    split: Name = None,
    graph_id: Name = None,
    time: Name = None,
    date_format: str | None = None,
    columns: Names = None,
    ignore: Names = None,
    categories: Names = None,
    no_header: Names = None,
    unknown_nodes: str | None = None,
    repeated_edges: str | None = None,
    task: str | None = None,
    encoding: dict[str, Any] | None = None,
) -> Dataset:
    """Reads a user's files. `conf/dataset/files.yaml` describes the options.

    `task` says which table holds the target; without it, the other options decide. With the `encoding`
    of an earlier data set, features and classes come out as they did there, and the target may be absent.
    """
    files = zip(PATH_OPTIONS, (edges, nodes, features, graph, graphs, series), strict=True)
    options = Options(
        task=task or ("forecast" if series else "node" if graph_id is None else "graph"),
        paths={key: Path(str(path)).expanduser() for key, path in files if path is not None},
        target=as_list(target),
        kind=kind,
        directed=directed,
        id=id,
        source=source,
        destination=destination,
        weight=weight,
        split=split,
        graph_id=graph_id,
        time=time,
        date_format=date_format,
        columns=as_list(columns),
        ignore=as_list(ignore),
        categories=as_list(categories),
        no_header=as_list(no_header),
        unknown_nodes=unknown_nodes,
        repeated_edges=repeated_edges,
        saved=encoding or {},
    )
    return assemble(options)
