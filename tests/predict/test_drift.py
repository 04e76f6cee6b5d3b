import json
from unittest.mock import patch

import numpy as np
import pytest
import scipy.sparse as sp

from gnnbench.data.dataset import Dataset
from gnnbench.predict import drift
from gnnbench.tasks.ranges import stored_ranges

SIZE = 400
DAY = 86_400
KINDS = {
    "weight": lambda rng, size: rng.normal(75, 12, size),
    "views": lambda rng, size: rng.lognormal(6, 2, size).round(),
    "balance": lambda rng, size: rng.standard_t(2, size) * 100,
    "spent": lambda rng, size: rng.lognormal(3, 1, size) * (rng.random(size) < 0.3),
    "age": lambda rng, size: np.where(rng.random(size) < 0.3, np.nan, rng.integers(18, 80, size)),
    "celsius": lambda rng, size: rng.uniform(10, 30, size),
}


def draw(kind, size=SIZE, seed=0):
    return KINDS[kind](np.random.default_rng(seed), size)


def as_data(values, array, encoding):
    matrix = np.asarray(values, np.float32)[:, None]
    loops = np.zeros((2, len(values)), np.int64)
    if array == "edge_attr":
        return Dataset(1, loops, edge_attr=matrix, encoding=encoding)
    x = sp.csr_array(matrix) if array == "sparse" else matrix
    return Dataset(len(values), loops, x, unscaled=np.ones(1, bool), encoding=encoding)


def warned(then, now, new=(), array="x", encoding=None):
    """The names in the warnings, when `then` has become `now` followed by the rows `new`."""
    stored = json.loads(json.dumps(stored_ranges(as_data(then, array, {})), allow_nan=False))
    data = as_data([*now, *new], array, encoding or {})
    new_rows = {} if data.x is None else {"x": data.x[len(now) :]}
    with patch.object(drift.log, "warning") as warning:
        drift.warn_of_drift(data, stored, [], new_rows)
    return [call.args[1] for call in warning.call_args_list]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [DAY, 100, 0.01, np.nan])
def test_a_changed_unit_or_an_empty_column_is_named(kind, factor):
    assert warned(draw(kind), draw(kind, seed=1) * factor) == ["x_0"]


def test_small_changes_of_unit_are_named():
    assert warned(draw("weight"), draw("weight") * 2.2, array="edge_attr") == ["edge_attr_0"]
    assert warned(draw("celsius"), draw("celsius") * 1.8 + 32, array="sparse")
    assert warned(draw("celsius"), draw("celsius") + 273)


@pytest.mark.parametrize("new", [[75 * DAY], draw("weight", 10) / 1000, draw("weight", 10) * 10, [np.nan] * 10])
def test_so_is_a_change_in_the_new_rows_alone(new):
    assert warned(draw("weight"), draw("weight"), new)


@pytest.mark.parametrize("kind", KINDS)
def test_more_of_the_same_and_a_new_maximum_are_no_cause_for_alarm(kind):
    then = draw(kind)
    for seed in range(1, 30):
        assert not warned(then, draw(kind, size=3 * seed, seed=seed))
        assert not warned(then, then * 1.1, [*draw(kind, size=seed, seed=seed), 10 * np.nanmax(then)])


@pytest.mark.parametrize("start", [0, 1.7e9])
def test_nor_is_a_time_that_goes_on(start):
    month = start + np.linspace(0, 30 * DAY, SIZE)
    week = start + np.linspace(30 * DAY, 37 * DAY, 50)
    assert not warned(month, month, week) and not warned(month, week) and not warned(month, month + 7 * DAY)


def test_nor_are_the_calendar_parts_of_a_date():
    days_of_year, first_week = np.arange(SIZE) % 365 + 1, np.arange(70) % 7 + 1
    encoding = {"edge_features": [{"name": "x_0", "type": "date"}]}
    assert warned(days_of_year, first_week) and not warned(days_of_year, first_week, encoding=encoding)
