import statistics

import optuna
import pytest
from kit import same, weights

from gnnbench.runs.folder import find_jobs
from gnnbench.tuning.study import Study

SEARCH = ("-m", "tune=optuna", "dataset=synthetic", "dataset.num_nodes=200", "trainer.epochs=12", "tune.final_runs=2")


def trials(root):
    return optuna.load_study(study_name=None, storage=f"sqlite:///{next(root.glob('*/study.db'))}").trials


def test_a_search_ends_in_a_winner_to_reuse(cli, train, tmp_path):
    ranges = (
        "optimizer.lr=tag(log,interval(1e-4,1e-1))",
        "model=gcn,gat",
        "model.dropout=0.1",
        "model.num_layers=range(1,3)",
    )
    code, output = cli(*SEARCH, "tune.trials=16", "runs=2", *ranges)
    assert code == 0, output
    *jobs, winner = find_jobs(tmp_path)
    done = [trial for trial in trials(tmp_path / "outputs") if trial.state.name == "COMPLETE"]
    for trial in done:
        assert trial.value == pytest.approx(
            statistics.mean(run["val"]["accuracy"] for run in jobs[trial.number].result()["runs"])
        )
    pruned = [run for job in jobs for run in job.result()["runs"] if run.get("pruned")]
    assert pruned and len(done) < 16 and all(run["epochs"] < 12 for run in pruned)
    assert {job.stored_config()["model"]["dropout"] for job in jobs} == {0.1}
    best = jobs[max(done, key=lambda trial: trial.value).number]
    assert winner.stored_config()["optimizer"] == best.stored_config()["optimizer"]
    assert [run["seed"] for run in winner.result()["runs"]] == [2, 3]
    assert len({run["split"] for job in (*jobs, winner) for run in job.result()["runs"]}) == 1  # or test rows chose it
    assert cli("--config-dir", winner.path.parent, "experiment=best", "seed=2", "output_dir=again")[0] == 0
    assert same(weights(next(find_jobs(tmp_path / "again")), 2), weights(winner, 2))
    assert cli("predict", winner.path.parent)[0] == 0


@pytest.mark.parametrize(
    ("bad", "words"), [("model.dropout=interval(0.8,0.1)", "low to high"), ("model.num_layers=interval(1,4)", "range(")]
)
def test_a_bad_range_is_named(cli, bad, words):
    code, output = cli(*SEARCH, bad)
    assert code == 1 and words in output


def test_a_resumed_search_draws_the_same_trials_with_any_workers(cli, tmp_path, monkeypatch):
    assert cli(*SEARCH, "tune.trials=14", "workers=2", "output_dir=whole")[0] == 0
    tell = Study._report_to_optuna

    def stopping(self, number):
        if number == 9:
            raise KeyboardInterrupt
        tell(self, number)

    with monkeypatch.context() as patch:
        patch.setattr(Study, "_report_to_optuna", stopping)
        assert cli(*SEARCH, "tune.trials=14", "workers=1", "output_dir=stopped")[0] == 130
    assert cli("resume", *tmp_path.glob("stopped/*"))[0] == 0
    whole, resumed = ([(t.params, t.value, t.state) for t in trials(tmp_path / name)] for name in ("whole", "stopped"))
    assert whole == resumed and len({str(params) for params, _, _ in whole}) == 14
