from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files import read_files
from gnnbench.data.settings import Needs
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


def dates(start, count, frequency, **options):
    return pd.date_range(start, periods=count, freq=frequency, **options)


MONTHS = dates("2000-01", 42, "MS")
QUARTERS = dates("2000-01", 42, "QS")
HOURS = dates("2021-02-12", 42, "h")
OFFICE_HOURS = dates("2021-03-01 09:00", 122, "bh")


def serial(time):
    return round((time - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), 5)


@pytest.mark.parametrize(
    ("header", "times", "form"),
    [
        *[("date", MONTHS, form) for form in ("%Y-%m", "%Y%m", "%Y.%m", "%b-%y", "%B %Y", "%m/%Y", "%d/%m/%Y")],
        ("Monat", MONTHS, "%Y%m"),
        ("period", MONTHS, lambda time: float(time.strftime("%Y.%m"))),
        ("year,month", MONTHS, "%Y,%-m"),
        ("date", MONTHS, serial),
        ("date", QUARTERS, lambda time: f"{time.year}Q{time.quarter}"),
        ("date", QUARTERS, lambda time: f"Q{time.quarter} {time.year}"),
        ("date", QUARTERS, lambda time: f"{time.year}.{time.quarter}"),
        ("year", dates("1980", 42, "YS"), "%Y"),
        *[("week", dates("2020-06-01", 42, "W-MON"), form) for form in ("%G%V", "%G-W%V", "%G-%V")],
        *[("date", dates("2020-01-01", 42, rule), "%F") for rule in ("B", "ME", "BME", "BMS", "BQE", "4W")],
        ("date", dates("2020-01-20", 42, "D"), "%y-%m-%d"),
        ("date", HOURS, "%m/%d/%Y %I:%M:%S %p"),
        ("date,time", HOURS, "%F,%H:%M"),
        ("time", HOURS, serial),
        ("date", OFFICE_HOURS, "%F %R"),
    ],
)
def test_calendars_are_read_and_continued(read, header, times, form):
    cells = [form(time) if callable(form) else time.strftime(form) for time in times[:-2]]
    dataset = read(series=table(*cells).replace("when", header), edges=EDGES)
    assert dataset.series[:, 0].tolist() == list(range(len(cells)))
    assert dataset.node_ids.tolist() == ["a", "b"]
    assert pd.to_datetime(dataset.calendar.extended(2).as_text()).tolist() == times.tolist()


@pytest.mark.parametrize("start", ["2021-03-27", "2021-10-30"])
@pytest.mark.parametrize("frequency", ["15min", "h", "3h", "D"])
@pytest.mark.parametrize("written", ["offset", "name", "utc", "clock"])
def test_clock_changes_make_no_gap_and_no_repeat(read, start, frequency, written):
    times = dates(start, 150, frequency, tz="Europe/Berlin")
    if frequency == "3h" and written == "clock":
        times = dates(start, 150, frequency)
    cells = {"offset": times, "name": times.strftime("%F %T %Z"), "clock": times.strftime("%F %T")}.get(written)
    dataset = read(series=table(*(times.tz_convert("UTC") if cells is None else cells)), edges=EDGES)
    assert dataset.series[:, 0].tolist() == list(range(150))
    if written != "clock":
        assert pd.to_datetime(dataset.calendar.as_text(), utc=True).tolist() == times.tolist()
    if written != "utc" or frequency == "D":
        assert dataset.calendar.times.tolist() == times.tz_localize(None).tolist()


def test_holidays_are_no_steps_but_a_long_absence_is_a_gap(read):
    days = dates("2021-01-04", 60, "B")
    dataset = read(series=table(*days.delete([10, 11, *range(30, 45)])), edges=EDGES)
    assert dataset.calendar.times.tolist() == days.delete([10, 11]).tolist()
    assert np.isnan(dataset.series[:, 0]).sum() == 15


def test_years_of_52_weeks_have_no_gap(read):
    weeks = [f"{year}{week:02}" for year in (2015, 2016) for week in range(1, 53)]
    assert read(series=table(*weeks), edges=EDGES).series[:, 0].tolist() == list(range(104))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{year}{week:02}" for year in (2015, 2016, 2017) for week in range(53)], "neither all months"),
        (dates("2021-01-01", 50, "D").strftime("%b-%d"), "days with no year"),
    ],
)
def test_dates_that_would_land_on_wrong_steps_are_refused(read, cells, message):
    with pytest.raises(UserError, match=message):
        read(series=table(*cells).replace("when", "date"), edges=EDGES)


def test_new_files_keep_the_frequency(read):
    encoding = read(series=table(*dates("2021-01-04", 30, "B")), edges=EDGES).encoding
    thursday_and_friday = read(series=table("2021-06-03", "2021-06-04"), edges=EDGES, encoding=encoding)
    assert thursday_and_friday.calendar.extended(1).as_text()[-1] == "2021-06-07"
    with pytest.raises(UserError, match="trained on steps of 1 day"):
        read(series=table(*HOURS), edges=EDGES, encoding=encoding)


@pytest.fixture
def wide():
    counts = np.random.default_rng(0).poisson(20, (30, 3)).astype(float)
    counts[[3, 7], [0, 2]] = np.nan
    return pd.DataFrame(counts, pd.Index(dates("2021-01-01", 30, "D"), name="when"), ["R1", "R2", "R10"])


def long(wide):
    rows = wide.reset_index().melt("when", var_name="region", value_name="cases")
    return rows.dropna().sample(frac=1, random_state=0)


def assert_same(dataset, wide):
    assert dataset.node_ids.tolist() == list(map(str, wide.columns))
    np.testing.assert_array_equal(dataset.series, wide.to_numpy())
    assert dataset.calendar.times.tolist() == wide.index.tolist()


@pytest.mark.parametrize("order", list(permutations(["when", "region", "cases"])))
@pytest.mark.parametrize("has_header", [True, False])
def test_long_tables_in_any_order(read, wide, order, has_header):
    text = long(wide)[list(order)].to_csv(index=False, header=has_header)
    assert_same(read(series=text, edges="from,to\nR1,R2\n"), wide)


def test_a_long_table_with_numbers_for_ids_and_an_index(read, wide):
    wide.columns = [1, 2, 10]
    assert_same(read(series=long(wide).to_csv(), edges="from,to\n1,2\n"), wide)


def test_further_columns_are_asked_about_and_logged(read, wide, caplog):
    rows = long(wide).assign(deaths=lambda rows: rows.cases // 9, town=lambda rows: rows.region + "ton")
    files = {"series": rows.to_csv(index=False), "edges": "from,to\nR1,R2\n"}
    with pytest.raises(UserError, match=r"any of region, town.*dataset\.id"):
        read(**files)
    with pytest.raises(UserError, match=r"any of cases, deaths.*dataset\.target"):
        read(**files, id="region")
    with caplog.at_level("INFO", "gnnbench"):
        assert_same(read(**files, id="region", target="cases"), wide)
    assert "left out (not the readings): deaths, town" in caplog.text


def test_a_repeated_pair_is_named(read, wide):
    with pytest.raises(UserError, match="data row 89: '2021-01-05' occurs twice for the node 'R2'"):
        read(series=long(wide).to_csv(index=False) + "2021-01-05,R2,1\n", edges="from,to\nR1,R2\n")


@pytest.mark.parametrize(("frequency", "form"), [("D", "%-m/%-d/%y"), ("YS", "%Y")])
def test_a_row_for_each_node(read, wide, frequency, form):
    wide.index = dates("1990-01-01", 30, frequency)
    rows = wide.set_axis(wide.index.strftime(form)).T.rename_axis("region").assign(latitude=51.5)
    assert_same(read(series=rows.to_csv(), edges="from,to\nR1,R2\n"), wide)


@pytest.mark.parametrize(
    ("cells", "num_steps"), [(dates("2021-01-04", 15, "B"), 19), (MONTHS[:24].strftime("%Y%m"), 112)]
)
def test_format_1_keeps_its_steps(write, cells, num_steps):
    series = write("series.csv", table(*cells).replace("when", "date"))
    needs = Needs("forecast", labels_on=None, series=True, is_format_1=True)
    dataset = read_files(FileSettings(series=series, edges=write("edges.csv", EDGES)), needs=needs)
    assert len(dataset.series) == num_steps and dataset.calendar is None
