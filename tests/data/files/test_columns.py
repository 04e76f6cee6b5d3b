"""Text, large categories and vectors as features."""

import csv
import io
import json
import logging

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from gnnbench.data.dataset import fingerprint
from gnnbench.data.files.features import text_columns
from gnnbench.errors import UserError
from gnnbench.tasks.features import dense

EDGES = "from,to\n0,1\n"


def nodes(cells, name="v"):
    out = io.StringIO()
    rows = [("id", name, "y"), *((i, cell, "ab"[i % 2]) for i, cell in enumerate(cells))]
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def stored(dataset):
    return json.loads(json.dumps(dataset.encoding))


def test_a_category_may_have_thousands_of_values(read):
    x = read(nodes=nodes([f"shop {i // 2:04}" for i in range(6000)]), edges=EDGES, target="y").x
    assert x.shape == (6000, 3000) and x.indices.tolist() == [i // 2 for i in range(6000)]


@pytest.mark.parametrize(("budget", "options"), [(0, {"token_pattern": r"\w+"}), (10**6, None)])
def test_text_is_what_scikit_learn_counts(read, monkeypatch, budget, options):
    monkeypatch.setattr(text_columns, "MOST_CHARACTERS_FOR_LETTERS", budget)
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(["Graph", "graphs", "neural", "Köln", "net", "of", "x2"], 5)) for _ in range(40)]
    options = options or {"analyzer": "char_wb", "ngram_range": (3, 4)}
    expected = CountVectorizer(binary=True, min_df=2, **options).fit_transform(texts)
    np.testing.assert_array_equal(dense(read(nodes=nodes(texts), edges=EDGES, target="y").x), expected.toarray())


@pytest.mark.parametrize("budget", [0, 10**6])
@pytest.mark.parametrize(
    "texts",
    [
        ["北京大学图书馆", "清华大学新闻", "好声音第一季", "中国好声音"],
        ["भारत सरकार", "दिल्ली सरकार", "हिंदी फ़िल्म", "नई फ़िल्म"],
        ["มหาวิทยาลัยมหิดล", "มหาวิทยาลัยเกษตร", "ข่าวกีฬา", "ข่าวดี"],
        ["Новости МОСКВЫ", "музеи Москвы", "أخبار مصر", "متاحف مصر"],
    ],
)
def test_texts_that_share_a_word_share_features_in_any_script(read, monkeypatch, texts, budget):
    monkeypatch.setattr(text_columns, "MOST_CHARACTERS_FOR_LETTERS", budget)
    x = dense(read(nodes=nodes(texts), edges=EDGES, target="y").x)
    shared = x @ x.T
    assert min(shared[0, 1], shared[2, 3]) > shared[:2, 2:].max()


def test_text_is_replayed_and_said_in_the_log(read, caplog):
    caplog.set_level(logging.INFO)
    files = {"nodes": nodes(["red fox", "red hen", "old fox", "", "NA"], "title"), "edges": EDGES, "target": "y"}
    trained = read(**files)
    assert "text features: title (10 runs of letters)" in caplog.text
    assert fingerprint(read(**files, encoding=stored(trained))) == fingerprint(trained)
    new = read(**files | {"nodes": nodes(["a FOX, red", "unheard"], "title")}, encoding=stored(trained))
    assert dense(new.x).tolist() == [[1] * 10, [0] * 10]


@pytest.mark.parametrize("spelling", ["Paper {}", "P{:04}", "user{}@example.org"])
def test_serial_numbers_are_no_text(read, spelling):
    """In a file that is sorted by class, their digits would give the class away."""
    assert read(nodes=nodes([spelling.format(i) for i in range(200)]), edges=EDGES, target="y").x is None


@pytest.mark.parametrize("spelling", ["{}, {}, {}", "[{}, {}, {}]", "[ {} {}\n {}]", "({},{},{})", "{};{};{}"])
def test_a_vector_in_a_cell(read, spelling):
    x = np.random.default_rng(0).normal(size=(5, 3)).round(3).astype(np.float32)
    cells = [spelling.format(*map(str, row)) for row in x] + [""]
    dataset = read(nodes=nodes(cells), edges=EDGES, target="y")
    np.testing.assert_array_equal(dataset.x, [*x, [np.nan] * 3])
    assert dataset.x_names == ["v_0", "v_1", "v_2"]


@pytest.mark.parametrize(
    ("cell", "message"), [("[0.5, 1.5]", "not a vector of 3"), ("[0.5 ... 1.5]", "cut short"), ("[1, x, 2]", "finite")]
)
def test_a_faulty_vector_is_named(read, cell, message):
    with pytest.raises(UserError, match=f"data row 31: .*{message}"):
        read(nodes=nodes(["[0.5, 1.5, 2]"] * 30 + [cell]), edges=EDGES, target="y")


def test_stated_types_win(read):
    files = {"edges": EDGES, "target": "y"}
    days = ["20240101", "20240102", "20240109"]
    assert read(nodes=nodes(days, "date"), **files).x[0, 0] == 0
    assert read(nodes=nodes(days, "date"), numbers="date", **files).x.shape == (3, 1)
    assert read(nodes=nodes(days), dates="v", **files).x_names == ["v", "v: weekday", "v: weekday"]
    assert (
        read(nodes=nodes(["ab cd", "ab cd", "ab"]), text="v", **files).encoding["node_features"]["nodes"]["columns"][0][
            "type"
        ]
        == "text"
    )
    with pytest.raises(UserError, match=r"in both dataset.numbers and dataset.text"):
        read(nodes=nodes(days), numbers="v", text="v", **files)


def test_repeated_edges_may_differ_in_their_text(read):
    edges = "from,to,note\n" + "".join(f"{i // 2},99,see you {chr(97 + i) * 2}\n" for i in range(24))
    dataset = read(edges=edges, task="link")
    assert dataset.num_edges == 24 and dataset.edge_attr.tolist() == [[1, 1]] * 24


def test_a_wide_table_takes_few_queries(read, monkeypatch):
    from gnnbench.data.files.reading.cells import Cells

    queries = []
    for name in ("rows", "array", "block"):
        method = getattr(Cells, name)
        monkeypatch.setattr(Cells, name, lambda *args, method=method: queries.append(1) or method(*args))
    spellings = [lambda i: i / 8, lambda i: ["AA", "AG", "GG"][i % 3], lambda i: i % 2 == 0, lambda i: i % 5 or "NA"]
    header = ",".join(["id", *(f"g{column}" for column in range(400)), "y"])
    rows = [",".join(map(str, [i, *(spellings[column % 4](i) for column in range(400)), i % 2])) for i in range(30)]
    assert read(nodes="\n".join([header, *rows]), edges=EDGES, target="y").x.shape == (30, 600)
    assert len(queries) < 40
