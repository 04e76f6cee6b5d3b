import json
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from gnnbench.data.file_settings import FileSettings
from gnnbench.data.files.features.date_columns import encode_dates, fit_dates, read_seconds
from gnnbench.data.files.reading.table import Table
from gnnbench.data.files.request import Request
from gnnbench.data.settings import Needs
from gnnbench.errors import UserError
from gnnbench.tasks.recodings import row_number_columns

DAYS = [datetime(2021, 1, 2, tzinfo=UTC) + timedelta(days=17 * number) for number in range(30)]
TIMES = [day + timedelta(minutes=97 * number) for number, day in enumerate(DAYS)]


def column_of(cells, header="when"):
    table = Table.of("nodes.csv", {header or "2": [str(cell) for cell in cells]})
    table.has_header = bool(header)
    return table


def fitted(table, is_stated=False, **options):
    request = Request(FileSettings(edges="edges.csv", **options), Needs("link", None, False), {})
    return json.loads(json.dumps(fit_dates(table, 0, request, is_stated)))


def seconds_of(cells, header="when", **options):
    table = column_of(cells, header)
    return read_seconds(table, 0, fitted(table, **options)).tolist()


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%G-W%V-%u"],
)
def test_days(form):
    assert seconds_of([day.strftime(form) for day in DAYS]) == [day.timestamp() for day in DAYS]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f000Z", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y, %H:%M", "%F %T UTC"],
)
def test_clock_times(form):
    assert seconds_of([time.strftime(form) for time in TIMES]) == [time.timestamp() for time in TIMES]


def test_offsets_move_the_time_and_leave_the_hour():
    times = [time.astimezone(timezone(timedelta(minutes=30 * row - 390))) for row, time in enumerate(TIMES)]
    table = column_of([time.isoformat() for time in times])
    encoding = fitted(table)
    assert read_seconds(table, 0, encoding).tolist() == [time.timestamp() for time in times]
    hours = np.array([time.hour + time.minute / 60 for time in times])
    np.testing.assert_allclose(encode_dates(table, 0, encoding).x[:, -1], np.cos(hours * np.pi / 12), atol=1e-6)


@pytest.mark.parametrize(
    ("header", "write"),
    [
        ("OrderDate", lambda day: (day - datetime(1899, 12, 30, tzinfo=UTC)).days),
        ("signup_date", lambda day: day.strftime("%Y%m%d")),
        ("date", lambda day: day.strftime("%Y%m%d.0")),
        ("created_at", lambda day: int(day.timestamp())),
        ("time", lambda day: int(day.timestamp() * 1000)),
        ("", lambda day: int(day.timestamp())),
    ],
)
def test_numbers_are_dates_under_a_header_that_says_so(header, write):
    cells = [write(day) for day in DAYS]
    assert seconds_of(cells, header) == pytest.approx([day.timestamp() for day in DAYS], abs=1e-3)
    assert fitted(column_of(cells, "amount")) is None
    assert fitted(column_of(cells, "amount"), is_stated=True)["type"] == "date"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("version", ["1.2.10", "2.1.11", "3.4.12"]),
        ("phone", ["555-0134", "555-0199", "556-1000"]),
        ("title", ["May 4 report", "it's 1-2", "O'Neil 3.5"]),
        ("sales_to_date", [43831, 45000, 39000]),
        ("response_time", [43831, 45000, 39000]),
        ("year", [2019, 2020, 2021]),
        ("date", ["", "NA"]),
    ],
)
def test_other_columns_are_no_dates(header, cells):
    assert fitted(column_of(cells, header)) is None


def test_day_first_is_asked_about_only_if_no_cell_settles_it():
    cells = ["01/02/2024"] * 50
    with pytest.raises(UserError, match=r"day first or month first.*dataset.date_format"):
        fitted(column_of(cells))
    first_of_february = datetime(2024, 2, 1, tzinfo=UTC).timestamp()
    assert seconds_of([*cells, "13/02/2024"])[0] == first_of_february
    assert seconds_of(cells, date_format="%d/%m/%Y")[0] == first_of_february
    assert seconds_of(["01.02.2024"], date_format="%d/%m/%Y")[0] == first_of_february


def test_faults_are_named():
    with pytest.raises(UserError, match="data row 3: '2024-02-30' is not a date"):
        fitted(column_of(["2024-02-28", "2024-02-29", "2024-02-30"]))
    with pytest.raises(UserError, match=r"dataset.dates.*'soon'"):
        fitted(column_of(["soon"]), is_stated=True)
    with pytest.raises(UserError, match=r"dataset\.date_format='%Q' is no format"):
        fitted(column_of(["2024-02-28"]), date_format="%Q")


def test_features_and_gaps():
    table = column_of([day.date() for day in DAYS] + ["", "NaT"], "signup")
    encoding = fitted(table)
    features = encode_dates(table, 0, encoding)
    assert features.names == ["signup", *["signup: month"] * 2, *["signup: weekday"] * 2]
    expected = [
        [(day - DAYS[0]).days / 365.2425]
        + [wave(2 * np.pi * place) for place in ((day.month - 1) / 12, day.weekday() / 7) for wave in (np.sin, np.cos)]
        for day in DAYS
    ]
    gap = [np.nan, 0, 0, 0, 0]
    np.testing.assert_allclose(features.x, [*expected, gap, gap], atol=1e-6)
    np.testing.assert_array_equal(encode_dates(table, None, encoding).x, [gap] * 32)


@pytest.mark.parametrize("step", [timedelta(seconds=1), timedelta(days=1)])
def test_even_steps_stay_apart_and_are_no_row_numbers(step):
    table = column_of([DAYS[0] + number * step for number in range(40)])
    x = encode_dates(table, 0, fitted(table)).x
    assert (np.diff(x[:, 0]) > 0).all() and not row_number_columns(x)


def test_new_files_keep_the_order_of_day_and_month_or_have_another_form():
    encoding = fitted(column_of(["13/02/2024", "14/02/2024"]))
    for cell in ("01/03/2024", "2024-03-01 00:00:00"):
        assert read_seconds(column_of([cell]), 0, encoding) == datetime(2024, 3, 1, tzinfo=UTC).timestamp()
