import json
import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

from gnnbench.data.dataset import fingerprint
from gnnbench.data.files import read_pairs
from gnnbench.errors import UserError

ROOT = Path(__file__).parents[3]
NODES = "id,name,city,age,topic\n007,Ann,Rome,30,x\n7,Bo,Oslo,41,y\nc,Cy,Rome,,\nd,Di,Oslo,25,x\n"
EDGES = "from,to\n007,7\n7,c\nd,c\n"
GRAPH = {"nodes": NODES, "edges": EDGES, "target": "topic"}


def stored(dataset):
    return json.loads(json.dumps(dataset.encoding, sort_keys=True))


def test_imports_no_torch():
    code = "import sys, gnnbench.data.files; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_flows_that_differ_by_direction_are_directed_edges(read):
    flows = "from,to,weight\n" + "".join(f"a{k},b{k},2\nb{k},a{k},3\n" for k in range(10))
    dataset = read(edges=flows, task="link")
    assert dataset.directed and sorted(dataset.edge_weight) == [2] * 10 + [3] * 10
    assert read(edges="from,to,weight\na0,b0,2\n", task="link", encoding=stored(dataset)).directed
    for unclear in ({"edges": flows, "directed": False}, {"edges": flows + "a0,b0,2\n"}):
        with pytest.raises(UserError, match="give one edge different values"):
            read(**unclear, task="link")


def test_example(read):
    dataset = read(edges=ROOT / "examples/edges.csv", nodes=ROOT / "examples/nodes.csv", target="topic")
    assert (dataset.x.shape, len(dataset.labels.known)) == ((150, 6), 130)


def test_columns_are_encoded_and_reported(read, caplog):
    caplog.set_level(logging.INFO)
    dataset = read(**GRAPH)
    np.testing.assert_array_equal(dataset.x, [[0, 1, 30], [1, 0, 41], [0, 1, np.nan], [1, 0, 25]])
    assert dataset.unscaled.tolist() == [False, False, True]
    assert dataset.node_ids.tolist() == ["007", "7", "c", "d"]
    assert dataset.labels.y.tolist() == [0, 1, -1, 0]
    assert "left out (no word is in two rows): name" in caplog.text


@pytest.mark.parametrize(
    ("options", "width"),
    [({"ignore": "ci*"}, 1), ({"columns": ["name"]}, 4), ({"categories": "age"}, 5), ({"task": "link"}, 3)],
)
def test_choosing_columns(read, options, width):
    assert read(**GRAPH, **options).x.shape == (4, width)


def test_a_copy_of_the_target_is_no_feature(read):
    assert read(**GRAPH, features="id,topic\n007,x\n7,y\nc,x\nd,x\n").x.shape == (4, 3)


def test_the_id_column_is_the_one_that_the_edges_use(read):
    dataset = read(nodes="id,new_id,y\n50,1,a\n60,0,b\n", edges="from,to\n0,1\n", target="y")
    assert (dataset.node_ids.tolist(), dataset.x) == (["1", "0"], None)


def test_tables_that_pandas_saved_with_their_index(read):
    files = {"nodes": ",flag,y\n0,1,a\n1,0,b\n2,1,a\n", "edges": ",u,v\n0,1,2\n1,0,2\n"}
    dataset = read(**files, features=",0,1\n2,5,6\n1,3,4\n0,1,2\n", target="y")
    assert dataset.x.tolist() == [[1, 1, 2], [0, 3, 4], [1, 5, 6]]
    assert (dataset.edge_index[:, :2].tolist(), dataset.edge_attr) == ([[0, 1], [2, 2]], None)


def test_accents_match_in_either_form(read):
    dataset = read(nodes="id,y\nZoe\u0301,a\nb,b\n", edges="from,to\nZo\u00e9,b\n", target="y")
    assert dataset.node_ids.tolist() == ["Zoe\u0301", "b"]


def test_json_lists(read):
    lists = json.dumps({"7": list(range(3, 30)), "007": [2, 2], "c": [], "d": [100]})
    dataset = read(**GRAPH, features=lists, ignore=["city", "age"])
    assert dataset.x.sum(axis=1).tolist() == [1, 27, 0, 1]
    again = read(**GRAPH, features='{"d": [2, 55]}', encoding=stored(dataset))
    assert isinstance(again.x, sp.csr_array)
    assert (again.x.shape, np.array(again.x.nonzero()).tolist()) == ((4, 29), [[3], [0]])


def test_encoding_gives_new_files_the_same_columns(read):
    encoding = stored(read(**GRAPH))
    new = {"edges": "from,to\np,q\n", "target": "topic", "encoding": encoding}
    dataset = read(nodes="AGE,extra,id,city\n5,1,p,Lima\n6,2,q,Rome\n", **new)
    assert dataset.x.tolist() == [[0, 0, 5], [0, 1, 6]]
    assert (dataset.labels.y.tolist(), dataset.labels.names) == ([-1, -1], ["x", "y"])
    with pytest.raises(UserError, match="lacks the column 'age'"):
        read(nodes="id,city\np,Lima\nq,Rome\n", **new)


def test_encoding_reproduces_the_training_data(read):
    files = {**GRAPH, "features": '{"7": [1], "c": [2]}'}
    dataset = read(**files)
    assert fingerprint(read(**files, encoding=stored(dataset))) == fingerprint(dataset)


@pytest.mark.parametrize(
    ("target", "options", "kind", "names"),
    [
        ("a", {}, "classes", ["0", "1"]),
        ("a", {"kind": "values"}, "values", ["a"]),
        ("b", {}, "classes", ["FALSE", "True"]),
        ("c", {}, "values", ["c"]),
        (["a", "b"], {}, "labels", ["a", "b"]),
        (["a", "c"], {}, "values", ["a", "c"]),
    ],
)
def test_kinds_of_target(read, target, options, kind, names):
    nodes = "id,a,b,c,split\n007,1,True,0.5,train\n7,0,FALSE,2,Valid\nc,1.0,true,3,test\nd,,,,\n"
    labels = read(nodes=nodes, edges=EDGES, target=target, **options).labels
    assert (labels.kind, labels.names, labels.known.tolist()) == (kind, names, [0, 1, 2])
    assert labels.splits.tolist() == [[0, 1, 2, -1]]


def test_one_way_and_two_way_lists_agree(read):
    one = read(edges="from,to,weight,km\nb,a,2,5\nb,c,3,6\nc,c,1,7\n", task="link")
    two = read(edges="from,to,weight,km\nc,c,1,7\nc,b,3,6\na,b,2,5\nb,c,3,6\nb,a,2,5\n", task="link")
    assert fingerprint(one) == fingerprint(two)
    assert one.edge_index.tolist() == [[0, 1, 2, 1, 2], [1, 2, 2, 0, 1]]
    assert one.edge_attr.ravel().tolist() == [5, 6, 7, 5, 6]


def test_direction_and_repeats(read):
    edges = "to,from,weight\nb,a,2\na,b,3\nb,a,4\n"
    dataset = read(edges=edges, task="link", directed=True, repeated_edges="sum")
    assert (dataset.edge_index.tolist(), dataset.edge_weight.tolist()) == ([[0, 1], [1, 0]], [6, 3])
    assert read(edges=edges, task="link", repeated_edges="first").edge_weight.tolist() == [2, 2]


def test_unknown_nodes(read):
    files = {**GRAPH, "edges": EDGES + "d,zz\n"}
    assert fingerprint(read(**files, unknown_nodes="drop")) == fingerprint(read(**GRAPH))
    added = read(**files, unknown_nodes="add")
    assert (added.node_ids[-1], added.labels.y[-1], added.edge_index.shape[1]) == ("zz", -1, 8)
    np.testing.assert_array_equal(added.x[-1], [0, 0, np.nan])


def test_edge_labels_reach_no_input(read):
    edges = "weight,u,v,km\n-1,a,b,5\n-1,b,a,5\n1,c,b,6\n,c,d,7\n"
    dataset = read(edges=edges, task="edge", target="weight")
    assert dataset.labels.pairs.tolist() == [[0, 1, 2], [1, 2, 3]]
    assert dataset.labels.y.tolist() == [0, 1, -1]
    assert dataset.labels.pair_attr.tolist() == [[5], [6], [7]]
    assert (dataset.edge_weight, dataset.edge_attr.shape) == (None, (6, 1))


@pytest.mark.parametrize(
    "files",
    [
        {"nodes": "g,id,y\n01,a,p\n01,b,p\n02,c,q\n02,d,q\n", "edges": "from,to\na,b\nc,d\n"},
        {"nodes": "g,id,y\n01,0,p\n01,1,p\n02,0,q\n02,1,q\n", "edges": "g,u,v\n01,0,1\n02,1,0\n"},
        {"graphs": "y,g\nq,02\np,01\n", "edges": "g,u,v\n01,0,1\n02,2,3\n"},
    ],
)
def test_sets_of_graphs(read, files):
    dataset = read(**files, graph_id="g", target="y", task="graph")
    assert (dataset.batch.tolist(), dataset.graph_ids.tolist()) == ([0, 0, 1, 1], ["01", "02"])
    assert (dataset.labels.y.tolist(), dataset.x, dataset.edge_attr) == ([0, 1], None, None)
    assert dataset.edge_index.tolist() == [[0, 2, 1, 3], [1, 3, 0, 2]]


@pytest.mark.parametrize("header", ["", "a,b\n"])
def test_pairs(read, write, header):
    dataset = read(**GRAPH)
    assert read_pairs(write("pairs.csv", header + "d,007\n7,c\n"), dataset).tolist() == [[3, 1], [0, 2]]
    with pytest.raises(UserError, match="data row 1: 'zz' is not in the data set"):
        read_pairs(write("pairs.csv", header + "d,zz\n7,c\n"), dataset)


SET = {"task": "graph", "graph_id": "g", "edges": "from,to\na,b\n"}
MISTAKES = [
    ({"target": "topik"}, r"nodes.csv has no column 'topik' \(dataset.target\).*Did you mean 'topic'"),
    ({"ignore": "agee"}, r"'agee' \(dataset.ignore\)"),
    ({"edges": EDGES + "d,zz\n"}, "edges.csv, column 'to', data row 4: 'zz'.*dataset.unknown_nodes"),
    ({"edges": EDGES + "d,\n"}, "column 'to', data row 4 is empty"),
    ({"edges": EDGES + '"d,c\nd,7\n'}, "edges.csv.*Line: 5"),
    ({"edges": EDGES + "d,c,1\n"}, "edges.csv.*Line: 5"),
    ({"edges": "d,c\nd,7,1\n7,c,2\n"}, "edges.csv: the line 'd,c' has fewer cells"),
    ({"nodes": NODES + "e,Ed\n"}, "nodes.csv.*Line: 6"),
    ({"nodes": NODES + "7,Ed,Rome,1,x\n"}, "row 5: the id '7' is also in data row 2.*dataset.id"),
    ({"nodes": NODES + "e,Ed,Rome,old,x\n"}, "column 'age', data row 5: 'old'.*dataset.categories"),
    ({"nodes": NODES + "e,Ed,Rome,inf,x\n"}, "'inf' is not a finite number"),
    ({"nodes": "id;v;topic\n007;1,5;x\n7;1.23;y\nc;2,5;x\nd;3;y\n"}, "'1.23' is not a finite number"),
    ({"nodes": NODES.replace("name", "Age")}, "two columns named 'age'"),
    ({"nodes": "id,new_id,topic\n0,1,x\n1,0,y\n", "edges": "0,1\n"}, "id, new_id.*dataset.id"),
    ({"nodes": "id,topic\n0,x\n7,y\n", "edges": "0,7\n0,007\n"}, "row 2: '007' is not in"),
    ({"nodes": "id,topic\n0,x\n7,y\n", "edges": "0,7\n-2,99\n7,7\n"}, "row 2: '-2' is not in"),
    ({"nodes": NODES + "e,Ed,Rome,3_5,x\n"}, "'3_5' is not a finite number"),
    ({"nodes": "id,topic\n"}, "no rows"),
    ({"nodes": ""}, "is empty"),
    ({"nodes": Path("absent.csv")}, "no file absent.csv. Check dataset.nodes"),
    ({"edges": "from,to,weight\nd,c,-2\n"}, "column 'weight', data row 1: the edge weight -2 is negative"),
    ({"edges": "from,to,weight\nd,c,2\nc,d,3\n"}, "rows 1 and 2.*dataset.directed.*dataset.repeated_edges"),
    ({"edges": "p,q\nr,s\n", "nodes": None, "task": "link"}, "a header or an edge.*dataset.no_header"),
    ({"split": "city"}, "'Oslo' is not train, val or test"),
    ({"features": '{"7": [0.5]}'}, "node '7' has something other than a list of ids"),
    ({"target": None}, "dataset.target"),
    ({**SET, "nodes": "g,id,topic\n1,a,x\n2,b,y\n"}, "joins graphs '1' and '2'"),
    ({**SET, "nodes": "g,id,topic\n1,a,x\n1,b,y\n"}, "graph '1' different targets"),
]


@pytest.mark.parametrize(("options", "message"), MISTAKES)
def test_mistakes(read, options, message):
    with pytest.raises(UserError, match=message):
        read(**{**GRAPH, **options})


def test_a_graphs_target_in_the_edge_table_is_no_feature(read):
    nodes = "g,id,y\n" + "".join(f"{g},{g}_{i},{g % 2}\n" for g in range(8) for i in range(2))
    edges = "g,source,target,y\n" + "".join(f"{g},{g}_0,{g}_1,{g % 2}\n" for g in range(8))
    assert read(nodes=nodes, edges=edges, graph_id="g", target="y").edge_attr is None


def test_new_files_keep_the_direction_of_the_training_files(read):
    options = {"nodes": "id,y\na,p\nb,q\n", "target": "y", "directed": True}
    trained = read(edges="fan,idol\na,b\n", **options)
    assert read(edges="idol,fan\nb,a\n", encoding=trained.encoding, **options).edge_index.tolist() == [[0], [1]]


def test_labelled_edges_keep_their_weight_and_the_way_that_they_were_typed(read):
    dataset = read(edges="source,target,weight,y\na,b,2,p\nc,a,5,q\n", target="y", task="edge")
    assert dataset.labels.pair_attr.tolist() == [[2], [5]]
    assert dataset.node_ids[dataset.labels.typed_pairs.T].tolist() == [["a", "b"], ["c", "a"]]


def test_a_row_of_totals_is_refused_unless_an_edge_names_it(read):
    nodes = "id,size,y\na,1,p\nb,2,q\nTotal,3,\n"
    with pytest.raises(UserError, match="ends in a row 'Total'"):
        read(nodes=nodes, edges="source,target\na,b\n", target="y")
    assert read(nodes=nodes, edges="source,target\na,Total\n", target="y").num_nodes == 3
