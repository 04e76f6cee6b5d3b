import logging

import numpy as np
import pytest
from kit import method

from gnnbench.data.dataset import fingerprint
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_files
from gnnbench.data.settings import Needs
from gnnbench.errors import UserError
from gnnbench.tasks.features import dense

FILES = {
    "nodes": "id,g,size\n1,a,3\n2,b,4\n3,a,5\n4,c,6\n5,b,7\n",
    "edges": "source,target\n1,3\n2,5\n",
    "graph_id": "g",
    "target": "y",
}
GRAPHS = "g,y,heat\nb,0.5,20\na,1.5,30\n"
PLAIN_GRAPHS = "g,y\nb,0.5\na,1.5\n"


def test_each_node_gets_the_values_of_its_graph(read):
    data = read(**FILES, graphs=GRAPHS)
    assert data.x_names == ["size", "heat"]
    assert np.array_equal(data.x, [[3, 30], [4, 20], [5, 30], [6, np.nan], [7, 20]], equal_nan=True)
    assert data.unscaled.tolist() == [True, True]


def test_a_name_that_nodes_have_too_is_told_apart(read):
    assert read(**FILES, graphs=GRAPHS.replace("heat", "size")).x_names == ["size", "size of the graph"]


def test_new_graphs_need_the_columns_but_not_the_target(read):
    encoding = read(**FILES, graphs=GRAPHS).encoding
    new = read(**FILES, graphs="heat,extra,g\n1,9,c\n2,8,b\n3,7,a\n", encoding=encoding)
    assert new.x[:, 1:].tolist() == [[3], [2], [3], [1], [2]]
    with pytest.raises(UserError, match="lacks the column 'heat'"):
        read(**FILES, graphs=PLAIN_GRAPHS, encoding=encoding)
    with pytest.raises(UserError, match=r"dataset\.graphs \(heat\)"):
        read(**FILES, encoding=encoding)


def test_older_jobs_read_as_before(read, write):
    plain = read(**FILES, graphs=PLAIN_GRAPHS)
    assert fingerprint(read(**FILES, graphs=GRAPHS, encoding=plain.encoding)) == fingerprint(plain)
    paths = {key: write(f"{key}.csv", text) for key, text in (("nodes", FILES["nodes"]), ("edges", FILES["edges"]))}
    settings = FileSettings(**(FILES | paths), graphs=write("graphs.csv", GRAPHS))
    old = read_files(settings, needs=Needs("graph", "graph", series=False, is_format_1=True))
    assert fingerprint(old) == fingerprint(plain)


@pytest.mark.parametrize(("options", "is_kept"), [({}, False), ({"text": "note"}, True), ({"columns": "n*"}, True)])
def test_text_is_used_only_if_listed(read, caplog, options, is_kept):
    caplog.set_level(logging.INFO)
    graphs = "g,note,y\n1,very warm,p\n2,rather warm,q\n"
    files = {"edges": "g,u,v\n1,a,b\n2,c,d\n", "graphs": graphs, "graph_id": "g", "target": "y", "task": "graph"}
    assert ("note" in (read(**files, **options).x_names or [])) == is_kept
    assert ("unless in dataset.text): note" in caplog.text) != is_kept


@pytest.fixture
def paths_of_three(read):
    """Forty graphs whose nodes have no features, sorted by class."""
    edges = "g,source,target\n" + "".join(f"g{k},0,1\ng{k},1,2\n" for k in range(40))
    graphs = "g,y,row,heat\n" + "".join(f"g{k},{k // 20},{k},{k % 7}\n" for k in range(40))
    return lambda **options: read(edges=edges, graphs=graphs, graph_id="g", target="y", **options)


def test_a_row_number_is_left_out_unless_listed(paths_of_three):
    assert paths_of_three().x_names == ["heat"]
    assert paths_of_three(numbers="row").x_names == ["row", "heat"]


def test_nodes_with_no_features_of_their_own_keep_their_degrees(paths_of_three):
    data = paths_of_three()
    x = dense(method("dataset=synthetic_graphs", data=data).task.data.x)
    assert x[:, 1:].argmax(axis=1).tolist() == np.bincount(data.edge_index[1]).tolist()
    assert np.corrcoef(x[:, 0], dense(data.x)[:, 0])[0, 1] > 0.9
