import pytest
from scipy import stats

from gnnbench.report.jobs import read_jobs
from gnnbench.report.ranking import rank
from gnnbench.report.table import tabulate


def rankings(*paths):
    return rank(read_jobs(paths)[0])


def notes(root):
    return " ".join(tabulate(rankings(root)[0]).notes)


def test_seeds_of_one_config_pool_and_repeats_count_once(job, root):
    first = job({"optimizer.weight_decay": 0}, [0.1, 0.2])
    job({"optimizer.weight_decay": 0.0}, [0.2, 0.6], seed=1)
    [ranking] = rankings(root, first)
    [entry] = ranking.entries
    assert (entry.test.num_runs, entry.test.mean, ranking.num_repeats) == (3, pytest.approx(0.3), 1)


@pytest.mark.parametrize(("metric", "leader"), [("accuracy", "gcn"), ("rmse", "gat")])
def test_validation_alone_ranks(job, root, metric, leader):
    job({"model": "gcn"}, val=[0.9] * 3, test=[0.10, 0.12, 0.11], metric=metric)
    job({"model": "gat"}, val=[0.5] * 3, test=[0.91, 0.90, 0.93], metric=metric)
    assert rankings(root)[0].columns["model"][0] == leader
    assert "#1 is worse than 1" in notes(root)


@pytest.mark.parametrize("scores", [(0.1, 0.9), (0.9, 0.1)])
def test_test_scores_break_no_tie(job, root, scores):
    job({"model": "gcn"}, val=[0.5], test=[scores[0]])
    job({"model": "gat"}, val=[0.5], test=[scores[1]])
    assert rankings(root)[0].columns["model"] == ["gat", "gcn"]


@pytest.mark.parametrize(
    "other",
    [
        {"data": "d1"},
        {"metric": "f1_macro"},
        {"settings": {"task": "link"}},
        {"settings": {"split": "random"}},
        {"settings": {"split.folds": 5}},
        {"splits": ["another"] * 3},
    ],
)
def test_different_data_or_splits_are_kept_apart(job, root, other):
    job()
    job(**other)
    assert len({tabulate(ranking).title for ranking in rankings(root)}) == 2


def test_only_settings_that_tell_configs_apart_are_shown(job, root):
    for lr in (0.01, 0.010001):
        job({"model": "gcn", "model._target_": "GCN", "optimizer.lr": lr, "trainer.epochs": 9})
        job({"model": "gat", "model._target_": "GAT", "optimizer.lr": lr, "trainer.epochs": 9, "heads": 8})
    [ranking] = rankings(root)
    assert list(ranking.columns) == ["model", "optimizer.lr"]
    assert set(ranking.columns["optimizer.lr"]) == {"0.01", "0.010001"}
    assert "Also changing with the model: heads." in notes(root)


def test_p_values_are_corrected_for_the_number_of_comparisons(job, root):
    scores = {"a": [0.9, 0.92, 0.91, 0.93], "b": [0.8, 0.85, 0.81, 0.8], "c": [0.89, 0.9, 0.92, 0.9]}
    for model, test in scores.items():
        job({"model": model}, test)
    _, c, b = rankings(root)[0].entries
    assert b.versus_leader.p == pytest.approx(2 * stats.ttest_rel(scores["a"], scores["b"]).pvalue)
    assert c.versus_leader.p == pytest.approx(stats.ttest_rel(scores["a"], scores["c"]).pvalue)
    assert "better than 1 and not shown to differ from 1" in notes(root)


def test_notes_admit_overlap_few_runs_and_undefined_scores(job, root):
    job({"model": "a"}, [0.8, 0.9, None], splits="xyz")
    job({"model": "b"}, [None, float("nan"), None], splits="xyz")
    job({"model": "c"}, [0.7, 0.6], splits="xy")
    assert [entry.rank for entry in rankings(root)[0].entries] == [1, 2, None]
    assert all(words in notes(root) for words in ("Nadeau-Bengio", "Too few runs", "4 of 8 runs"))


def test_baselines_follow_the_models(job, root):
    scores = {name: {"val": {"rmse": 5.0}, "test": {"rmse": test}} for name, test in (("last", 7.0), ("ar", 5.5))}
    for width in 4, 8:
        job({"model.hidden_channels": width}, [width], metric="rmse", extra={"baselines": scores})
    rows = [[cell.text for cell in row if cell.text] for row in tabulate(rankings(root)[0]).baseline_rows]
    assert rows == [["last", "5.000", "7.000"], ["ar", "5.000", "5.500"]]


def test_forecasts_of_different_horizons_are_kept_apart(job, root):
    job({"task.horizon": 1})
    job({"task.horizon": 6}, seed=3)
    assert len(rankings(root)) == 2


NEWER_SETTINGS = {"keep_features": [], "split.safeguards": True, "scheduler": "none"}


def test_a_setting_that_one_release_lacks_gets_no_column(job, root):
    for lr in (0.1, 0.01):
        job({"optimizer.lr": lr}, release="0.1.0")
        job({"optimizer.lr": lr, **NEWER_SETTINGS}, release="0.2.0")
    [ranking] = rankings(root)
    assert list(ranking.columns) == ["optimizer.lr", "release"]
    assert "Also changing with the release: keep_features, split.safeguards, scheduler." in notes(root)


def test_a_setting_that_varies_within_the_release_that_has_it_keeps_its_column(job, root):
    job(release="0.1.0")
    job(NEWER_SETTINGS, release="0.2.0")
    job(NEWER_SETTINGS | {"keep_features": ["age"]}, release="0.2.0")
    [ranking] = rankings(root)
    assert set(ranking.columns) == {"release", "keep_features"}
    assert sorted(ranking.columns["keep_features"]) == ["", "[]", "[age]"]


def test_a_setting_that_both_releases_have_keeps_its_column(job, root):
    job({"optimizer.lr": 0.1}, release="0.1.0")
    job({"optimizer.lr": 0.01}, release="0.2.0")
    assert list(rankings(root)[0].columns) == ["optimizer.lr", "release"]
