"""Data frames and NetworkX graphs through the Python API."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import gnnbench

EXAMPLES = Path(__file__).parents[1] / "examples"
SHORT = "trainer.epochs=3"
N = 40


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def columns():
    ids = [7 * i + 100 for i in range(N)]
    rng = np.random.default_rng(0)
    nodes = {"user": ids, "size": rng.normal(size=N).tolist(), "churn": [i % 2 == 0 for i in range(N - 1)] + [None]}
    return nodes, {"a": ids, "b": ids[3:] + ids[:3]}


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_give_what_their_files_do(library):
    paths = {key: EXAMPLES / f"{key}.csv" for key in ("nodes", "edges")}
    from_files = gnnbench.train(SHORT, target="topic", **paths)
    from_frames = gnnbench.train(SHORT, target="topic", **{key: library.read_csv(path) for key, path in paths.items()})
    assert from_frames.result["fingerprint"] == from_files.result["fingerprint"]
    expected, table = from_files.predict(), from_frames.predict()
    assert isinstance(table, library.DataFrame) and list(table.columns) == list(expected)
    for name in ("id", "prediction", "probability_neuroscience"):
        assert table[name].to_list() == expected[name].tolist()
    assert "number features: year, pages" in (from_frames.folder / "log.txt").read_text()


@pytest.mark.parametrize(("library", "dtype"), [(pd, "int32"), (pl, pl.Int32), (pd, "category")])
def test_ids_and_classes_come_back_as_given(library, dtype):
    nodes, edges = map(library.DataFrame, columns())
    nodes = nodes.astype({"user": dtype}) if library is pd else nodes.cast({"user": dtype})
    run = gnnbench.train(SHORT, nodes=nodes, edges=edges, target="churn")
    table = run.predict()
    assert table["id"].dtype == nodes["user"].dtype and table["id"].to_list() == nodes["user"].to_list()
    assert {type(value) for value in table["prediction"].to_list()} == {bool}
    assert table["label"].to_list()[:-1] == nodes["churn"].to_list()[:-1] and pd.isna(table["label"].to_list()[-1])
    assert run.embeddings()["id"].to_list() == nodes["user"].to_list()


@pytest.mark.parametrize("index", ["user", None])
def test_the_index_may_hold_the_ids(index):
    nodes, edges = map(pd.DataFrame, columns())
    if index:
        nodes = nodes.set_index(index)
    else:
        nodes = nodes.drop(columns="user")
        edges = (edges - 100) // 7
    table = gnnbench.train(SHORT, nodes=nodes, edges=edges, target="churn").predict()
    assert table["id"].to_list() == nodes.index.to_list()


@pytest.mark.parametrize("library", [pd, pl])
def test_next_weeks_frames(library):
    nodes, edges = columns()
    run = gnnbench.train(SHORT, nodes=library.DataFrame(nodes), edges=library.DataFrame(edges), target="churn")
    before = run.predict()
    with_new_node = library.DataFrame({"user": [1, *nodes["user"]], "size": [0.5, *nodes["size"]]})
    after = run.predict(nodes=with_new_node)
    assert after["id"].to_list() == [1, *nodes["user"]] and after["new"].to_list() == [True] + [False] * N
    assert after["prediction"].to_list()[1:] == before["prediction"].to_list()
    with pytest.raises(gnnbench.UserError, match=r"came from Python.*run.predict\(edges="):
        gnnbench.load(run.folder).predict()
    loaded = gnnbench.load(run.folder).predict(nodes=library.DataFrame(nodes), edges=library.DataFrame(edges))
    assert loaded.equals(before)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_of_edges_alone_is_for_links(library):
    edges = library.DataFrame({"a": [i % 20 for i in range(60)], "b": [20 + i % 23 for i in range(60)]})
    run = gnnbench.train(edges, SHORT)
    assert run.result["task"] == "link"
    assert set(run.predict(top=1)["id"].to_list()) == set(range(20))  # the two ends are two types
    scored = run.predict(pairs=library.DataFrame({"a": [3, 42], "b": [41, 0]}))
    assert (scored["id"].to_list(), scored["other_id"].to_list()) == ([3, 42], [41, 0])


def test_the_types_of_pandas():
    nodes, edges = map(pd.DataFrame, columns())
    steps = np.arange(N)
    nodes = nodes.assign(
        joined=pd.date_range("2024-03-20 08:00", periods=N, tz="Europe/Berlin"),
        month=pd.period_range("2020-01", periods=N, freq="M"),
        wait=pd.to_timedelta(steps % 7, unit="h"),
        band=pd.cut(steps % 5, 2),
        count=pd.array([None, *steps[1:] % 4], "Int64"),
        vector=list(np.random.default_rng(0).normal(size=(N, 2))),
    )
    data = gnnbench.train(SHORT, nodes=nodes, edges=edges, target="churn").trained().given
    types = {column["name"]: column["type"] for column in data.encoding["node_features"]["nodes"]["columns"]}
    assert types == {
        "size": "number",
        "joined": "date",
        "month": "date",
        "wait": "number",
        "band": "category",
        "count": "number",
        "vector": "vector",
    }
    assert "joined: hour" not in data.x_names  # it is always eight o'clock there, also after the clocks change
    assert data.x[:, data.x_names.index("wait")].tolist() == (steps % 7 * 3600).tolist()
    np.testing.assert_allclose(data.x[:, -2:], np.stack(nodes["vector"]), rtol=1e-6)


def test_a_networkx_graph_keeps_its_nodes_and_direction():
    graph = nx.grid_2d_graph(6, 6, create_using=nx.DiGraph)
    graph.remove_edge((0, 0), (0, 1))
    for node, attributes in graph.nodes(data=True):
        attributes.update(side=int(node[0] < 3), code=np.arange(2000) + node[1] / 2)
    run = gnnbench.train(graph, SHORT, target="side")
    data = run.trained().given
    assert data.directed and data.num_edges == graph.number_of_edges() and data.x.shape == (36, 2000)
    table = run.predict()
    assert table["id"].tolist() == list(graph) and table["label"].tolist() == [1] * 18 + [0] * 18


def test_the_task_follows_the_table_that_holds_the_target():
    graph = nx.karate_club_graph()
    assert gnnbench.train(graph, SHORT, target="club").result["task"] == "node"
    assert gnnbench.train(graph, SHORT, target="weight").result["task"] == "edge"
    series = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)), pd.date_range("2024", periods=90), [5, 9])
    forecasts = gnnbench.train(SHORT, series=series, edges=pd.DataFrame({"u": [5], "v": [9]})).predict()
    assert forecasts["id"].to_list() == [5] * 3 + [9] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"node": pd.DataFrame({"a": [1]})}, "no argument node.*Did you mean 'nodes'"),
        ({"edges": [(0, 1)]}, "must be a pandas or Polars frame"),
        ({"edges": pd.DataFrame({"a": [], "b": []})}, "no rows"),
        ({"edges": pd.DataFrame({"a": [1, None], "b": [2, 3]})}, "column 'a', data row 2 is empty"),
        ({"target": "y"}, "there is none"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(gnnbench.UserError, match=message):
        gnnbench.train(**arguments)
