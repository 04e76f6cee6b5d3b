import csv
import datetime

import duckdb
import numpy as np

from gnnbench.predict.writing import write_table

NAMES = ["probability_Co", "probability_CO", "probability_co", 'label_"É", a', 'label_"É", A', "probability_CO_1"]


def test_names_that_differ_only_in_case_are_kept(tmp_path):
    columns = {name: np.array([k]) for k, name in enumerate(NAMES)}
    write_table(columns, tmp_path / "table.csv")
    assert list(csv.reader((tmp_path / "table.csv").read_text("utf-8").splitlines())) == [NAMES, list("012345")]
    path = tmp_path / "table.parquet"
    write_table(columns, path)
    assert duckdb.sql(f"SELECT name FROM parquet_schema('{path}')").fetchall()[1:] == [(name,) for name in NAMES]
    assert duckdb.sql(f"FROM '{path}'").fetchall() == [tuple(range(6))]


def test_booleans_dates_and_integer_ids(tmp_path):
    columns = {
        "id": np.array([-7, 2**60 + 1], object),
        "new": np.array([True, False]),
        "day": np.array(["2024-02-29", "NaT"], "datetime64[D]"),
        "time": np.array(["2024-02-29T13:05", "1969-12-31T23:00"], "datetime64[m]"),
        "mixed": np.array([1, "=a"], object),
    }
    write_table(columns, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text().splitlines()[1:] == [
        "-7,true,2024-02-29,2024-02-29 13:05:00,1",
        "1152921504606846977,false,,1969-12-31 23:00:00,'=a",
    ]
    write_table(columns, tmp_path / "table.parquet")
    first_row = duckdb.sql(f"FROM '{tmp_path}/table.parquet'").fetchall()[0]
    assert first_row == (-7, True, datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 13, 5), "1")
