"""Tables as spreadsheets, pandas and other programs save them."""

import csv
import datetime
import io
import logging

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from gnnbench.data.dataset import fingerprint
from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_files, read_pairs
from gnnbench.data.files.reading import text_tables
from gnnbench.data.settings import Needs
from gnnbench.errors import UserError
from gnnbench.predict.writing import write_table

N = 30
PAIRS = [(node, (node + step) % N) for node in range(N) for step in (2, 7, 11)]
NODES = "id,y\n" + "".join(f"{node},{'ab'[node % 2]}\n" for node in range(N))


def table(*rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
    return out.getvalue()


def edges_of(dataset):
    return {tuple(pair) for pair in dataset.node_ids[dataset.edge_index.T].tolist()}


def check_graph(dataset, prefix=""):
    expected = {(f"{prefix}{a}", f"{prefix}{b}") for pair in PAIRS for a, b in (pair, pair[::-1])}
    assert dataset.num_nodes == N and edges_of(dataset) == expected


def feature(read, cells, separator=",", **options):
    nodes = table(("id", "v", "y"), *((i, cell, "ab"[i % 2]) for i, cell in enumerate(cells)), separator=separator)
    return read(nodes=nodes, edges="from,to\n0,1\n", target="y", **options)


@pytest.mark.parametrize("with_nodes", [False, True])
@pytest.mark.parametrize(
    ("name", "spelling"), [("edge_id", "{}"), ("Unnamed: 0", "{}"), ("index", "{}"), ("payment_id", "P{}")]
)
def test_a_row_id_is_no_end(read, name, spelling, with_nodes):
    edges = table((name, "user", "friend"), *((spelling.format(row), *pair) for row, pair in enumerate(PAIRS)))
    check_graph(read(edges=edges, nodes=NODES if with_nodes else None, target="y", task="link"))


@pytest.mark.parametrize(
    ("header", "first_cell"),
    [(("id", "user", "friend"), lambda row: row), (("kind", "user", "friend"), lambda row: "xy"[row % 2])],
)
def test_ends_that_the_data_leaves_open_are_asked_for(read, header, first_cell):
    edges = table(header, *((first_cell(row), *pair) for row, pair in enumerate(PAIRS)))
    with pytest.raises(UserError, match=r"which columns are the ends.*dataset.source=user dataset.destination=friend"):
        read(edges=edges, task="link")
    check_graph(read(edges=edges, task="link", source="user", destination="friend"))


def test_the_ends_are_the_columns_that_name_nodes(read):
    edges = table(("kind", "user", "friend"), *(("xy"[row % 2], *pair) for row, pair in enumerate(PAIRS)))
    check_graph(read(edges=edges, nodes=NODES, target="y"))


def test_a_tree_lists_each_child_once(read):
    edges = table(("id", "parent_id", "depth"), *((node, node // 2, node.bit_length() + 90) for node in range(2, 40)))
    assert ("7", "3") in edges_of(read(edges=edges, task="link"))


def test_pandas_numbers_as_a_header(read):
    edges = table((0, 1), *PAIRS)
    with pytest.raises(UserError, match=r"header or an edge.*dataset.header=\[edges\]"):
        read(edges=edges, task="link")
    check_graph(read(edges=edges, task="link", header="edges"))
    assert ("0", "1") in edges_of(read(edges=edges, task="link", no_header="edges"))
    assert ("0", "1") in edges_of(read(edges=edges.replace(",", " "), task="link"))
    check_graph(read(edges=table((0, 1), *((f"n{a}", f"n{b}") for a, b in PAIRS)), task="link"), "n")
    nodes = table((0, 1, 2), *((node, node / 7, "ab"[node % 2]) for node in range(N)))
    check_graph(read(edges=table(*PAIRS), nodes=nodes, target=2))


@pytest.mark.parametrize("nodes", [None, NODES])
def test_ids_that_pandas_made_floats(read, nodes):
    edges = table(("source", "target"), *((a, float(b)) for a, b in PAIRS))
    check_graph(read(edges=edges, nodes=nodes, task="link", target="y"))


def test_ids_that_differ_only_in_case(read):
    edges = table(("source", "target"), *((f"n{a}", f"N{b}") for a, b in PAIRS))
    with pytest.raises(UserError, match=r"one node or two.*dataset.id_case"):
        read(edges=edges, task="link")
    assert read(edges=edges, task="link", id_case="ignore").num_nodes == N
    assert read(edges=edges, task="link", id_case="keep").num_nodes == 2 * N


def test_ids_keep_their_spaces(read):
    dataset = read(nodes="id,y\na ,p\nb,q\n", edges="a,b\nb,b\n", target="y")
    assert edges_of(dataset) == {("a ", "b"), ("b", "a "), ("b", "b")}


def test_pairs_come_back_from_the_file_that_predict_wrote(read, tmp_path):
    dataset = read(edges="from,to\n=a,@b\n-c,+d\n", task="link")
    ids = dataset.node_ids
    write_table({"id": ids[[0, 1]], "other_id": ids[[3, 2]], "probability": np.ones(2)}, tmp_path / "out.csv")
    assert read_pairs(tmp_path / "out.csv", dataset).tolist() == [[0, 1], [3, 2]]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("comment", ["# part2", "#x,y", "% end of file"])
@pytest.mark.parametrize("place", [40, len(PAIRS)])
def test_a_comment_is_no_edge(read, separator, comment, place):
    lines = table(*PAIRS, separator=separator).splitlines()
    lines.insert(place, comment)
    check_graph(read(edges="# graph\n" + "\n".join(lines) + "\n", task="link"))


def test_a_hashtag_is_an_id(read):
    assert read(edges="from,to\na,b\n#cats,b\n# 1 fan,a\n", task="link").num_nodes == 4


def test_unix_times_are_no_weights_and_a_repeated_edge_keeps_the_earliest(read):
    day = 86_400
    dataset = read(edges=f"1 2 {1082040961 + 400 * day}\n2 3 {1082040961 + day}\n2 1 1082040961\n", task="link")
    assert dataset.edge_weight is None
    np.testing.assert_allclose(dataset.edge_attr[:2, 0] * 365.2425, [0, 1], atol=1e-4)


@pytest.mark.parametrize(("name", "amounts", "total"), [("weight", (1, 100), 101), ("amount", (1.5, 100), 101.5)])
def test_a_summed_target_is_the_sum(read, name, amounts, total):
    edges = table(("source", "target", name), *((*pair, amount) for pair in PAIRS for amount in amounts))
    labels = read(edges=edges, task="edge", target=name, repeated_edges="sum").labels
    assert labels.kind == "values" and labels.y.ravel().tolist() == [total] * len(PAIRS)


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["12%", "5 %", "0", "-0.5%"], ",", [0.12, 0.05, 0, -0.005]),
        (["$1,200.00", "-$5.50", "($7.00)", "8", "$ (2.00)"], ",", [1200, -5.5, -7, 8, -2]),
        (["1.200,50 €", "3,25 €", "\N{MINUS SIGN}4 €"], ";", [1200.5, 3.25, -4]),
        (["1\N{NO-BREAK SPACE}200,5", "3", "12 345 678"], ";", [1200.5, 3, 12_345_678]),
        (["1'200.5", "3"], ";", [1200.5, 3]),
        (["1,234", "12", "12,34,567"], ",", [1234, 12, 1_234_567]),
        (["1,234", "12"], ",", [1234, 12]),
        (["1,234", "12"], ";", [1.234, 12]),
        (["1,5", "2,25"], ",", [1.5, 2.25]),
        (["45.300", "1.234.567", "696"], ";", [45_300, 1_234_567, 696]),
        (["45.301", "1.234", "696"], ",", [45.301, 1.234, 696]),
        (["45.300", "1.234"], ",", [45.3, 1.234]),
        (["1,5E+03", "2"], ";", [1500, 2]),
        ([*map(str, range(300)), "250,5"], ";", [*range(300), 250.5]),
    ],
)
def test_numbers_in_any_style(read, cells, separator, values):
    np.testing.assert_allclose(feature(read, cells, separator).x.ravel(), values, rtol=1e-6)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["696", "45.300"], ";"), (["696", "45.300"], ","), ([*map(str, range(300)), "45.300"], ";")],
)
def test_a_point_that_may_group_thousands_is_asked_about(read, cells, separator):
    with pytest.raises(UserError, match=r"'45.300'.*dataset.decimal"):
        feature(read, cells, separator)
    assert feature(read, cells, separator, decimal="comma").x[-1, 0] == 45_300
    assert feature(read, cells, separator, decimal="point").x[-1, 0] == np.float32(45.3)


def test_other_columns_and_the_training_file_settle_the_mark(read):
    files = {"edges": "from,to\n0,1\n", "target": "y"}
    trained = read(nodes="id;v;w;y\n0;45.300;0,5;a\n1;696;2;b\n", **files)
    assert trained.x[:, 0].tolist() == [45_300, 696]
    new = read(nodes="id;v;w\n0;1.500;1\n1;2;2\n", **files, encoding=trained.encoding)
    assert new.x[:, 0].tolist() == [1500, 2]


@pytest.mark.parametrize("cells", [["$1", "$2", "€3"], ["1%", "2%", "0.5"], ["0.5", "0.25", "0,75"]])
def test_mixed_units_and_marks_are_refused(read, cells):
    with pytest.raises(UserError, match=f"data row 3: '{cells[2]}'"):
        feature(read, cells)


@given(
    cents=st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=8, unique=True),
    style=st.sampled_from([(",", "."), (".", ","), (" ", ","), ("", ","), ("", ".")]),
    separator=st.sampled_from(",;\t"),
    currency=st.sampled_from(["{}", "${}", "{} €"]),
)
def test_any_money_comes_back(read, cents, style, separator, currency):
    marks = str.maketrans({",": style[0], ".": style[1]})
    cells = [currency.format(f"{amount / 100:,.2f}".translate(marks)) for amount in cents]
    x = feature(read, cells, separator, numbers="v").x
    np.testing.assert_allclose(x.ravel(), np.array(cents) / 100, rtol=1e-6)


@pytest.mark.parametrize("late_cell", ["0.25", "NA", "1,5"])
def test_large_files_give_what_small_ones_do(read, monkeypatch, late_cell):
    rows = [(f"{i}.10", i / 8, i % 3 + 0.25, f"{i % 2}.50") for i in range(300)]
    nodes = table(("id", "a", "b", "y"), *rows, ("x", 1, late_cell, "0.50"))
    options = {"nodes": nodes, "edges": "from,to\n0.10,x\n", "target": "y", "kind": "classes"}

    def outcome():
        try:
            dataset = read(**options)
        except UserError as error:
            return str(error)
        return fingerprint(dataset), dataset.labels.names, dataset.node_ids.tolist()

    small = outcome()
    monkeypatch.setattr(text_tables, "LARGE_BYTES", 0)
    assert outcome() == small


def test_a_class_called_na(read):
    def classes(*names, **options):
        nodes = table(("id", "y"), *enumerate(names))
        return read(nodes=nodes, edges="from,to\n0,1\n", target="y", **options).labels.names

    with pytest.raises(UserError, match=r"is 'NA' a class like 'AS'.*dataset.gaps=\[\]"):
        classes("NA", "EU", "AS")
    assert classes("NA", "EU", "AS", gaps=[]) == ["AS", "EU", "NA"]
    assert classes("NA", "EU", "AS", gaps=["NA"]) == ["AS", "EU"]
    assert classes("NA", "cat", "dog") == ["cat", "dog"]
    assert classes(-1, 0, 1, gaps=-1) == ["0", "1"]
    assert feature(read, ["NA", "EU", "NA", "EU"]).x.tolist() == [[0, 1], [1, 0]] * 2


@pytest.mark.parametrize(
    ("encoding", "cities", "options"),
    [
        ("cp1252", ["Besançon", "Köln"], {}),
        ("utf-16", ["Besançon", "東京"], {}),
        ("cp1251", ["Москва Ленинградская", "Казань Пассажирская"], {}),
        ("cp1250", ["Łódź", "Plzeň"], {"encoding": "cp1250"}),
    ],
)
def test_encodings(tmp_path, encoding, cities, options):
    # The first letter beyond ASCII comes below the lines that settle the layout.
    rows = [(f"n{i}", "ab"[i % 2]) for i in range(2000 * (encoding == "cp1252"))] + list(zip(cities, "ab", strict=True))
    (tmp_path / "nodes.csv").write_bytes(table(("id", "y"), *rows).encode(encoding))
    (tmp_path / "edges.csv").write_bytes(table(("from", "to"), cities).encode())
    settings = FileSettings(nodes=tmp_path / "nodes.csv", edges=tmp_path / "edges.csv", target="y", **options)
    assert edges_of(read_files(settings)) == {tuple(cities), tuple(cities[::-1])}


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "d.m.yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


def test_a_workbook_gives_what_its_csv_files_do(read, tmp_path):
    day = datetime.date(2024, 1, 30)
    nodes = [("id", "size", "joined", "y")]
    nodes += [(i, 1 + i / 8, day + datetime.timedelta(i), "ab"[i % 2]) for i in range(N)]
    edges = [("from", "to"), *PAIRS]
    from_csv = read(nodes=table(*nodes), edges=table(*edges), target="y")
    book = workbook(tmp_path / "a.xlsx", Notes=[["hello"]], Nodes=[["My people"], [], *nodes], Friends=edges)
    with pytest.raises(UserError, match=r"Notes, Nodes, Friends.*dataset.sheets=\{edges:"):
        read(nodes=book, edges=book, target="y")
    with pytest.raises(UserError, match=r"no sheet 'Freinds'.*Did you mean 'Friends'"):
        read(nodes=book, edges=book, target="y", sheets={"edges": "Freinds"})
    from_book = read(nodes=book, edges=book, target="y", sheets={"edges": "Friends"})
    check_graph(from_book)
    assert fingerprint(from_book) == fingerprint(from_csv)
    with pytest.raises(UserError, match=r"dataset.edges is no workbook"):
        read(nodes=book, edges=table(*edges), target="y", sheets={"edges": "Friends"})


@pytest.mark.parametrize("key", ["edges", "graph"])
def test_matrix_market(read, tmp_path, key):
    matrix = sp.coo_array((np.full(len(PAIRS), 1.5), tuple(np.array(PAIRS).T)), (N, N))
    scipy.io.mmwrite(path := tmp_path / "graph.mtx", matrix + matrix.T)
    in_other_order = "id,y\n" + "".join(reversed(NODES.splitlines(keepends=True)[1:]))
    dataset = read(**{key: path}, nodes=in_other_order, target="y")
    check_graph(dataset)
    assert set(dataset.edge_weight) == {1.5}
    assert ("1", "3") in edges_of(read(**{key: path}, task="link"))


@pytest.mark.parametrize("name", ["a.mtx", "a.xlsx"])
def test_broken_files_are_named(read, write, name):
    with pytest.raises(UserError, match=f"{name} cannot be read"):
        read(edges=write(name, "not what it says"), task="link")


def test_a_job_of_format_1_reads_what_it_read(write, caplog):
    caplog.set_level(logging.INFO)
    rows = [(i, f"{i}%", f"2024-01-{i + 1:02}", f"red hat {chr(97 + i)}", i / 4, "ab"[i % 2]) for i in range(26)]
    nodes = write("nodes.csv", table(("id", "share", "day", "note", "size", "y"), *rows))
    settings = FileSettings(nodes=nodes, edges=write("edges.csv", "0,1,1082040961\n1,2,1082040962\n"), target="y")
    dataset = read_files(settings, needs=Needs("node", "node", series=False, is_format_1=True))
    assert dataset.x_names == ["size"] and dataset.edge_weight is not None
