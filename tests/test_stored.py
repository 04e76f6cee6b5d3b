"""Folders that released versions wrote still open. They are never rewritten: a new format adds its own."""

import csv
import shutil
from pathlib import Path

import pytest

from gnnbench.runs.folder import JobFolder

STORED = Path(__file__).with_name("stored")
EXAMPLES = Path(__file__).parents[1] / "examples"
NUM_STORED_PREDICTIONS = 20  # the first rows of the table


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def check_same_predictions(then, now):
    for old, new in zip(then, now[:NUM_STORED_PREDICTIONS], strict=True):
        for column, value in old.items():
            if column.startswith("probability"):
                assert float(new[column]) == pytest.approx(float(value), abs=1e-4)
            else:
                assert new[column] == value


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "stored")


def test_a_finished_run_reports_and_predicts_as_it_did(stored, cli, tmp_path):
    code, output = cli("report", stored / "finished")
    assert code == 0 and "gcn" in output
    files = [f"dataset.{name}={EXAMPLES / name}.csv" for name in ("nodes", "edges")]
    assert cli("predict", stored / "finished", *files)[0] == 0
    then, now = rows(stored / "predictions.csv"), rows(tmp_path / "predictions.csv")
    assert [row["id"] for row in now] == [row["id"] for row in rows(EXAMPLES / "nodes.csv")]
    check_same_predictions(then, now)


def test_a_stopped_run_goes_on(stored, cli):
    code, output = cli("resume", stored / "stopped")
    assert code == 0 and "goes on from epoch 3" in output
    assert JobFolder(stored / "stopped").result()["runs"][0]["epochs"] == 6


def test_a_job_runs_again_with_a_change(stored, cli, tmp_path):
    assert cli("--config-path", stored / "stopped", "fast=false", "hydra.run.dir=again", "data_dir=data")[0] == 0
    settings = JobFolder(tmp_path / "again").result()["settings"]
    assert (settings["fast"], settings["optimizer.fused"], settings["model.hidden_channels"]) == (False, False, 4)


def test_a_stopped_study_goes_on(stored, cli):
    code, output = cli("resume", stored / "study")
    assert code == 0 and "best of 2" in output and JobFolder(stored / "study/winner").finished


def test_an_ensemble_predicts_as_it_did(cli, tmp_path):
    folder = shutil.copytree(STORED / "format2/ensemble", tmp_path / "ensemble")
    files = [f"dataset.{name}={EXAMPLES / name}.csv" for name in ("nodes", "edges")]
    assert cli("predict", folder, *files)[0] == 0
    check_same_predictions(rows(STORED / "format2/ensemble.csv"), rows(tmp_path / "predictions.csv"))
