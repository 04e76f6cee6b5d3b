import pytest
from kit import same, weights

from gnnbench.config.launcher import Launcher

pytest.importorskip("submitit", reason="needs the slurm extra")


def test_a_sweep_through_submitits_local_executor(train):
    sweep = ("-m", "model=gcn,sage")
    for sent, local in zip(train(*sweep, "hydra/launcher=submitit_local"), train(*sweep), strict=True):
        assert same(weights(sent), weights(local))


def test_the_shipped_slurm_config_composes():
    launcher = Launcher.from_overrides(["hydra/launcher=slurm", "hydra.launcher.partition=gpu"])
    assert launcher.options["_target_"].endswith("SlurmLauncher") and launcher.options["partition"] == "gpu"
