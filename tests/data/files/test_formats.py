"""One tiny graph through every format and dialect."""

import duckdb
import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gnnbench.data.dataset import fingerprint
from gnnbench.data.files import limits
from gnnbench.errors import UserError

NODES = "id,age,member,y\n0,1.5,1,0\n1,2.5,0,1\n2,,1,1\n3,-4,0,\n"
EDGES = "source,target,weight\n0,1,0.5\n1,2,2\n3,2,1.5\n"
X = np.array([[1.5, 1], [2.5, 0], [np.nan, 1], [-4, 0]])


def check(dataset):
    np.testing.assert_array_equal(dataset.x, X.astype(np.float32), strict=True)
    assert dataset.unscaled.tolist() == [True, False]
    assert dataset.edge_index.tolist() == [[0, 1, 2, 1, 2, 3], [1, 2, 3, 0, 1, 2]]
    assert dataset.edge_weight.tolist() == [0.5, 2, 1.5] * 2
    assert dataset.edge_attr is None
    assert dataset.labels.y.tolist() == [0, 1, 1, -1]
    assert dataset.labels.names == ["0", "1"]
    assert dataset.node_ids.tolist() == ["0", "1", "2", "3"]


def header(text, change):
    first, rest = text.split("\n", 1)
    return f"{change(first)}\n{rest}"


DIALECTS = {
    "plain": lambda t: t,
    "tabs": lambda t: t.replace(",", "\t"),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "aligned": lambda t: t.replace(",,", ",NA,").replace(",\n", ",NA\n").replace(",", "   "),
    "windows": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "mixed line ends": lambda t: t.replace("\n", "\r\n", 2),
    "headers": lambda t: header(t, lambda first: first.upper().replace(",", " , ")),
    "spaces": lambda t: t.replace(",", ", "),
    "empty rows": lambda t: t.replace("\n", "\n\n  \n", 2) + "," * t.split("\n")[0].count(",") + "\n",
    "title": lambda t: "My graph\n\n" + t,
    "padded title": lambda t: "My graph" + "," * t.split("\n")[0].count(",") + "\n" + t,
    "comments": lambda t: "# Made: today, by me\n# Size: 4\n" + t,
    "trailing separator": lambda t: t.replace("\n", ",\n"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(read, dialect):
    check(read(nodes=DIALECTS[dialect](NODES), edges=DIALECTS[dialect](EDGES), target="y"))


def test_no_headers(read):
    check(read(nodes=NODES.split("\n", 1)[1], edges=EDGES.split("\n", 1)[1], target=-1))


@pytest.mark.parametrize("separator", ["\t", ";"])
def test_commas_in_names(read, separator):
    edges = "from|to\nRoe, Al|Poe, Bo\nRoe, Al|Doe, Cy\n".replace("|", separator)
    dataset = read(edges=edges, nodes='name\n"Roe, Al"\n"Poe, Bo"\n"Doe, Cy"\nX Y\n', task="link")
    assert dataset.edge_index[:, :2].tolist() == [[0, 0], [1, 2]]


def test_gzip_and_odd_paths(read, write):
    write("y=1/it's 1.csv.gz", "not,this\n")
    check(read(nodes=write("y=1/it's [1].csv.gz", NODES), edges=write("é.CSV.gz", EDGES), target="y"))


def test_parquet(read, write, tmp_path):
    for name, text in {"nodes": NODES, "edges": EDGES}.items():
        duckdb.read_csv(str(write(f"{name}.csv", text))).write_parquet(str(tmp_path / f"{name}.parquet"))
    check(read(nodes=tmp_path / "nodes.parquet", edges=tmp_path / "edges.parquet", target="y"))


@pytest.mark.parametrize("labelled", [False, True])
def test_matrix(read, labelled):
    matrix = "0,0.5,0,0\n0.5,0,2,0\n0,2,0,1.5\n0,0,1.5,0\n"
    if labelled:
        matrix = ",3,2,1,0\n0,0,0,0.5,0\n1,0,2,0,0.5\n2,1.5,0,2,0\n3,0,1.5,0,0\n"
    check(read(nodes=NODES, edges=matrix, target="y"))


@pytest.mark.parametrize(
    "features",
    [
        "id,age,member\n3,-4,0\n1,2.5,0\n2,,1\n0,1.5,1\n",
        "id,feature,value\n0,age,1.5\n1,age,2.5\n2,age,\n3,age,-4\n0,member,1\n2,member,1\n",
    ],
    ids=["wide", "long"],
)
def test_feature_tables(read, features):
    check(read(nodes="id,y\n0,0\n1,1\n2,1\n3,\n", edges=EDGES, features=features, target="y"))


@pytest.mark.parametrize("suffix", ["graphml", "gml"])
def test_graph_files(read, tmp_path, suffix):
    graph = nx.Graph()
    for node, (age, member) in enumerate(X.tolist()):
        data = {"age": age, "member": int(member), "y": [0, 1, 1, np.nan][node]}
        graph.add_node(node, **{name: value for name, value in data.items() if value == value})
    graph.add_weighted_edges_from([(0, 1, 0.5), (1, 2, 2.0), (3, 2, 1.5)])
    getattr(nx, f"write_{suffix}")(graph, path := tmp_path / f"graph.{suffix}")
    check(read(graph=path, target="y"))


def test_archive(read, tmp_path):
    edges = {"edge_index": [[0, 1, 3], [1, 2, 2]], "edge_weight": [0.5, 2, 1.5]}
    masks = {f"{split}_mask": np.arange(4) == i for i, split in enumerate(("train", "val", "test"))}
    np.savez(path := tmp_path / "graph.npz", x=X, y=[0, 1, 1, -1], **edges, **masks)
    check(dataset := read(graph=path, target="y"))
    assert dataset.labels.splits.tolist() == [[0, 1, 2, -1]]
    assert fingerprint(read(graph=path, target="y", encoding=dataset.encoding)) == fingerprint(dataset)


def test_sparse_archive(read, tmp_path):
    matrix = {"data": [1, 1], "indices": [1, 7], "indptr": [0, 1, 2, 2, 2, 2, 2, 2, 2], "shape": [8, 8]}
    arrays = {f"{prefix}_{name}": matrix[name] for prefix in ("adj", "attr") for name in matrix}
    np.savez(path := tmp_path / "graph.npz", **arrays)
    dataset = read(graph=path, task="link", directed=True)
    assert dataset.edge_index.tolist() == np.array(dataset.x.nonzero()).tolist() == [[0, 1], [1, 7]]


def test_archive_is_never_unpickled(read, tmp_path):
    np.savez(path := tmp_path / "graph.npz", edge_index=np.array([{}]))
    with pytest.raises(UserError, match="allow_pickle"):
        read(graph=path, task="link")


@pytest.mark.parametrize("name", ["a.graphml", "a.gml", "a.npz", "a.parquet", "a.json"])
def test_broken_files(read, write, name):
    key = {"a.parquet": "edges", "a.json": "features"}.get(name, "graph")
    options = {"edges": EDGES} if key == "features" else {}
    with pytest.raises(UserError, match=name):
        read(**options, **{key: write(name, "<not what it [ says")}, task="link")


def test_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 2)
    with pytest.raises(UserError, match="3 columns, and the limit is 2"):
        read(edges=EDGES, task="link")
    monkeypatch.setattr(limits, "TABLE_BYTES", 10)
    with pytest.raises(UserError, match="bytes, and the limit is 10"):
        read(edges=EDGES, task="link")


@settings(max_examples=10, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    ids=st.lists(st.text("07aé字,;'\"#. ", min_size=1).map(str.strip).filter(bool), min_size=2, unique=True),
    separator=st.sampled_from(",;\t"),
    data=st.data(),
)
def test_any_ids_and_edges_come_back(read, ids, separator, data):
    pairs = data.draw(st.lists(st.tuples(st.sampled_from(ids), st.sampled_from(ids)), min_size=1))

    def table(*rows):
        return "".join(separator.join('"' + c.replace('"', '""') + '"' for c in row) + "\n" for row in rows)

    nodes = table(("id", "y"), *((id, "ab"[i % 2]) for i, id in enumerate(ids)))
    dataset = read(nodes=nodes, edges=table(("source", "target"), *pairs), target="y")
    assert dataset.node_ids.tolist() == ids
    both_ways = {*pairs, *((b, a) for a, b in pairs)}
    assert sorted(map(tuple, dataset.node_ids[dataset.edge_index.T])) == sorted(both_ways)
