import numpy as np
import pytest

from gnnbench.errors import UserError

EDGES = "from,to\nb,a\n"


def table(*times):
    return "when,a,b\n" + "".join(f"{time},{i},{i + 10}\n" for i, time in enumerate(times))


@pytest.mark.parametrize(
    "times",
    [
        ("2024-02-01", "2024-01-31", "2024-02-03", "2024-02-04"),
        ("01/02/2024", "31/01/2024", "03/02/2024", "04/02/2024"),
        ("2/1/2024", "1/31/2024", "2/3/2024", "2/4/2024"),
        ("2024-02-29", "2024-01-31", "2024-04-30", "2024-05-31"),
        ("2024-01", "2023-12", "2024-03", "2024-04"),
        ("2024-01-01 00:00", "2023-12-31 23:55", "2024-01-01 00:10", "2024-01-01 00:15"),
        (10, 5, 20, 25),
    ],
)
def test_rows_are_sorted_and_missing_steps_are_gaps(read, times):
    dataset = read(series=table(*times), edges=EDGES, time="when" if times[0] == 10 else None)
    np.testing.assert_array_equal(dataset.series, [[1, 11], [0, 10], [np.nan, np.nan], [2, 12], [3, 13]])
    assert dataset.node_ids.tolist() == ["a", "b"]


def test_ambiguous_dates_need_a_format(read):
    files = {"series": table("01/02/2024", "01/01/2024", "01/03/2024"), "edges": EDGES}
    with pytest.raises(UserError, match=r"day first or month first.*dataset.date_format"):
        read(**files)
    assert read(**files, date_format="%d/%m/%Y").series[:, 0].tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("last", "message"),
    [("2024-01-15", "occurs twice"), ("2024-01-25", "whole number"), ("soon", "not a date")],
)
def test_odd_times_are_refused(read, last, message):
    files = {"series": table("2024-01-01", "2024-01-08", "2024-01-15", last), "edges": EDGES}
    with pytest.raises(UserError, match=f"data row 4: '{last}'.*{message}"):
        read(**files)
    assert read(**files, ignore="when").series.shape == (4, 2)


@pytest.mark.parametrize("header", ["", "70,50\n"])
def test_no_dates_and_a_matrix(read, header):
    dataset = read(series=header + "1.5,2\n,\n3,4\n", edges="0,0.5\n0.5,0\n")
    np.testing.assert_array_equal(dataset.series, [[1.5, 2], [np.nan, np.nan], [3, 4]])
    assert dataset.node_ids.tolist() == (["70", "50"] if header else ["0", "1"])
    assert dataset.edge_weight.tolist() == [0.5, 0.5]


def test_new_files_keep_the_order_of_nodes(read):
    encoding = read(series="a,b\n1,2\n", edges=EDGES).encoding
    assert read(series="b,a\n4,3\n", edges=EDGES, encoding=encoding).series.tolist() == [[3, 4]]


def test_a_column_of_remarks_is_no_node(read):
    assert read(series="a,note,b\n1,checked,2\n3,,4\n", edges=EDGES).series.tolist() == [[1, 2], [3, 4]]


def test_dates_that_wait_for_readings_are_left_to_forecast(read):
    filled = table("2024-01-01", "2024-01-02", "2024-01-03")
    assert len(read(series=filled + "2024-01-04,,\n2024-01-05,,\n", edges=EDGES).series) == 3
