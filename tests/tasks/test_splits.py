import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnbench.errors import UserError
from gnnbench.tasks import splits
from gnnbench.tasks.settings import KFoldSettings, PerClassSettings, PublicSettings, RandomSettings

strata = st.lists(st.integers(-1, 3), min_size=40, max_size=300).map(lambda y: np.array([*y, 0, 0]))


@given(strata, st.integers(0, 99))
def test_random_splits_are_stratified_and_cover_the_labelled_items(y, seed):
    parts = splits.random(y, None, seed, RandomSettings(val=0.2, test=0.3))
    assert sorted(np.concatenate(parts)) == np.flatnonzero(y >= 0).tolist()
    for part, share in zip(parts, (0.5, 0.2, 0.3), strict=True):
        for label in range(4):
            assert abs(np.sum(y[part] == label) - share * np.sum(y == label)) <= 2.5
    assert set(y[parts[0]]) == set(y[y >= 0])


@given(strata)
def test_the_folds_test_each_item_once(y):
    folds = [splits.kfold(y, None, seed, KFoldSettings(folds=5, val=0.1)) for seed in range(5)]
    assert sorted(np.concatenate([test for _, _, test in folds])) == np.flatnonzero(y >= 0).tolist()
    for parts in folds:
        assert sorted(np.concatenate(parts)) == np.flatnonzero(y >= 0).tolist()
        assert all(abs(np.sum(y[parts[2]] == label) - np.sum(y == label) / 5) < 1 for label in range(4))


def test_per_class_counts():
    y = np.repeat([0, 1, 2, -1], [200, 80, 16, 9])
    parts = splits.per_class(y, None, 0, PerClassSettings(train=20, val=30))
    counts = [np.bincount(y[part]).tolist() for part in parts]
    assert counts == [[20, 20, 4], [30, 30, 6], [150, 30, 6]]


def test_seeds_vary_random_splits_and_take_given_ones_in_turn():
    y, given = np.zeros(3, int), np.array([[0, 1, 2], [2, 1, 0]])
    assert [splits.public(y, given, seed, PublicSettings())[0][0] for seed in range(3)] == [0, 2, 0]
    shares = RandomSettings(val=0.2, test=0.2)
    a, b, again = (splits.random(np.zeros(50, int), None, seed, shares)[2].tolist() for seed in (0, 1, 0))
    assert a == again != b


def test_shares_above_one_are_refused():
    with pytest.raises(UserError, match="more than 1"):
        splits.random(np.zeros(50, int), None, 0, RandomSettings(train=0.8, val=0.2, test=0.2))
