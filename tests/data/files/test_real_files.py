"""Published graphs, in the files that their keepers saved."""

import os
from pathlib import Path

import pytest

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_files

POLBOOKS = "nodes=political-books-nodes.csv target=political_ideology"
QUAKERS = "nodes=quaker-nodes.csv target=gender"
TWITCH = "edges=ENGB_edges.csv nodes=ENGB_target.csv features=ENGB_features.json target=mature"
WIKI = "edges=chameleon_edges.csv nodes=chameleon_target.csv features=chameleon_features.json target=target"
AIRPORTS = "edges=usa-airports.edgelist nodes=labels-usa-airports.txt target=label"

# The sizes are of nodes, listed edges, features, and classes or time steps.
CASES = [
    ("cora-linqs", "edges=cora.cites nodes=cora.content target=-1", (2708, 10556, 1433, 7)),
    ("twitch-engb", TWITCH, (7126, 70648, 2548, 2)),
    ("wiki-chameleon", WIKI, (2277, 62792, 3132, 1)),
    ("usa-airports", AIRPORTS, (1190, 27198, 0, 4)),
    ("polbooks", f"edges=political-books-edges.csv {POLBOOKS}", (105, 882, 457, 3)),
    ("polbooks", f"graph=political-books-network.graphml {POLBOOKS}", (105, 882, 2 * 457, 3)),
    ("quakers", f"edges=quaker-edges.csv {QUAKERS}", (96, 324, 715, 2)),
    ("quakers", f"graph=quakers-network.graphml {QUAKERS}", (96, 324, 715, 2)),
    ("football", "graph=football.gml target=value", (115, 1226, 413, 12)),
    ("chickenpox", "edges=hungary_county_edges.csv series=hungary_chickenpox.csv", (20, 102, 0, 522)),
    ("los-loop", "edges=los_adj.csv series=los_speed.csv", (207, 2833, 0, 2016)),
    ("facebook-pages", "edges=edges.csv.gz nodes=target.csv target=page_type", (22470, 341825, 16384, 4)),
    ("lastfm-asia", "edges=edges.csv nodes=target.csv target=target", (7624, 55612, 0, 18)),
    ("tolokers", "edges=edges.csv.gz nodes=nodes.tsv target=banned", (11758, 1038000, 10, 2)),
    ("wiki-chameleon-npz", "graph=chameleon_filtered.npz target=y", (890, 17708, 2325, 5)),
]


@pytest.mark.parametrize(("name", "options", "sizes"), CASES, ids=[case[0] for case in CASES])
def test_loads(name, options, sizes, monkeypatch):
    folder = Path(os.environ.get("GNNBENCH_DATA", ""), "user-files", name)
    if not folder.is_dir():
        pytest.skip(f"needs $GNNBENCH_DATA/user-files/{name}")
    monkeypatch.chdir(folder)
    dataset = read_files(FileSettings(**dict(option.split("=") for option in options.split())))
    width = 0 if dataset.x is None else dataset.x.shape[1]
    last = len(dataset.labels.names if dataset.labels else dataset.series)
    assert (dataset.num_nodes, dataset.edge_index.shape[1], width, last) == sizes
